//! The count of calls that hold a slot under `max_in_flight`.

use crate::config::Nanos;
use crate::machine::Machine;
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// This flag shares a word with the count. So a slot that comes back just as a caller begins to wait is
/// either seen by that caller, or finds the flag.
const HAS_WAITERS: u64 = 1 << 63;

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
        let take = |word| (word & !HAS_WAITERS < limit).then(|| word + 1);
        let Ok(others) = self.held.fetch_update(Acquire, Relaxed, take) else { return false };
        let others = others & !HAS_WAITERS;
        if others >= self.peak.load(Relaxed) {
            self.peak.store(others + 1, Relaxed);
        }
        true
    }

    /// Says whether somebody may be waiting for it.
    #[inline]
    pub(super) fn give_back(&self) -> bool {
        self.held.fetch_sub(1, Release) & HAS_WAITERS != 0
    }

    /// Gives how many are held as of this change.
    pub(super) fn set_has_waiters(&self, has_waiters: bool) -> u64 {
        !HAS_WAITERS
            & match has_waiters {
                true => self.held.fetch_or(HAS_WAITERS, Relaxed),
                false => self.held.fetch_and(!HAS_WAITERS, Relaxed),
            }
    }

    #[inline]
    pub(super) fn note_latency(&self, latency: Nanos) {
        if latency < self.fastest.load(Relaxed) {
            self.fastest.fetch_min(latency, Relaxed);
        }
    }

    pub(super) fn held(&self) -> u64 {
        self.held.load(Relaxed) & !HAS_WAITERS
    }

    pub(super) fn fold(&self, machine: &mut Machine) {
        let peak = if self.peak.load(Relaxed) == 0 { 0 } else { self.peak.swap(0, Relaxed) };
        machine.record_slots(self.held(), peak);
        if self.fastest.load(Relaxed) != Nanos::MAX {
            machine.record_fastest(self.fastest.swap(Nanos::MAX, Relaxed));
        }
    }
}
