//! What the fast path counts whatever the period.

use crate::config::Nanos;
use crate::machine::{Machine, Moment, Slowest, Ticket};
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub(super) enum Count {
    Rejected,
    /// A call may begin on one thread and end on another, so one thread's count can be negative.
    InFlight,
    /// These leave `InFlight` as it is, to save a write.
    TimedSuccesses,
    TotalLatency,
    Fallbacks,
    ShadowAdmitted,
    ShadowSuccesses,
    ShadowErrors,
}

const COUNTS: usize = Count::ShadowErrors as usize + 1;

/// The counts wrap around, and only their changes are ever used.
pub(super) struct Tallies {
    counts: [AtomicU64; COUNTS],
    slowest: [AtomicU64; Slowest::KEPT],
    /// See [`Slope`](crate::machine::Slope).
    ramp_credit: AtomicU64,
}

/// The counts of one [`Tallies`] as of the last fold.
#[derive(Debug, Default)]
pub(super) struct TalliesSeen([u64; COUNTS]);

/// [`Tallies`] to write to.
#[derive(Clone, Copy)]
pub(super) struct Tally<'a> {
    pub(super) tallies: &'a Tallies,
    /// If only this thread writes to them, a plain load and store will do.
    pub(super) is_own: bool,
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

impl Tallies {
    const_unless_loom! {
        pub(super) fn new() -> Self {
            Self { counts: zeros!(COUNTS), slowest: zeros!(Slowest::KEPT), ramp_credit: AtomicU64::new(0) }
        }
    }

    #[inline]
    pub(super) fn fold(&self, seen: &mut TalliesSeen, machine: &mut Machine) {
        let counts = self.counts.each_ref().map(|count| count.load(Relaxed));
        // This is quicker than `==`, which calls `memcmp`.
        if counts.iter().zip(&seen.0).fold(0, |any, (now, before)| any | now ^ before) == 0 {
            return;
        }
        let before = std::mem::replace(&mut seen.0, counts);
        let growth = |count: Count| counts[count as usize].wrapping_sub(before[count as usize]);
        machine.totals.rejected += growth(Count::Rejected);
        machine.totals.fallbacks += growth(Count::Fallbacks);
        machine.add_in_flight(
            growth(Count::InFlight).wrapping_sub(growth(Count::TimedSuccesses)).cast_signed(),
        );
        let [admitted, successes, errors] =
            [Count::ShadowAdmitted, Count::ShadowSuccesses, Count::ShadowErrors].map(growth);
        machine.record_shadow(admitted, successes, errors);
        let slowest = self.slowest.each_ref().map(|it| Slowest(it.load(Relaxed)));
        machine.record_deferred_latency(
            growth(Count::TimedSuccesses),
            growth(Count::TotalLatency),
            slowest,
        );
    }
}

impl Tally<'_> {
    #[inline(always)]
    pub(super) fn add(self, count: Count, amount: u64) {
        let counter = &self.tallies.counts[count as usize];
        match self.is_own {
            true => counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed),
            false => _ = counter.fetch_add(amount, Relaxed),
        }
    }

    #[inline(always)]
    pub(super) fn add_in_flight(self, calls: i64) {
        self.add(Count::InFlight, calls.cast_unsigned());
    }

    /// `took` is the time now and the call's latency, if that is to be learned.
    #[inline(always)]
    pub(super) fn end_timed(self, ticket: Ticket, took: Option<(Moment, Nanos)>) {
        let Some((now, latency)) = took else {
            return ticket.timed_from().into_iter().for_each(|_| self.add_in_flight(-1));
        };
        self.add(Count::TotalLatency, latency);
        self.add(Count::TimedSuccesses, 1);
        let slowest = Slowest::new(now, latency);
        let kept = &self.tallies.slowest[slowest.index()];
        if kept.load(Relaxed) < slowest.0 {
            kept.fetch_max(slowest.0, Relaxed);
        }
    }

    /// `spend` says whether the credit admits a call, and what is left of it.
    #[inline(always)]
    pub(super) fn spend_credit(self, spend: impl Fn(u64) -> (bool, u64)) -> bool {
        let credit = &self.tallies.ramp_credit;
        if self.is_own {
            let (is_admitted, left) = spend(credit.load(Relaxed));
            credit.store(left, Relaxed);
            return is_admitted;
        }
        credit.fetch_update(Relaxed, Relaxed, |it| Some(spend(it).1)).is_ok_and(|it| spend(it).0)
    }
}
