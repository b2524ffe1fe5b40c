//! The dependency's latency and errors while it is not overloaded.
//!
//! The automatic threshold learns these too, but from every call. An overload would become its
//! normal before it was noticed. So the limit learns only while it is not limiting, and slowly.

use super::round::Round;
use crate::config::{MILLI, Nanos, SECOND};

/// It remembers at least this many calls, and at least this much time.
const MEMORY: (u64, Nanos) = (200, 10 * SECOND);
/// A rise in latency past this factor is learned over this time instead, or a queue that creeps up would
/// become usual.
const NOISE: f64 = 1.2;
const MEMORY_FOR_RISES: Nanos = 600 * SECOND;
/// Trouble is a blip if it lasts less than this many usual latencies, or this time.
const LONGEST_BLIP: (u64, Nanos) = (4, SECOND);
/// Calls hang once none has come back in this many usual latencies, and in this time. Until then, the
/// dependency may be merely much slower.
const STALL: (u64, Nanos) = (12, 30 * SECOND);
/// Fewer calls than this say too little of the usual error rate.
const CALLS_TO_KNOW_ERRORS: u64 = 30;
/// Where no failure is expected, this variance keeps a stray one from counting.
const LEAST_VARIANCE: f64 = 0.25;

#[derive(Debug, Default)]
pub(super) struct Usual {
    calls: u64,
    latency: Option<f64>,
    error_rate: f64,
}

impl Usual {
    /// The share of what is usual that this round replaces.
    fn weight(&self, round: &Round, memory: Nanos) -> f64 {
        let calls = round.judged() as f64;
        if self.calls < MEMORY.0 {
            return calls / (self.calls as f64 + calls);
        }
        (calls / MEMORY.0 as f64).min(round.length() as f64 / memory as f64).min(1.0)
    }

    pub(super) fn learn_errors(&mut self, round: &Round) {
        self.error_rate += (round.error_rate() - self.error_rate) * self.weight(round, MEMORY.1);
        self.calls += round.judged();
    }

    pub(super) fn learn_latency(&mut self, round: &Round) {
        let latest = round.latency() as f64;
        let usual = self.latency.unwrap_or(latest);
        let memory = if latest > usual * NOISE { MEMORY_FOR_RISES } else { MEMORY.1 };
        if round.counts.timed > 0 {
            self.latency = Some(usual + (latest - usual) * self.weight(round, memory));
        }
    }

    /// Takes the round's latency as the new normal, since it does not depend on the load.
    pub(super) fn adopt_latency(&mut self, round: &Round) {
        self.latency = Some(round.latency() as f64);
    }

    /// The same for a rate of errors.
    pub(super) fn adopt_error_rate(&mut self, rate: f64) {
        self.error_rate = self.error_rate.max(rate);
    }

    pub(super) fn error_rate(&self) -> f64 {
        self.error_rate
    }

    /// It is zero until a success has been timed.
    pub(super) fn latency(&self) -> Nanos {
        self.latency.unwrap_or(0.0) as Nanos
    }

    pub(super) fn longest_blip(&self) -> Nanos {
        self.latency().saturating_mul(LONGEST_BLIP.0).max(LONGEST_BLIP.1)
    }

    pub(super) fn stall_after(&self) -> Nanos {
        self.latency().saturating_mul(STALL.0).max(STALL.1)
    }

    /// Whether even the fastest call of the round was slower than the usual one.
    pub(super) fn is_held_up(&self, round: &Round) -> bool {
        self.latency.is_some() && round.floor() > self.latency() + MILLI
    }

    /// Whether the round had more failures than usual, by this many standard deviations.
    pub(super) fn has_errors(&self, round: &Round, deviations: f64) -> bool {
        let expected = round.calls() as f64 * self.error_rate;
        let deviation = (expected + LEAST_VARIANCE).sqrt();
        self.calls >= CALLS_TO_KNOW_ERRORS
            && round.counts.failures as f64 > expected + deviations * deviation
    }
}
