//! The ways in which a guarded call can come back without its body's answer.

use crate::breaker::Name;
use crate::machine::{Refusal, RejectedReason, State};
use std::{error::Error, fmt, io, time::Duration};

/// The breaker refused the call. **The body never ran**, so it is safe to try again later.
#[derive(Clone, Debug)]
pub struct Rejected {
    pub(crate) name: Name,
    pub(crate) refusal: Refusal,
}

impl Rejected {
    /// The name of the breaker that refused.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Why it refused.
    pub fn reason(&self) -> RejectedReason {
        self.refusal.reason()
    }

    /// The state in which it refused.
    pub fn state(&self) -> State {
        self.refusal.state
    }

    /// How long to wait before calling again. It is `None` only under a force that has no end.
    ///
    /// While the breaker is open or forced, this is never shorter than what is left of that. Where
    /// probes or a limit are in the way, it is about as long as a call takes.
    pub fn retry_after(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.refusal.wait())).filter(|wait| !wait.is_zero())
    }
}

// Names are written with `{:?}`: one may hold a key, and a key must not forge a log line.
impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.reason() == RejectedReason::MaxInFlight {
            return write!(f, "circuit breaker {:?} has too many calls in flight", self.name);
        }
        write!(f, "circuit breaker {:?} is {}", self.name, self.state())?;
        if matches!(self.state(), State::Open | State::ForcedOpen) && self.refusal.wait() > 0 {
            let wait = Duration::from_millis(self.refusal.wait().div_ceil(1_000_000));
            write!(f, "; retry in {}", humantime::format_duration(wait))?;
        }
        Ok(())
    }
}

impl Error for Rejected {}

impl From<Rejected> for io::Error {
    fn from(rejected: Rejected) -> Self {
        Self::other(rejected)
    }
}

/// The call ran past its `timeout` and was dropped. **It may have taken effect.**
#[derive(Clone, Debug)]
pub struct TimedOut {
    pub(crate) name: Name,
    pub(crate) after: Duration,
}

impl TimedOut {
    /// The name of the breaker that guarded the call.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for TimedOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, after) = (&self.name, humantime::format_duration(self.after));
        write!(f, "a call through {name:?} timed out after {after} and may have taken effect")
    }
}

impl Error for TimedOut {}

impl From<TimedOut> for io::Error {
    fn from(timed_out: TimedOut) -> Self {
        Self::new(io::ErrorKind::TimedOut, timed_out)
    }
}

/// What `map_err` turns into the function's own error. For the attribute, an error type may also implement
/// `From` for this alone, in place of its two parts.
#[derive(Clone, Debug)]
pub enum BreakerError {
    /// The body never ran.
    Rejected(Rejected),
    /// The body was dropped part-way, and may have taken effect.
    TimedOut(TimedOut),
}

impl fmt::Display for BreakerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(rejected) => rejected.fmt(f),
            Self::TimedOut(timed_out) => timed_out.fmt(f),
        }
    }
}

impl Error for BreakerError {}

impl From<BreakerError> for io::Error {
    fn from(error: BreakerError) -> Self {
        match error {
            BreakerError::Rejected(rejected) => rejected.into(),
            BreakerError::TimedOut(timed_out) => timed_out.into(),
        }
    }
}

/// Why a fallback with `fallback_on = "failure"` runs. `R` is the function's return type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cause<R> {
    /// The body never ran.
    Rejected(Rejected),
    /// The body was dropped part-way, and may have taken effect.
    TimedOut(TimedOut),
    /// The body returned this, and it counts as a failure.
    Failed(R),
}

impl<R> Cause<R> {
    /// What the body returned, if it did. So `cause.into_result()?` is the function's result as it would have
    /// been without the fallback.
    ///
    /// # Errors
    ///
    /// The refusal or the timeout.
    #[inline]
    pub fn into_result(self) -> Result<R, BreakerError> {
        match self {
            Self::Failed(value) => Ok(value),
            Self::Rejected(rejected) => Err(BreakerError::Rejected(rejected)),
            Self::TimedOut(timed_out) => Err(BreakerError::TimedOut(timed_out)),
        }
    }
}
