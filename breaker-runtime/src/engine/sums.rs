//! What the fast path adds up for the machine's next [`Batch`].

use crate::config::Nanos;
use crate::machine::{Batch, Latencies, Moment, Slowest};
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub(super) enum Sum {
    /// A call may begin on one thread and end on another, so one thread's sum can be negative.
    InFlight,
    /// The calls whose latency is in `Latency`. They leave `InFlight` as it is, to save a write.
    Timed,
    Latency,
    Answers,
    EndedStreams,
    Rejected,
    Fallbacks,
}

/// The value of each [`Sum`]. They wrap around, and only their changes are ever used.
pub(super) type Values = [u64; SUMS];
const SUMS: usize = Sum::Fallbacks as usize + 1;

pub(super) struct Sums {
    values: [AtomicU64; SUMS],
    slowest: [AtomicU64; Slowest::KEPT],
}

/// An array of zeros. Loom's atomics cannot be made in a constant.
macro_rules! zeros {
    ($length:expr) => {{
        #[cfg(not(breaker_loom))]
        let zeros = [const { AtomicU64::new(0) }; $length];
        #[cfg(breaker_loom)]
        let zeros = std::array::from_fn(|_| AtomicU64::new(0));
        zeros
    }};
}

impl Sums {
    const_unless_loom! {
        pub(super) fn new() -> Self {
            Self { values: zeros!(SUMS), slowest: zeros!(Slowest::KEPT) }
        }
    }

    /// What has been added since the values were `folded`, if anything.
    #[inline]
    pub(super) fn take_batch(&self, folded: &mut Values) -> Option<Batch> {
        let values = self.values.each_ref().map(|value| value.load(Relaxed));
        // This is quicker than `==`, which calls `memcmp`.
        if values.iter().zip(&*folded).fold(0, |any, (now, before)| any | now ^ before) == 0 {
            return None;
        }
        let before = std::mem::replace(folded, values);
        let growth = |sum: Sum| values[sum as usize].wrapping_sub(before[sum as usize]);
        let slowest = self.slowest.each_ref().map(|it| Slowest(it.load(Relaxed)));
        Some(Batch {
            rejected: growth(Sum::Rejected),
            fallbacks: growth(Sum::Fallbacks),
            in_flight: growth(Sum::InFlight).wrapping_sub(growth(Sum::Timed)).cast_signed(),
            ended_streams: growth(Sum::EndedStreams),
            answers: growth(Sum::Answers),
            latencies: Latencies {
                calls: growth(Sum::Timed),
                total: growth(Sum::Latency),
                slowest,
            },
        })
    }
}

/// Adds to one thread's [`Sums`], or to those that threads share.
#[derive(Clone, Copy)]
pub(super) struct Adder<'a> {
    pub(super) sums: &'a Sums,
    /// If only this thread writes to them, a plain load and store will do.
    pub(super) is_own: bool,
}

impl Adder<'_> {
    #[inline(always)]
    pub(super) fn add(self, sum: Sum, amount: i64) {
        let (value, amount) = (&self.sums.values[sum as usize], amount.cast_unsigned());
        match self.is_own {
            true => value.store(value.load(Relaxed).wrapping_add(amount), Relaxed),
            false => _ = value.fetch_add(amount, Relaxed),
        }
    }

    /// A call that was in flight has had its answer.
    #[inline(always)]
    pub(super) fn add_latency(self, now: Moment, latency: Nanos) {
        self.add(Sum::Latency, latency.cast_signed());
        self.add(Sum::Timed, 1);
        let slowest = Slowest::new(now, latency);
        let kept = &self.sums.slowest[slowest.index()];
        if kept.load(Relaxed) < slowest.0 {
            kept.fetch_max(slowest.0, Relaxed);
        }
    }
}
