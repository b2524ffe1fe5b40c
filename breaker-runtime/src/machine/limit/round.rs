//! The figures of one round, or of several taken together.

use crate::config::Nanos;
use crate::machine::Moment;

/// Fewer calls than this say too little to act on.
pub(super) const ENOUGH_CALLS: u64 = 10;

/// The breaker's load at one moment.
#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Load {
    pub(in crate::machine) now: Moment,
    pub(in crate::machine) in_flight: u64,
    /// These two are lifetime totals: calls that ran and ended, and calls that were refused.
    pub(in crate::machine) ended: u64,
    pub(in crate::machine) refused: u64,
    /// A caller who waits would have been refused.
    pub(in crate::machine) has_waiters: bool,
}

impl Load {
    pub(super) fn ended_since(self, earlier: Self) -> u64 {
        self.ended.saturating_sub(earlier.ended)
    }

    pub(super) fn piled_up_since(self, earlier: Self) -> u64 {
        self.in_flight.saturating_sub(earlier.in_flight)
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Counts {
    pub(in crate::machine) successes: u64,
    pub(in crate::machine) failures: u64,
    /// How many of the successes were timed, and how long they took together.
    pub(in crate::machine) timed: u64,
    pub(in crate::machine) total_latency: Nanos,
    /// The shortest of those times.
    pub(in crate::machine) fastest: Nanos,
    pub(in crate::machine) most_in_flight: u64,
}

impl Counts {
    pub(super) const NONE: Self = Self {
        successes: 0,
        failures: 0,
        timed: 0,
        total_latency: 0,
        fastest: Nanos::MAX,
        most_in_flight: 0,
    };
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Round {
    pub(super) counts: Counts,
    pub(super) began: Load,
    pub(super) ended: Load,
}

impl Round {
    /// This round together with the ones just before it, if any.
    pub(super) fn after(self, earlier: Option<Self>) -> Self {
        let Some(Self { counts: before, began, .. }) = earlier else { return self };
        let counts = Counts {
            successes: before.successes + self.counts.successes,
            failures: before.failures + self.counts.failures,
            timed: before.timed + self.counts.timed,
            total_latency: before.total_latency.saturating_add(self.counts.total_latency),
            fastest: before.fastest.min(self.counts.fastest),
            most_in_flight: before.most_in_flight.max(self.counts.most_in_flight),
        };
        Self { counts, began, ..self }
    }

    pub(super) fn length(&self) -> Nanos {
        self.ended.now.since(self.began.now)
    }

    pub(super) fn judged(&self) -> u64 {
        self.counts.successes + self.counts.failures
    }

    /// The calls that could have failed in it. It includes those that piled up, or quick failures
    /// would look like a larger share than they are while the successes are still on their way.
    pub(super) fn calls(&self) -> u64 {
        self.judged() + self.ended.piled_up_since(self.began)
    }

    pub(super) fn has_refused(&self) -> bool {
        self.ended.refused > self.began.refused || self.ended.has_waiters
    }

    /// The mean latency of its successes, or zero if none was timed.
    pub(super) fn latency(&self) -> Nanos {
        self.counts.total_latency / self.counts.timed.max(1)
    }

    /// The latency of its fastest success. A queue that never empties holds up even that one.
    pub(super) fn floor(&self) -> Nanos {
        self.counts.fastest.min(self.latency())
    }

    pub(super) fn error_rate(&self) -> f64 {
        self.counts.failures as f64 / self.calls().max(1) as f64
    }

    /// Successes for each nanosecond.
    pub(super) fn goodput(&self) -> f64 {
        self.counts.successes as f64 / self.length().max(1) as f64
    }
}
