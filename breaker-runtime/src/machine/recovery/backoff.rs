//! How long to wait between the probes of an outage.

use crate::config::{Amount, MILLI, Nanos, Rules, SECOND};
use crate::machine::Moment;

pub(in crate::machine) const FIRST_WAIT: Nanos = 100 * MILLI;
const SHORTEST_WAIT: Nanos = MILLI;
const SHORTEST_WAIT_WHILE_NEW: Nanos = SECOND;
/// The longest automatic wait, unless `max_open_for` is given.
const LONGEST_WAIT: Nanos = 30 * SECOND;
/// An opening this long after a recovery is a new outage, whatever happened in between.
pub(in crate::machine) const RELAPSE_WITHIN: Nanos = 60 * SECOND;

const MOST_SUCCESSES: u64 = 5;
/// A failure that takes less than this share of the usual latency is cheap.
const CHEAP: f64 = 0.1;
/// Cheap failures cease to shorten the wait after this many, or a dependency that refuses connections
/// would never be spared. Few pools have more dead connections than this.
const MOST_CHEAP_PROBES: f64 = 200.0;
/// A flood shortens the wait to this share at most.
const LEAST_SHARE_OF_USUAL_CALLS: f64 = 1.0 / 16.0;
/// How many probes the share of good ones remembers.
const PROBE_MEMORY: f64 = 8.0;

/// What the automatic wait follows from.
#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Traffic {
    pub(in crate::machine) now: Moment,
    /// The breaker's count of calls.
    pub(in crate::machine) calls: u64,
    /// The usual time between successes, in nanoseconds.
    pub(in crate::machine) spacing: Option<f64>,
    /// How long the last failure took, as a share of the usual latency.
    pub(in crate::machine) failure_cost: Option<f64>,
}

/// It belongs to the current outage, or else to the last one.
#[derive(Debug)]
pub(in crate::machine) struct Backoff {
    since: Moment,
    /// The breaker's count of calls at that time.
    calls_before: u64,
    /// When it seemed to be over. It goes on if the breaker soon has to open again.
    recovered: Option<Moment>,
    relapses: u64,
    /// These two count from when the breaker was last closed.
    pub(in crate::machine) failed_probes: u32,
    pub(in crate::machine) good_probes: u64,
    /// These two go on through relapses.
    all_failed_probes: u32,
    good_share: f64,
    /// The automatic wait, before its discount and its limits.
    interval: Nanos,
    /// The share of that which is waited.
    discount: f64,
}

impl Backoff {
    pub(in crate::machine) fn begin(now: Moment, calls: u64) -> Self {
        Self {
            since: now,
            calls_before: calls,
            recovered: None,
            relapses: 0,
            failed_probes: 0,
            all_failed_probes: 0,
            good_probes: 0,
            good_share: 0.0,
            interval: 0,
            discount: 1.0,
        }
    }

    pub(in crate::machine) fn ended(&self, now: Moment) -> Self {
        Self { recovered: Some(now), failed_probes: 0, good_probes: 0, ..*self }
    }

    /// This outage again, if it ended only a short while ago.
    pub(in crate::machine) fn relapsed(&self, now: Moment) -> Option<Self> {
        let is_recent = now.since(self.recovered?) < RELAPSE_WITHIN;
        is_recent.then_some(Self { recovered: None, relapses: self.relapses + 1, ..*self })
    }

    pub(in crate::machine) fn has_relapsed(&self) -> bool {
        self.relapses > 0
    }

    /// Whether nothing has failed since the breaker first opened.
    pub(in crate::machine) fn is_unconfirmed(&self) -> bool {
        self.failed_probes == 0 && self.relapses == 0
    }

    /// Where some calls still succeed, one good probe may be luck. Each relapse asks for one more.
    pub(in crate::machine) fn successes_needed(&self) -> u64 {
        MOST_SUCCESSES.min(1 + self.relapses)
    }

    pub(in crate::machine) fn record_probe(&mut self, has_failed: bool) {
        self.failed_probes = self.failed_probes.saturating_add(has_failed.into());
        self.all_failed_probes = self.all_failed_probes.saturating_add(has_failed.into());
        self.good_probes += u64::from(!has_failed);
        self.good_share += (f64::from(!has_failed) - self.good_share) / PROBE_MEMORY;
    }

    /// Call this at each opening and each probe.
    ///
    /// Probing every g calls through an outage of n wastes n / g probes, and refuses about g / 2
    /// calls after the dependency is back. Their sum is least where g grows as the root of n.
    pub(in crate::machine) fn update_interval(&mut self, traffic: Traffic) {
        let length = traffic.now.since(self.since) as f64;
        // Callers who were told to wait do not call, but they are still there.
        let usual_calls = traffic.spacing.filter(|&it| it > 0.0).map_or(0.0, |it| length / it);
        let calls = traffic.calls.saturating_sub(self.calls_before).max(1) as f64;
        let calls = calls.max(usual_calls);
        let interval = ((3.0 + 1.5 * calls.sqrt()) * length / calls) as Nanos;
        // A pause in the traffic makes the calls look sparse, so the wait may only grow by steps.
        self.interval = interval.min(self.interval.max(FIRST_WAIT).saturating_mul(4));

        // That balance takes each probe for a usual call that is sure to fail. Probes go sooner where
        // they are cheaper than that, where they often succeed, and where few are by the usual callers.
        let cheapness = traffic.failure_cost.map_or(1.0, |cost| (cost / CHEAP).powi(2));
        let spent = (f64::from(self.all_failed_probes) / MOST_CHEAP_PROBES).powi(4);
        let hopelessness = (1.0 - 2.0 * self.good_share).max(0.0).powi(2);
        let usual_share = if usual_calls > 0.0 { 2.0 * usual_calls / calls } else { 1.0 };
        self.discount = cheapness.max(spent).min(1.0)
            * hopelessness
            * usual_share.clamp(LEAST_SHARE_OF_USUAL_CALLS, 1.0);
    }

    /// The wait that the options call for, before `RetryAfter` and `jitter`.
    pub(in crate::machine) fn wait(&self, rules: &Rules, is_new: bool) -> Nanos {
        match rules.open_for {
            Amount::Fixed(open_for) => {
                let doubled = open_for.saturating_mul(2u64.saturating_pow(self.failed_probes));
                doubled.min(rules.max_open_for.unwrap_or(open_for))
            }
            Amount::Auto => {
                let wait = match is_new {
                    true => self.interval.max(SHORTEST_WAIT_WHILE_NEW),
                    false => (self.interval.max(FIRST_WAIT) as f64 * self.discount) as Nanos,
                };
                wait.max(SHORTEST_WAIT).min(longest_wait(rules))
            }
        }
    }
}

pub(in crate::machine) fn longest_wait(rules: &Rules) -> Nanos {
    rules.max_open_for.unwrap_or(LONGEST_WAIT)
}
