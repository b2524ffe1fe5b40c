//! How long to wait between the probes of an outage.

use crate::config::{Amount, BASIS_POINTS, MILLI, Nanos, Rules, SECOND};
use crate::machine::Moment;

const SHORTEST_WAIT: Nanos = 100 * MILLI;
const SHORTEST_WAIT_WHILE_NEW: Nanos = SECOND;
/// The longest automatic wait, unless `max_open_for` is given.
const LONGEST_WAIT: Nanos = 30 * SECOND;
/// The longest `RetryAfter` that is honoured, unless `max_open_for` is longer.
const LONGEST_RETRY_AFTER: Nanos = 5 * 60 * SECOND;
/// An opening this long after a recovery is a new outage, whatever happened in between.
const RELAPSE_WITHIN: Nanos = 60 * SECOND;
const MOST_SUCCESSES: u64 = 5;

/// It belongs to the current outage, or else to the last one.
#[derive(Debug)]
pub(in crate::machine) struct Backoff {
    since: Moment,
    /// The breaker's count of calls at that time.
    calls_before: u64,
    /// When it seemed to be over. It goes on if the breaker soon has to open again.
    recovered: Option<Moment>,
    relapses: u64,
    /// Failed probes since the breaker was last closed.
    pub(in crate::machine) failed_probes: u32,
    /// The automatic wait, before its limits.
    interval: Nanos,
}

impl Backoff {
    pub(in crate::machine) fn begin(now: Moment, calls: u64) -> Self {
        Self {
            since: now,
            calls_before: calls,
            recovered: None,
            relapses: 0,
            failed_probes: 0,
            interval: 0,
        }
    }

    pub(in crate::machine) fn ended(&self, now: Moment) -> Self {
        Self { recovered: Some(now), failed_probes: 0, ..*self }
    }

    /// This outage again, if it ended only a short while ago.
    pub(in crate::machine) fn relapsed(&self, now: Moment) -> Option<Self> {
        let is_recent = now.since(self.recovered?) < RELAPSE_WITHIN;
        is_recent.then_some(Self { recovered: None, relapses: self.relapses + 1, ..*self })
    }

    /// Whether nothing has failed since the breaker first opened.
    pub(in crate::machine) fn is_unconfirmed(&self) -> bool {
        self.failed_probes == 0 && self.relapses == 0
    }

    /// Where some calls still succeed, one good probe may be luck. Each relapse asks for one more.
    pub(in crate::machine) fn successes_needed(&self) -> u64 {
        MOST_SUCCESSES.min(1 + self.relapses)
    }

    /// Call this at each opening and each probe, with the breaker's count of calls.
    ///
    /// Probing every g calls through an outage of n wastes n / g probes, and refuses about g / 2
    /// calls after the dependency is back. Their sum is least where g grows as the root of n.
    pub(in crate::machine) fn update_interval(&mut self, now: Moment, calls: u64) {
        let calls = calls.saturating_sub(self.calls_before).max(1) as f64;
        let spacing = now.since(self.since) as f64 / calls;
        let interval = ((3.0 + 1.5 * calls.sqrt()) * spacing) as Nanos;
        // A pause in the traffic makes the calls look sparse, so the wait may only grow by steps.
        self.interval = interval.min(self.interval.max(SHORTEST_WAIT).saturating_mul(4));
    }

    /// The wait that the options call for, before `RetryAfter` and `jitter`.
    pub(in crate::machine) fn wait(&self, rules: &Rules, is_new: bool) -> Nanos {
        match rules.open_for {
            Amount::Fixed(open_for) => {
                let doubled = open_for.saturating_mul(2u64.saturating_pow(self.failed_probes));
                doubled.min(rules.max_open_for.unwrap_or(open_for))
            }
            Amount::Auto => {
                let shortest = if is_new { SHORTEST_WAIT_WHILE_NEW } else { SHORTEST_WAIT };
                self.interval.max(shortest).min(rules.max_open_for.unwrap_or(LONGEST_WAIT))
            }
        }
    }
}

/// Lengthens a wait to what the dependency asked for, and then by `jitter`.
pub(in crate::machine) fn lengthen(
    wait: Nanos,
    retry_after: Nanos,
    rules: &Rules,
    rng: &mut fastrand::Rng,
) -> Nanos {
    let wait = wait.max(retry_after.min(LONGEST_RETRY_AFTER.max(rules.max_open_for.unwrap_or(0))));
    let spread =
        u128::from(wait) * u128::from(rules.jitter.unwrap_or(0)) / u128::from(BASIS_POINTS);
    wait + rng.u64(0..=spread as u64)
}
