//! How a call ends.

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
    /// A failure where the dependency said when to come back. If it has a part in opening the
    /// breaker, no probe goes before then, up to `max_open_for` or else five minutes.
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
    /// Its reader left after the dependency had answered, which is a success.
    Left,
    /// Its reader left during a silence that was far too long.
    Stalled,
    /// It was dropped in a way that says nothing: before its first poll, or by a server's client.
    Withdrawn,
    /// It was admitted, and then refused after all, since the service behind the breaker was not ready.
    Unready,
}

impl Ending {
    pub(crate) const SUCCESS: Self = Self::Finished(Outcome::Success);

    /// Whether the dependency answered.
    #[inline(always)]
    pub(crate) fn is_success(self) -> bool {
        matches!(self, Self::Finished(Outcome::Success) | Self::BusinessError | Self::Left)
    }

    /// Whether it returned a value that is a failure.
    #[inline]
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Finished(Outcome::Failure | Outcome::RetryAfter(_)))
    }
}
