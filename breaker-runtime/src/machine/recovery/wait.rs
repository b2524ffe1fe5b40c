//! How long to stay open.

use crate::config::{BASIS_POINTS, Nanos, Rules, SECOND};

/// The longest `RetryAfter` that is honoured, unless `max_open_for` is longer.
const LONGEST_RETRY_AFTER: Nanos = 5 * 60 * SECOND;

#[derive(Debug)]
pub(in crate::machine) struct Waits {
    /// Failed probes since the breaker was last closed.
    pub(in crate::machine) failed_probes: u32,
    /// Seeded from outside, so the machine stays a function of its inputs.
    rng: fastrand::Rng,
}

impl Waits {
    pub(in crate::machine) fn new(seed: u64) -> Self {
        Self { failed_probes: 0, rng: fastrand::Rng::with_seed(seed) }
    }

    pub(in crate::machine) fn next(&mut self, rules: &Rules, retry_after: Nanos) -> Nanos {
        let cap = rules.max_open_for;
        let doubled = rules.open_for.saturating_mul(2u64.saturating_pow(self.failed_probes));
        let own = doubled.min(cap.unwrap_or(rules.open_for));
        let wait = own.max(retry_after.min(LONGEST_RETRY_AFTER.max(cap.unwrap_or(0))));
        let spread =
            u128::from(wait) * u128::from(rules.jitter.unwrap_or(0)) / u128::from(BASIS_POINTS);
        wait + self.rng.u64(0..=spread as u64)
    }
}
