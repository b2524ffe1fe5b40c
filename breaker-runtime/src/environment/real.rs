//! The environment of a build without `test-util`. `sandboxed.rs` documents the methods.

use super::clock;
use crate::machine::Moment;
use std::{marker::PhantomData, sync::Arc, task::Waker, time::Duration};

#[derive(Debug)]
pub(crate) struct Environment;

impl Environment {
    pub(crate) const fn real() -> Self {
        Self
    }

    pub(crate) fn of_this_thread() -> Self {
        Self
    }

    pub(crate) fn sandbox_id() -> Option<u64> {
        None
    }

    pub(crate) fn for_another_breaker(&self) -> Self {
        Self
    }

    #[inline]
    pub(crate) fn now(&self) -> Moment {
        clock::now()
    }

    #[inline(always)]
    pub(crate) fn coarse_now(&self) -> Moment {
        clock::coarse_now()
    }

    #[inline(always)]
    pub(crate) fn has_fast_path(&self) -> bool {
        true
    }

    pub(crate) fn set_alarm(&self, at: Moment, _: &Waker) -> Option<Duration> {
        super::time_between(self.now(), at)
    }

    pub(crate) fn pause(&self, time: Duration) {
        std::thread::sleep(time);
    }

    pub(crate) fn seed(&self) -> u64 {
        super::random_seed()
    }

    #[inline(always)]
    pub(crate) fn coarse_now_if_before(&self, deadline: Moment) -> Option<Moment> {
        clock::coarse_now_if_before(deadline)
    }

    #[inline(always)]
    pub(crate) fn sandbox_copy<T>(&self, _copy: impl FnOnce(Self) -> Arc<T>) -> SandboxCopy<T> {
        SandboxCopy(PhantomData)
    }

    pub(crate) fn sandbox_global<T>(&self) -> SandboxCopy<T> {
        SandboxCopy(PhantomData)
    }
}

#[derive(Debug)]
pub(crate) struct SandboxCopy<T>(PhantomData<T>);

impl<T> SandboxCopy<T> {
    #[inline(always)]
    pub(crate) fn or<'a>(&'a self, original: &'a T) -> &'a T {
        original
    }
}
