//! Everything that can open a closed breaker: failures in a row, rates over a window, and the
//! automatic threshold.

mod automatic;
mod window;

use super::{Moment, Reason, Snapshot};
use crate::config::{Amount, Nanos, Rules};
use automatic::Automatic;
use window::Window;

/// What opens a new breaker that has an automatic threshold.
const IN_A_ROW_WHILE_NEW: u64 = 3;

/// What one call says about the dependency.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    pub(super) failed: bool,
    pub(super) slow: bool,
    /// It failed with a `RetryAfter`.
    pub(super) asks_to_stop: bool,
    /// It is a business error that did not reach the dependency. It is a success for the options that
    /// are given, and for nothing that is automatic.
    pub(super) is_local: bool,
    /// If it was the latest in a long series of drops with no answer, the length of that series.
    pub(super) unanswered: Option<u64>,
}

/// What the rules need to know of the machine around them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Context {
    pub(super) now: Moment,
    /// How long the call took, or zero if that is not known.
    pub(super) took: Nanos,
    /// How many calls in flight may have begun before it, and yet succeed.
    pub(super) pending: f64,
    /// The usual time between successes, in nanoseconds.
    pub(super) spacing: Option<f64>,
    /// Whether it has admitted too few calls to have learned anything.
    pub(super) is_new: bool,
}

/// The evidence that has gathered since the breaker last closed, and what it has learned before.
///
/// The methods that record calls give the reason to open, if there is one now.
#[derive(Debug)]
pub(super) struct Trip {
    failures_in_a_row: u64,
    /// These two count from when the breaker last closed.
    failures: u64,
    successes: u64,
    /// When a call last failed or was slow.
    last_bad_call: Moment,
    window: Window,
    automatic: Automatic,
}

impl Trip {
    pub(super) fn new(rules: &Rules, now: Moment) -> Self {
        Self {
            failures_in_a_row: 0,
            failures: 0,
            successes: 0,
            last_bad_call: now,
            window: Window::new(rules.window, now),
            automatic: Automatic::new(now),
        }
    }

    /// Forgets the recent calls, and keeps what it has learned.
    pub(super) fn restart(&mut self, rules: &Rules, now: Moment) {
        (self.failures_in_a_row, self.failures, self.successes) = (0, 0, 0);
        self.window = Window::new(rules.window, now);
        self.automatic.forget_streak();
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

    pub(super) fn record(
        &mut self,
        sample: Sample,
        rules: &Rules,
        context: Context,
    ) -> Option<Reason> {
        self.window.push(sample);
        if sample.failed || sample.slow {
            self.last_bad_call = context.now;
        }
        if !sample.failed {
            match sample.is_local {
                true => self.count_in_a_row(false),
                false => self.count_successes(1),
            }
            return self.window.counts().breach(rules);
        }
        self.count_in_a_row(true);
        self.failures += 1;
        self.automatic.record_failure(sample.asks_to_stop, context);
        self.threshold_breach(sample, rules, context).or_else(|| self.window.counts().breach(rules))
    }

    /// A retry has failed. That is no further failure, but it shows that the successes have not come back.
    pub(super) fn reconsider(&mut self, rules: &Rules, context: Context) -> Option<Reason> {
        if rules.threshold != Some(Amount::Auto) || context.is_new || self.automatic.excess() == 0 {
            return None;
        }
        self.automatic.date_successes(false, context);
        self.automatic.breach(context)
    }

    fn threshold_breach(&self, sample: Sample, rules: &Rules, context: Context) -> Option<Reason> {
        let in_a_row = match (rules.threshold, sample.unanswered) {
            (Some(Amount::Fixed(threshold)), _) => threshold,
            (Some(Amount::Auto), _) if context.is_new => IN_A_ROW_WHILE_NEW,
            (Some(Amount::Auto), Some(drops)) => return Some(Reason::Unanswered { drops }),
            (Some(Amount::Auto), None) => return self.automatic.breach(context),
            (None, _) if self.window.counts().calls < rules.min_calls => rules.quiet_threshold?,
            (None, _) => return None,
        };
        let failures = self.failures_in_a_row;
        (failures >= in_a_row).then_some(Reason::Threshold { failures })
    }

    /// Records at least one success, as if each had been recorded on its own.
    pub(super) fn record_successes(&mut self, successes: u64, rules: &Rules) -> Option<Reason> {
        self.count_successes(successes);
        // Successes only lower a rate, so only the first one to be judged can open the breaker.
        // It takes a race: thread A sees that it may defer, thread B's failure then forbids that,
        // and only then does A count its success.
        let missing = rules.min_calls.saturating_sub(self.window.counts().calls);
        let first = missing.clamp(1, successes);
        self.window.push_successes(first);
        let breach = self.window.counts().breach(rules);
        if breach.is_none() {
            self.window.push_successes(successes - first);
        }
        breach
    }

    fn count_successes(&mut self, count: u64) {
        self.count_in_a_row(false);
        self.successes += count;
        self.automatic.record_successes(count);
    }

    /// Probes count towards the failures in a row that users see, and towards nothing else here.
    pub(super) fn count_in_a_row(&mut self, failed: bool) {
        self.failures_in_a_row = if failed { self.failures_in_a_row + 1 } else { 0 };
    }

    /// The very first probe succeeded, so what opened the breaker was no outage.
    pub(super) fn record_false_alarm(&mut self) {
        self.automatic.accept_clump();
    }

    /// When a call last went badly, if the recent ones are on their way to opening the breaker.
    pub(super) fn failing_at(&self, rules: &Rules) -> Option<Moment> {
        let is_failing = self.failures_in_a_row > 0
            || (rules.threshold == Some(Amount::Auto) && self.automatic.excess() > 0)
            || self.window.counts().is_halfway_to_a_rate(rules);
        is_failing.then_some(self.last_bad_call)
    }

    /// Whether any recent failure could still have a part in opening the breaker.
    pub(super) fn has_recent_failures(&self, rules: &Rules) -> bool {
        self.failing_at(rules).is_some() || self.window.counts().failed > 0
    }

    pub(super) fn close_batch(&mut self) {
        self.automatic.close_batch();
    }

    pub(super) fn is_last_call_failed(&self) -> bool {
        self.failures_in_a_row > 0
    }

    pub(super) fn most_calls_failed_since_closing(&self) -> bool {
        self.failures > self.successes
    }

    pub(super) fn has_succeeded_since_closing(&self) -> bool {
        self.successes > 0
    }

    pub(super) fn could_open_on_success(&self, rules: &Rules) -> bool {
        self.window.counts().could_breach_on_success(rules)
    }

    /// When time alone will next change the window.
    pub(super) fn window_moves_at(&self) -> Option<Moment> {
        self.window.bucket_end()
    }

    pub(super) fn describe(&self, rules: &Rules, context: Context, snapshot: &mut Snapshot) {
        let counts = self.window.counts();
        snapshot.consecutive_failures = self.failures_in_a_row;
        snapshot.calls_in_window = counts.calls;
        snapshot.failure_rate = counts.share(counts.failed);
        snapshot.slow_rate = counts.share(counts.slow);
        snapshot.excess_failures = self.automatic.excess();
        if !context.is_new {
            snapshot.usual_error_rate = Some(self.automatic.usual_error_rate());
            snapshot.opening_bar =
                (rules.threshold == Some(Amount::Auto)).then(|| self.automatic.bar(context));
        }
    }
}
