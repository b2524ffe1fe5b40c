//! Everything that can open a closed breaker: failures in a row, and rates over a window.

mod window;

use super::{Moment, Reason, Snapshot};
use crate::config::Rules;
use window::Window;

/// What one call says about the dependency.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) failed: bool,
    pub(super) slow: bool,
}

/// Whether successes may be counted elsewhere, and reported later in one batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Deferral {
    /// No: the next success could open the breaker.
    Forbidden,
    /// Yes, if they end before `until` where that is given.
    Allowed { until: Option<Moment> },
}

/// The evidence that has gathered since the breaker last closed.
///
/// The methods that record calls give the reason to open, if there is one now.
#[derive(Debug)]
pub(super) struct Trip {
    failures_in_a_row: u64,
    window: Window,
}

impl Trip {
    pub(super) fn new(rules: &Rules, now: Moment) -> Self {
        Self { failures_in_a_row: 0, window: Window::new(rules.window, now) }
    }

    pub(super) fn advance(&mut self, now: Moment) {
        self.window.advance(now);
    }

    /// Keeps the window's calls unless its size or kind changes.
    pub(super) fn reconfigure(&mut self, old: &Rules, new: &Rules, now: Moment) {
        if old.window != new.window {
            self.window = Window::new(new.window, now);
        }
    }

    pub(super) fn record(&mut self, sample: Sample, rules: &Rules) -> Option<Reason> {
        self.count_in_a_row(sample.failed);
        self.window.push(sample);
        let failures = self.failures_in_a_row;
        if rules.threshold.is_some_and(|threshold| failures >= threshold) {
            return Some(Reason::Threshold { failures });
        }
        self.window.tally().breach(rules)
    }

    /// Records at least one deferred success, as if each had been recorded on its own.
    pub(super) fn record_deferred(&mut self, successes: u64, rules: &Rules) -> Option<Reason> {
        self.count_in_a_row(false);
        // Successes only lower a rate, so only the first one to be judged can open the breaker.
        // It takes a race: thread A sees that it may defer, thread B's failure then forbids that,
        // and only then does A count its success.
        let missing = rules.min_calls.saturating_sub(self.window.tally().calls);
        let first = missing.clamp(1, successes);
        self.window.push_successes(first);
        let breach = self.window.tally().breach(rules);
        if breach.is_none() {
            self.window.push_successes(successes - first);
        }
        breach
    }

    /// Probes count towards the failures in a row that users see, but not towards the window.
    pub(super) fn count_in_a_row(&mut self, failed: bool) {
        self.failures_in_a_row = if failed { self.failures_in_a_row + 1 } else { 0 };
    }

    pub(super) fn deferral(&self, rules: &Rules) -> Deferral {
        if self.window.tally().could_breach_on_success(rules) {
            return Deferral::Forbidden;
        }
        Deferral::Allowed { until: self.window.bucket_end() }
    }

    pub(super) fn describe(&self, snapshot: &mut Snapshot) {
        let tally = self.window.tally();
        snapshot.consecutive_failures = self.failures_in_a_row;
        snapshot.calls_in_window = tally.calls;
        snapshot.failure_rate = tally.share(tally.failed);
        snapshot.slow_rate = tally.share(tally.slow);
    }
}
