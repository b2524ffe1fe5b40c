//! What a layer counts as a failure, and how it answers a refusal.

use crate::{Outcome, Rejected, TimedOut};

/// The `classify` and `fallback` of a layer. It is cloned for each request. Give one of your own to
/// [`BreakerLayer::policy`](super::BreakerLayer::policy).
///
/// A closure `|result: &Result<T, E>| -> Outcome` is a policy that refuses as [`AnyError`] does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Policy` for a service that answers `Result<{T}, {E}>`",
    note = "`AnyError` and closures need an error type with `From<Rejected>`, and a closure needs its argument's type written out",
    note = "over hyper's or reqwest's client, use `HttpClient`"
)]
pub trait Policy<T, E>: Clone {
    /// Judges what the inner service answered.
    fn classify(&self, result: &Result<T, E>) -> Outcome;

    /// Answers a request that the inner service never saw.
    fn refuse(&self, rejected: Rejected) -> Result<T, E>;
}

/// A policy for a layer that has a `timeout`.
pub trait TimeoutPolicy<T, E>: Policy<T, E> {
    /// Answers a request that was dropped part-way, and may have taken effect.
    fn time_out(&self, timed_out: TimedOut) -> Result<T, E>;
}

/// Every `Err` fails, and a refusal is `Err(E::from(Rejected))`, which `tower::BoxError` has.
#[derive(Clone, Copy, Debug)]
pub struct AnyError;

impl<T, E: From<Rejected>> Policy<T, E> for AnyError {
    #[inline]
    fn classify(&self, result: &Result<T, E>) -> Outcome {
        Outcome::of(result)
    }

    #[inline]
    fn refuse(&self, rejected: Rejected) -> Result<T, E> {
        Err(rejected.into())
    }
}

impl<T, E: From<Rejected> + From<TimedOut>> TimeoutPolicy<T, E> for AnyError {
    fn time_out(&self, timed_out: TimedOut) -> Result<T, E> {
        Err(timed_out.into())
    }
}

#[diagnostic::do_not_recommend]
impl<T, E: From<Rejected>, F: Fn(&Result<T, E>) -> Outcome + Clone> Policy<T, E> for F {
    fn classify(&self, result: &Result<T, E>) -> Outcome {
        self(result)
    }

    fn refuse(&self, rejected: Rejected) -> Result<T, E> {
        AnyError.refuse(rejected)
    }
}

#[diagnostic::do_not_recommend]
impl<T, E, F> TimeoutPolicy<T, E> for F
where
    E: From<Rejected> + From<TimedOut>,
    F: Fn(&Result<T, E>) -> Outcome + Clone,
{
    fn time_out(&self, timed_out: TimedOut) -> Result<T, E> {
        AnyError.time_out(timed_out)
    }
}
