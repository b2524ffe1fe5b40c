//! The recent calls that rates are taken over.

mod buckets;
mod ring;

use super::Sample;
use crate::config::{BASIS_POINTS, Rules, WindowSize};
use crate::machine::{Moment, Reason};
use buckets::Buckets;
use ring::Ring;

/// The counts over a window, or over one bucket of it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WindowCounts {
    pub(super) calls: u64,
    pub(super) failed: u64,
    pub(super) slow: u64,
}

impl WindowCounts {
    fn add(&mut self, sample: Sample) {
        self.calls += 1;
        self.failed += u64::from(sample.failed);
        self.slow += u64::from(sample.slow);
    }

    /// The reason to open, if these calls reach `failure_rate` or `slow_rate`.
    pub(super) fn breach(self, rules: &Rules) -> Option<Reason> {
        let Self { calls, failed, slow } = self;
        let reaches = |part: u64, rate: u64| {
            u128::from(part) * u128::from(BASIS_POINTS) >= u128::from(rate) * u128::from(calls)
        };
        if calls < rules.min_calls {
            None
        } else if rules.failure_rate.is_some_and(|rate| reaches(failed, rate)) {
            Some(Reason::FailureRate { failures: failed, calls })
        } else if rules.slow_rate.is_some_and(|rate| reaches(slow, rate)) {
            Some(Reason::SlowRate { slow, calls })
        } else {
            None
        }
    }

    /// Whether a success could open the breaker. That happens when it completes `min_calls`, or
    /// when it is the first call to be judged after good calls have aged out of a time window.
    pub(super) fn could_breach_on_success(self, rules: &Rules) -> bool {
        Self { calls: self.calls.max(rules.min_calls), ..self }.breach(rules).is_some()
    }

    pub(super) fn is_halfway_to_a_rate(self, rules: &Rules) -> bool {
        let calls = self.calls.max(rules.min_calls);
        let doubled = Self { calls, failed: 2 * self.failed, slow: 2 * self.slow };
        let is_early = self.calls < rules.min_calls && self.failed + self.slow > 0;
        is_early || doubled.breach(rules).is_some()
    }

    pub(super) fn share(self, part: u64) -> Option<f64> {
        (self.calls > 0).then(|| part as f64 / self.calls as f64)
    }
}

#[derive(Debug)]
pub(super) enum Window {
    Off,
    Calls(Box<Ring>),
    Time(Box<Buckets>),
}

impl Window {
    pub(super) fn new(size: Option<WindowSize>, now: Moment) -> Self {
        match size {
            None => Self::Off,
            Some(WindowSize::Calls(calls)) => Self::Calls(Box::new(Ring::new(calls))),
            Some(WindowSize::Time(span)) => Self::Time(Box::new(Buckets::new(span, now))),
        }
    }

    pub(super) fn push(&mut self, sample: Sample) {
        match self {
            Self::Off => {}
            Self::Calls(ring) => ring.push(sample),
            Self::Time(buckets) => buckets.push(sample),
        }
    }

    pub(super) fn push_successes(&mut self, count: u64) {
        match self {
            Self::Off => {}
            Self::Calls(ring) => ring.push_successes(count),
            Self::Time(buckets) => buckets.push_successes(count),
        }
    }

    pub(super) fn advance(&mut self, now: Moment) {
        if let Self::Time(buckets) = self {
            buckets.advance(now);
        }
    }

    pub(super) fn counts(&self) -> WindowCounts {
        match self {
            Self::Off => WindowCounts::default(),
            Self::Calls(ring) => ring.counts,
            Self::Time(buckets) => buckets.counts,
        }
    }

    /// When time alone will next change the window.
    pub(super) fn bucket_end(&self) -> Option<Moment> {
        match self {
            Self::Time(buckets) => Some(buckets.end),
            Self::Off | Self::Calls(_) => None,
        }
    }
}
