//! The states that users see.

use std::fmt;

/// The state of a breaker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum State {
    /// Calls run, and technical failures are counted.
    #[default]
    Closed,
    /// Calls are refused until the wait is over.
    Open,
    /// A few probes decide; other calls are refused.
    HalfOpen,
    /// Closed again, and admitting a rising share of calls.
    RampingUp,
    /// Refuses every call until `reset`, or until the force runs out.
    ForcedOpen,
    /// Admits every call until `reset`, or until the force runs out.
    ForcedClosed,
}

impl State {
    /// Every state, with its word in JSON and in metrics.
    pub(crate) const WORDS: [(Self, &str); 6] = [
        (Self::Closed, "closed"),
        (Self::Open, "open"),
        (Self::HalfOpen, "half_open"),
        (Self::RampingUp, "ramping_up"),
        (Self::ForcedOpen, "forced_open"),
        (Self::ForcedClosed, "forced_closed"),
    ];
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Closed => "closed",
            Self::Open => "open",
            Self::HalfOpen => "half-open",
            Self::RampingUp => "ramping up",
            Self::ForcedOpen => "forced open",
            Self::ForcedClosed => "forced closed",
        })
    }
}
