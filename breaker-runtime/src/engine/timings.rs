//! What the fast path counts whatever the period: calls in flight, how long successes take, and
//! fallbacks.

use crate::config::Nanos;
use crate::machine::{Machine, Slowest};
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::Relaxed;

/// Who may write to a counter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writers {
    /// Only this thread, so a plain load and store will do.
    One,
    Many,
}

impl Writers {
    #[inline(always)]
    pub(super) fn add(self, counter: &AtomicU64, amount: u64) {
        match self {
            Self::One => counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed),
            Self::Many => _ = counter.fetch_add(amount, Relaxed),
        }
    }
}

/// The sums wrap around, and only their changes are ever used.
pub(super) struct Timings {
    /// A call may begin on one thread and end on another, so one thread's count can be negative.
    in_flight: AtomicU64,
    successes: AtomicU64,
    total_latency: AtomicU64,
    slowest: [AtomicU64; Slowest::KEPT],
    fallbacks: AtomicU64,
}

/// The sums of one [`Timings`] as of the last fold.
#[derive(Debug, Default)]
pub(super) struct TimingsSeen {
    in_flight: u64,
    successes: u64,
    total_latency: u64,
    fallbacks: u64,
}

impl Timings {
    const_unless_loom! {
        pub(super) fn new() -> Self {
            Self {
                in_flight: AtomicU64::new(0),
                successes: AtomicU64::new(0),
                total_latency: AtomicU64::new(0),
                slowest: [AtomicU64::new(0), AtomicU64::new(0), AtomicU64::new(0), AtomicU64::new(0)],
                fallbacks: AtomicU64::new(0),
            }
        }
    }

    #[inline(always)]
    pub(super) fn add_in_flight(&self, calls: i64, writers: Writers) {
        writers.add(&self.in_flight, calls.cast_unsigned());
    }

    #[inline(always)]
    pub(super) fn count_fallback(&self, writers: Writers) {
        writers.add(&self.fallbacks, 1);
    }

    #[inline(always)]
    pub(super) fn record(&self, latency: Nanos, slowest: Slowest, writers: Writers) {
        writers.add(&self.total_latency, latency);
        writers.add(&self.successes, 1);
        let kept = &self.slowest[slowest.index()];
        if kept.load(Relaxed) < slowest.0 {
            kept.fetch_max(slowest.0, Relaxed);
        }
    }

    pub(super) fn fold(&self, seen: &mut TimingsSeen, machine: &mut Machine) {
        machine.add_in_flight(growth(&self.in_flight, &mut seen.in_flight).cast_signed());
        machine.totals.fallbacks += growth(&self.fallbacks, &mut seen.fallbacks);
        let successes = growth(&self.successes, &mut seen.successes);
        if successes > 0 {
            let total = growth(&self.total_latency, &mut seen.total_latency);
            let slowest = self.slowest.each_ref().map(|it| Slowest(it.load(Relaxed)));
            machine.record_deferred_latency(successes, total, slowest);
        }
    }
}

/// How much `counter` has grown since it was last `seen`.
pub(super) fn growth(counter: &AtomicU64, seen: &mut u64) -> u64 {
    let count = counter.load(Relaxed);
    count.wrapping_sub(std::mem::replace(seen, count))
}
