//! One key in the table, and how much it is worth keeping.

use crate::breaker::Breaker;
use crate::config::{Nanos, SECOND};
use crate::machine::{Force, Machine, Moment};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};

/// Trouble with no sign of life for this long is no longer worth remembering. Otherwise hosts that
/// are gone for good would come to fill the table.
const ABANDONED_AFTER: Nanos = 3_600 * SECOND;

#[derive(Debug)]
pub(super) struct Member {
    pub(super) breaker: Arc<Breaker>,
    pub(super) last_used: AtomicU64,
    is_leaving: AtomicBool,
}

/// What evicting a key would lose, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Worth {
    Healthy,
    /// It is failing, open or recovering, or its listeners have yet to hear of it.
    Troubled,
    /// Someone is using it, or an operator has given it an order of its own. It is never evicted.
    Held,
}

impl Member {
    pub(super) fn new(breaker: Arc<Breaker>, tick: u64) -> Self {
        Self { breaker, last_used: AtomicU64::new(tick), is_leaving: AtomicBool::new(false) }
    }

    /// Its breaker, unless it is being evicted.
    #[inline(always)]
    pub(super) fn hold(&self) -> Option<Arc<Breaker>> {
        let breaker = Arc::clone(&self.breaker);
        fence(Acquire);
        (!self.is_leaving.load(Relaxed)).then_some(breaker)
    }

    /// Shuts out further holders, unless it has come to be worth more than `at_most`.
    ///
    /// This and [`hold`](Self::hold) both change the reference count, so one of them is first.
    /// Either the holder is counted here, or the drop below shows it the flag.
    pub(super) fn try_leave(&self, at_most: Worth, are_all_forced: bool, now: Moment) -> bool {
        self.is_leaving.store(true, Relaxed);
        drop(Arc::clone(&self.breaker));
        let is_leaving = self.worth(are_all_forced, now) <= at_most;
        self.is_leaving.store(is_leaving, Relaxed);
        is_leaving
    }

    pub(super) fn worth(&self, are_all_forced: bool, now: Moment) -> Worth {
        if Arc::strong_count(&self.breaker) > 1 {
            return Worth::Held;
        }
        fence(Acquire);
        let engine = &self.breaker.engine;
        let is_recent = |trouble| now.since(trouble) < ABANDONED_AFTER;
        let stands = |force: Force| now < force.until;
        let worth = |machine: &Machine| match machine.wider_force() {
            _ if machine.own_force().is_some_and(stands) => Worth::Held,
            // It was reset on its own, and would come back forced.
            None if are_all_forced => Worth::Held,
            _ if !machine.outbox.is_empty() => Worth::Troubled,
            _ if machine.last_trouble().is_some_and(is_recent) => Worth::Troubled,
            _ => Worth::Healthy,
        };
        engine.peek(worth).unwrap_or(Worth::Healthy)
    }
}
