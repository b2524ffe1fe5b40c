//! The count of calls that hold a slot under `max_in_flight`.

use crate::config::Nanos;
use crate::machine::Machine;
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(super) struct Slots {
    held: AtomicU64,
    /// The most that were held at once since the last fold.
    peak: AtomicU64,
    /// The shortest latency since the last fold, under an automatic limit.
    fastest: AtomicU64,
}

impl Slots {
    const_unless_loom! {
        pub(super) fn new() -> Self {
            Self { held: AtomicU64::new(0), peak: AtomicU64::new(0), fastest: AtomicU64::new(Nanos::MAX) }
        }
    }

    /// It never counts past `limit`, even for a moment, so no call is refused on account of another
    /// that is refused too.
    #[inline]
    pub(super) fn try_take(&self, limit: u64) -> bool {
        let take = |held| (held < limit).then(|| held + 1);
        let Ok(others) = self.held.fetch_update(Acquire, Relaxed, take) else { return false };
        if others >= self.peak.load(Relaxed) {
            self.peak.store(others + 1, Relaxed);
        }
        true
    }

    #[inline]
    pub(super) fn give_back(&self) {
        self.held.fetch_sub(1, Release);
    }

    #[inline]
    pub(super) fn note_latency(&self, latency: Nanos) {
        if latency < self.fastest.load(Relaxed) {
            self.fastest.fetch_min(latency, Relaxed);
        }
    }

    pub(super) fn held(&self) -> u64 {
        self.held.load(Relaxed)
    }

    pub(super) fn fold(&self, machine: &mut Machine) {
        let peak = if self.peak.load(Relaxed) == 0 { 0 } else { self.peak.swap(0, Relaxed) };
        machine.record_slots(self.held(), peak);
        if self.fastest.load(Relaxed) != Nanos::MAX {
            machine.record_fastest(self.fastest.swap(Nanos::MAX, Relaxed));
        }
    }
}
