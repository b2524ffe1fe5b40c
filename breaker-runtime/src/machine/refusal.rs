//! What the machine says to a call that it does not admit.

use super::{Moment, State};
use crate::config::Nanos;

/// Why a call was [`Rejected`](crate::Rejected).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RejectedReason {
    /// The breaker's [state](crate::Rejected::state) did not allow the call.
    State,
    /// As many calls were in flight as `max_in_flight` allows.
    MaxInFlight,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Refusal {
    pub(crate) state: State,
    /// The wait, and the flag `BY_LIMIT`. With a third field, a refusal took 12 ns in place of 7.
    wait_and_reason: u64,
}

impl Refusal {
    const BY_LIMIT: u64 = 1 << 63;

    #[inline(always)]
    pub(super) fn by_state(state: State, wait: Nanos) -> Self {
        Self { state, wait_and_reason: wait.min(Self::BY_LIMIT - 1) }
    }

    pub(super) fn by_limit(state: State, wait: Nanos) -> Self {
        Self { state, wait_and_reason: wait | Self::BY_LIMIT }
    }

    pub(crate) fn wait(self) -> Nanos {
        self.wait_and_reason & !Self::BY_LIMIT
    }

    pub(crate) fn reason(self) -> RejectedReason {
        match self.wait_and_reason & Self::BY_LIMIT {
            0 => RejectedReason::State,
            _ => RejectedReason::MaxInFlight,
        }
    }
}

/// A time during which the breaker's state admits no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Refusing {
    pub(crate) state: State,
    /// It is [`Moment::NEVER`] under a standing force.
    pub(crate) until: Moment,
    /// Callers are told to come back at this time, but never to wait longer than `longest_wait`.
    pub(crate) retry_at: Moment,
    pub(crate) longest_wait: Nanos,
}

impl Refusing {
    #[inline(always)]
    pub(crate) fn refusal(self, now: Moment) -> Refusal {
        Refusal::by_state(self.state, self.retry_at.since(now).min(self.longest_wait))
    }
}
