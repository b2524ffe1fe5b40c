//! `timeout` is an option of a call, but settings can replace it for all the calls through a breaker.

use crate::config::{Nanos, OptionChange};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Debug)]
pub(crate) struct Timeout {
    /// It is zero while calls keep their own.
    replacement: AtomicU64,
    /// It is `false` for the breaker of a function that declares none, so that there is none to replace.
    pub(crate) may_be_declared: bool,
}

impl Timeout {
    pub(crate) const fn new(may_be_declared: bool) -> Self {
        Self { replacement: AtomicU64::new(0), may_be_declared }
    }

    #[inline]
    pub(crate) fn replacement(&self) -> Option<Nanos> {
        Some(self.replacement.load(Relaxed)).filter(|&nanos| nanos > 0)
    }

    /// Gives the change, if it is one.
    pub(crate) fn replace(&self, timeout: Option<Nanos>) -> Option<OptionChange> {
        let before = self.replacement();
        self.replacement.store(timeout.unwrap_or(0), Relaxed);
        (before != timeout).then(|| OptionChange::of_timeout(before, timeout))
    }
}
