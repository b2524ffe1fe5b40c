//! The dependency's latency and errors while it is not overloaded.
//!
//! The automatic threshold learns these too, but from every call. An overload would become its
//! normal before it was noticed. So the limit learns slowly, and only from rounds that look healthy.

use super::round::{ENOUGH_CALLS, Round};
use crate::config::{MILLI, Nanos, SECOND};

/// It remembers at least this many calls, and at least this much time.
const MEMORY: (u64, Nanos) = (200, 10 * SECOND);

#[derive(Debug, Default)]
pub(super) struct Usual {
    calls: u64,
    latency: Option<f64>,
    pub(super) error_rate: f64,
}

impl Usual {
    pub(super) fn learn(&mut self, round: &Round, latency_too: bool) {
        let calls = round.judged() as f64;
        let weight = if self.calls < MEMORY.0 {
            calls / (self.calls as f64 + calls)
        } else {
            (calls / MEMORY.0 as f64).min(round.length() as f64 / MEMORY.1 as f64).min(1.0)
        };
        self.calls += round.judged();
        self.error_rate += (round.error_rate() - self.error_rate) * weight;
        if latency_too && round.counts.timed > 0 {
            let usual = self.latency.get_or_insert(round.latency() as f64);
            *usual += (round.latency() as f64 - *usual) * weight;
        }
    }

    /// Takes the round's latency as the new normal, since it does not depend on the load.
    pub(super) fn adopt_latency(&mut self, round: &Round) {
        self.calls = self.calls.max(MEMORY.0);
        self.latency = Some(round.latency() as f64);
    }

    /// It is zero until a success has been timed.
    pub(super) fn latency(&self) -> Nanos {
        self.latency.unwrap_or(0.0) as Nanos
    }

    /// Trouble that lasts longer than this is no blip.
    pub(super) fn longest_blip(&self) -> Nanos {
        self.latency().saturating_mul(4).max(SECOND)
    }

    /// How long calls may go with no success before they are taken to hang.
    pub(super) fn stall_after(&self) -> Nanos {
        self.latency.map_or(30 * SECOND, |_| self.latency().saturating_mul(12).max(SECOND))
    }

    pub(super) fn is_slow(&self, round: &Round) -> bool {
        self.latency.is_some() && round.latency() / 2 > self.latency() + MILLI
    }

    /// Whether the round had more failures than usual, by this many standard deviations.
    pub(super) fn has_errors(&self, round: &Round, deviations: f64) -> bool {
        let expected = round.calls() as f64 * self.error_rate;
        // The quarter keeps one stray failure from counting where none is expected.
        let deviation = (expected + 0.25).sqrt();
        self.calls >= 3 * ENOUGH_CALLS
            && round.counts.failures as f64 > expected + deviations * deviation
    }
}
