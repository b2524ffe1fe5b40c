//! What the machine hands out when a call arrives, and takes back when it ends.

use super::{Moment, State};
use crate::config::Nanos;
use std::time::Duration;

/// How a call ended, as far as the dependency's health is concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The dependency answered.
    Success,
    /// A technical failure.
    Failure,
    /// Says nothing about its health, as when the request never left this process.
    Ignored,
    /// A failure where the dependency said when to come back. If it opens the breaker, the wait is
    /// at least this long, up to five minutes or `max_open_for`, whichever is more.
    RetryAfter(Duration),
}

/// How an admitted call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It has this verdict.
    Finished(Outcome),
    /// It returned an error that `failure_if` passes over. That is a success, since the dependency
    /// answered, but one that is never slow and says nothing of the usual latency.
    BusinessError,
    /// Its caller gave up.
    Dropped,
}

impl Ending {
    /// The default verdict on a `Result`: every `Err` is a failure.
    #[inline(always)]
    pub(crate) fn of<T, E>(result: &Result<T, E>) -> Self {
        Self::Finished(if result.is_ok() { Outcome::Success } else { Outcome::Failure })
    }

    #[inline]
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Finished(Outcome::Failure | Outcome::RetryAfter(_)))
    }
}

/// The part that an admitted call plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Admitted while closed.
    Ordinary = 1,
    /// Admitted while ramping up.
    Ramp = 2,
    /// Admitted while half-open.
    Probe = 3,
    /// Made by the body of a probe or a ramp-up call of the same breaker.
    Nested = 4,
    /// Would have been refused, but for `shadow`.
    Shadow = 5,
}

/// The period in which a call was admitted, and its [`Role`] in the low three bits. It is one word
/// so that the fast path can check both with one comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(pub(crate) u64);

impl Stamp {
    pub(crate) const ROLE_BITS: u32 = 3;
    pub(crate) const ROLE_MASK: u64 = 0b111;

    pub(crate) fn new(period: u64, role: Role) -> Self {
        Self((period << Self::ROLE_BITS) + role as u64)
    }

    pub(crate) fn period(self) -> u64 {
        self.0 >> Self::ROLE_BITS
    }

    #[inline]
    pub(crate) fn is(self, role: Role) -> bool {
        self.0 & Self::ROLE_MASK == role as u64
    }
}

/// What an admitted call carries until it ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    pub(crate) stamp: Stamp,
    /// [`Moment::NEVER`] where the fast path had no need to read the clock.
    pub(crate) started: Moment,
    /// When the call first returned `Pending`, or [`Moment::NEVER`].
    pub(crate) waiting_since: Moment,
}

impl Ticket {
    #[inline(always)]
    pub(crate) fn new(stamp: Stamp, started: Moment) -> Self {
        Self { stamp, started, waiting_since: Moment::NEVER }
    }

    /// The earliest time that is known of the call. From then on it counts as in flight.
    #[inline(always)]
    pub(crate) fn timed_from(self) -> Option<Moment> {
        Some(self.started.min(self.waiting_since)).filter(|&it| it != Moment::NEVER)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Refusal {
    pub(crate) state: State,
    /// What is left of the wait, which only an open breaker has.
    pub(crate) wait: Nanos,
}
