//! Why the machine did what it did.

use crate::config::OptionChange;
use std::fmt;

/// Why an [`Event`](crate::Event) happened. `Display` gives it with its figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// `threshold` was reached, or the fixed rule of a new or a quiet breaker.
    #[non_exhaustive]
    Threshold {
        /// Failures in a row.
        failures: u64,
    },
    /// The automatic `threshold` was reached.
    #[non_exhaustive]
    MostCallsFailed {
        /// Failures among the last `calls`.
        failures: u64,
        /// The calls since failures began to outnumber successes.
        calls: u64,
        /// How many of 10,000 calls usually fail.
        usual_per_10_000: u64,
        /// By how many the failures had to outnumber the successes.
        bar: u64,
    },
    /// The automatic `threshold` was reached by calls whose callers all gave up waiting.
    #[non_exhaustive]
    Unanswered {
        /// Calls that were dropped, with no success between them.
        drops: u64,
    },
    /// `failure_rate` was reached.
    #[non_exhaustive]
    FailureRate {
        /// Failed calls in the window.
        failures: u64,
        /// All calls in the window.
        calls: u64,
    },
    /// `slow_rate` was reached.
    #[non_exhaustive]
    SlowRate {
        /// Slow calls in the window.
        slow: u64,
        /// All calls in the window.
        calls: u64,
    },
    /// The wait ran out.
    WaitOver,
    /// A probe succeeded. The last one needed also closes the breaker.
    #[non_exhaustive]
    ProbeSucceeded {
        /// Good probes so far.
        good: u64,
        /// Good probes needed to close.
        needed: u64,
    },
    /// A probe failed or was slow.
    ProbeFailed,
    /// The ramp-up reached 100%.
    RampedUp,
    /// An automatic `max_in_flight` began to limit, because calls were queueing.
    #[non_exhaustive]
    LimitedByLatency {
        /// The limit that it starts with.
        limit: u64,
        /// How many times the usual latency the calls took.
        times_usual: u64,
    },
    /// An automatic `max_in_flight` began to limit, to see whether less load brings fewer errors.
    #[non_exhaustive]
    LimitedByErrors {
        /// The limit that it starts with.
        limit: u64,
        /// Failures among the last `calls`.
        failures: u64,
        /// The calls since errors rose.
        calls: u64,
    },
    /// An automatic `max_in_flight` began to limit, because the breaker had to open again as soon
    /// as it had closed.
    #[non_exhaustive]
    LimitedByRelapse {
        /// The limit that it starts with.
        limit: u64,
    },
    /// An automatic `max_in_flight` began to limit, because calls went in and none came back.
    #[non_exhaustive]
    LimitedByHangs {
        /// The calls in flight, which is the limit that it starts with.
        limit: u64,
    },
    /// An automatic `max_in_flight` stopped limiting.
    LimitLifted,
    /// A fixed `max_in_flight` refused a call, for the first time in ten seconds or more.
    #[non_exhaustive]
    LimitReached {
        /// The limit.
        limit: u64,
    },
    /// It has since refused none for ten seconds.
    #[non_exhaustive]
    LimitNoLongerReached {
        /// The calls that it refused meanwhile.
        refused: u64,
    },
    /// `force_open` or `force_closed` was called, or one of their timed forms.
    Forced,
    /// The time of a force ran out.
    ForceEnded,
    /// `reset` was called.
    Reset,
    /// `probe_now` was called.
    ProbeNow,
    /// `reconfigure` or settings changed an option. There is one event for each.
    Reconfigured(OptionChange),
    /// A new breaker's section in the settings conflicts with its own options, and was not applied.
    SettingsSkipped,
    /// More keys are failing or open than `max_keys`, so some of those are being forgotten. It is
    /// announced under the keyed breaker's own name, at most once a minute.
    #[non_exhaustive]
    KeysOverflowed {
        /// The limit that was passed.
        max_keys: u64,
    },
    /// Enough instances of the fleet are open to make a quorum.
    #[non_exhaustive]
    FleetOpen {
        /// Instances that opened because their own calls failed.
        votes: u64,
        /// Live instances.
        instances: u64,
    },
    /// Another instance has reached the dependency.
    FleetRecovered,
    /// Too few instances of the fleet are still open to make a quorum.
    FleetQuorumLost,
    /// An operator forced or reset the whole fleet.
    FleetOrder,
    /// Redis answered, and the breaker now shares what it learns.
    FleetJoined,
    /// Redis cannot be used, or lost its data, and the breaker is on its own for now.
    FleetLost,
    /// A message from the fleet was malformed, or of a newer version.
    FleetMessageSkipped,
}

impl Reason {
    /// Whether one of the breaker's own calls has just failed or been slow.
    pub(super) fn follows_a_failure(self) -> bool {
        matches!(
            self,
            Self::Threshold { .. }
                | Self::MostCallsFailed { .. }
                | Self::Unanswered { .. }
                | Self::FailureRate { .. }
                | Self::SlowRate { .. }
                | Self::ProbeFailed
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |part: u64, calls: u64| u128::from(part) * 100 / u128::from(calls);
        let plural = |count: u64| if count == 1 { "" } else { "s" };
        match *self {
            Self::Threshold { failures } => {
                write!(f, "{failures} failure{} in a row", plural(failures))
            }
            Self::MostCallsFailed { failures, calls, usual_per_10_000, .. } => {
                let usual = usual_per_10_000 as f64 / 100.0;
                write!(f, "{failures} of the last {calls} calls failed, where {usual}% usually do")
            }
            Self::Unanswered { drops } => {
                write!(f, "{drops} calls in a row were dropped before any answer")
            }
            Self::FailureRate { failures, calls } => {
                write!(f, "{}% of {calls} call{} failed", share(failures, calls), plural(calls))
            }
            Self::SlowRate { slow, calls } => {
                write!(f, "{}% of {calls} call{} ran slow", share(slow, calls), plural(calls))
            }
            Self::WaitOver => f.write_str("the wait is over"),
            Self::ProbeSucceeded { good, needed } => {
                write!(f, "probe {good} of {needed} succeeded")
            }
            Self::ProbeFailed => f.write_str("a probe failed"),
            Self::RampedUp => f.write_str("the ramp-up is complete"),
            Self::LimitedByLatency { limit, times_usual } => {
                write!(
                    f,
                    "limited to {limit} in flight; calls took {times_usual} times as long as usual"
                )
            }
            Self::LimitedByErrors { limit, failures, calls } => {
                write!(
                    f,
                    "limited to {limit} in flight; {failures} of the last {calls} calls failed"
                )
            }
            Self::LimitedByRelapse { limit } => {
                write!(
                    f,
                    "limited to {limit} in flight; the full load reopened the breaker at once"
                )
            }
            Self::LimitedByHangs { limit } => {
                write!(f, "limited to {limit} in flight; no call is coming back")
            }
            Self::LimitReached { limit } => write!(f, "refusing calls past {limit} in flight"),
            Self::LimitNoLongerReached { refused } => {
                write!(f, "under its limit again, after refusing {refused}")
            }
            Self::LimitLifted => f.write_str("the limit on calls in flight is lifted"),
            Self::Forced => f.write_str("forced by hand"),
            Self::ForceEnded => f.write_str("the force ran out"),
            Self::Reset => f.write_str("reset by hand"),
            Self::ProbeNow => f.write_str("the wait was ended by hand"),
            Self::Reconfigured(change) => change.fmt(f),
            Self::SettingsSkipped => f.write_str(
                "its settings conflict with its own options; apply them again to see why",
            ),
            Self::KeysOverflowed { max_keys } => {
                write!(
                    f,
                    "over {max_keys} keys are in trouble, so some go unguarded; raise `max_keys`"
                )
            }
            Self::FleetOpen { votes, instances } => {
                write!(f, "{votes} of {instances} instances are open")
            }
            Self::FleetRecovered => f.write_str("a call in the fleet succeeded"),
            Self::FleetQuorumLost => f.write_str("too few instances are still open"),
            Self::FleetOrder => f.write_str("ordered for the whole fleet"),
            Self::FleetJoined => f.write_str("joined the fleet"),
            Self::FleetLost => f.write_str("lost the fleet, and deciding alone"),
            Self::FleetMessageSkipped => f.write_str("skipped a malformed or newer fleet message"),
        }
    }
}
