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

impl Outcome {
    /// The default verdict on a `Result`: every `Err` is a failure.
    #[inline(always)]
    pub(crate) fn of<T, E>(result: &Result<T, E>) -> Self {
        if result.is_ok() { Self::Success } else { Self::Failure }
    }
}

/// How an admitted call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It has this verdict.
    Finished(Outcome),
    /// It returned an error that `failure_if` passes over. That is a success, since the dependency
    /// answered, but one that is never slow and says nothing of the usual latency.
    BusinessError,
    /// It ran past its `timeout`.
    TimedOut,
    /// Its body or its classifier panicked.
    Panicked,
    /// Its caller gave up.
    Dropped,
    /// It was dropped in a way that says nothing: before its first poll, or by a server's client.
    Withdrawn,
}

impl Ending {
    /// Whether it returned a value that is a failure.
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
    /// Made by one method of a guarded `impl` block within another. The machine never hears of it.
    Inner = 6,
}

/// The period in which a call was admitted, above two flags and three bits of [`Role`]. It is one
/// word so that the fast path can check all of that with one comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(pub(crate) u64);

impl Stamp {
    pub(crate) const LOW_BITS: u32 = 5;
    const ROLE: u64 = 0b00111;
    const HOLDS_SLOT: u64 = 0b01000;
    /// There is more to do at the end of the call than to count it.
    const TRACKED: u64 = 0b10000;

    #[inline]
    pub(crate) fn new(period: u64, role: Role) -> Self {
        Self((period << Self::LOW_BITS) + role as u64)
    }

    pub(crate) fn period(self) -> u64 {
        self.0 >> Self::LOW_BITS
    }

    #[inline]
    pub(crate) fn is(self, role: Role) -> bool {
        self.0 & Self::ROLE == role as u64
    }

    #[inline]
    pub(crate) fn holds_slot(self) -> bool {
        self.0 & Self::HOLDS_SLOT != 0
    }

    /// Whether the calls that its body makes through the same breaker ride on its admission.
    #[inline]
    pub(crate) fn covers_inner_calls(self) -> bool {
        self.holds_slot() || !self.is(Role::Ordinary)
    }

    /// The stamp of the same period with this role, and no flags.
    #[inline]
    pub(crate) fn in_role(self, role: Role) -> Self {
        Self(self.0 >> Self::LOW_BITS << Self::LOW_BITS | role as u64)
    }

    #[inline]
    pub(crate) fn without_flags(self) -> Self {
        Self(self.0 & !(Self::HOLDS_SLOT | Self::TRACKED))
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
    pub(crate) fn untimed(stamp: Stamp) -> Self {
        Self { stamp, started: Moment::NEVER, waiting_since: Moment::NEVER }
    }

    /// It is marked as waiting already, so that nothing ever counts it as in flight.
    pub(crate) fn inner() -> Self {
        let stamp = Stamp(Role::Inner as u64 | Stamp::TRACKED);
        Self { waiting_since: Moment(0), ..Self::untimed(stamp) }
    }

    #[inline]
    pub(crate) fn timed(stamp: Stamp, started: Moment) -> Self {
        Self { started, ..Self::untimed(Stamp(stamp.0 | Stamp::TRACKED)) }
    }

    #[inline]
    pub(crate) fn begin_waiting(&mut self, now: Moment) {
        self.stamp.0 |= Stamp::TRACKED;
        self.waiting_since = now;
    }

    #[inline]
    pub(crate) fn with_slot(self, holds_slot: bool) -> Self {
        let flags = if holds_slot { Stamp::HOLDS_SLOT | Stamp::TRACKED } else { 0 };
        Self { stamp: Stamp(self.stamp.0 | flags), ..self }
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
    /// What is left of the wait, which only an open breaker has, or else `BY_LIMIT`.
    pub(crate) wait: Nanos,
}

impl Refusal {
    /// With the reason in a field of its own, a refusal took 12 ns in place of 7.
    const BY_LIMIT: Nanos = Nanos::MAX;

    #[inline(always)]
    pub(crate) fn by_state(state: State, wait: Nanos) -> Self {
        Self { state, wait }
    }

    #[inline]
    pub(crate) fn by_limit(state: State) -> Self {
        Self { state, wait: Self::BY_LIMIT }
    }

    pub(crate) fn reason(self) -> RejectedReason {
        match self.wait {
            Self::BY_LIMIT => RejectedReason::MaxInFlight,
            _ => RejectedReason::State,
        }
    }
}

/// Why a call was [`Rejected`](crate::Rejected).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RejectedReason {
    /// The breaker's [state](crate::Rejected::state) did not allow the call.
    State,
    /// As many calls were in flight as `max_in_flight` allows.
    MaxInFlight,
}

/// Whether a call is made by the body of another call through the same breaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Within {
    Nothing,
    /// The outer call is an ordinary one. If it holds a slot, that serves this one too.
    Call,
    /// The outer call is a probe or a ramp-up call, which would fail if this one were refused.
    Trial,
}
