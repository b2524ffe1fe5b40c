//! From a refusal or a timeout to the function's own error.
//!
//! An error type may have `From` for `Rejected` and `TimedOut`, or for `BreakerError`, or for all three. Traits
//! cannot prefer one, but method lookup can: it tries an inherent method, then a trait's by value, and then a
//! trait's by reference. So `Route::to(..).pass(why)` gives what the error is to be made from.

use crate::call::{BreakerError, Rejected, TimedOut};
use std::marker::PhantomData;

/// The way from `Why` to the error in `R`.
#[derive(Debug)]
pub struct Route<R, Why>(PhantomData<fn(Why) -> R>);

impl<R, Why> Route<R, Why> {
    /// Names it. Where `R` has an `impl Trait` in it, `_result` is what tells its type.
    #[inline(always)]
    pub fn to(_why: &Why, _result: PhantomData<R>) -> Self {
        Self(PhantomData)
    }
}

impl<T, E: From<Why>, Why> Route<Result<T, E>, Why> {
    /// The error takes it as it is.
    #[inline(always)]
    pub fn pass(self, why: Why) -> Why {
        why
    }
}

/// The error takes it as a `BreakerError`.
pub trait Wrapped<Why> {
    /// Wraps it.
    fn pass(self, why: Why) -> BreakerError;
}

impl<T, E: From<BreakerError>> Wrapped<Rejected> for Route<Result<T, E>, Rejected> {
    #[inline(always)]
    fn pass(self, why: Rejected) -> BreakerError {
        BreakerError::Rejected(why)
    }
}

impl<T, E: From<BreakerError>> Wrapped<TimedOut> for Route<Result<T, E>, TimedOut> {
    fn pass(self, why: TimedOut) -> BreakerError {
        BreakerError::TimedOut(why)
    }
}

/// The error takes it in neither way, and [`refuse`] or [`timed_out`] is to say so.
pub trait Unconverted<Why> {
    /// Leaves it as it is.
    fn pass(&self, why: Why) -> Why {
        why
    }
}

impl<R, Why> Unconverted<Why> for Route<R, Why> {}

/// An error type that can say "the breaker refused".
#[diagnostic::on_unimplemented(
    message = "a refusal cannot be returned as `{Self}`",
    label = "this error type has no `From<Rejected>`",
    note = "build it with `map_err = |why| ...`, or answer refusals with `fallback = ...`",
    note = "for a type of your own, you can also implement `From<breaker_runtime::BreakerError>`"
)]
pub trait FromRejected<Why>: Sized {
    /// `From::from`.
    fn from_rejected(why: Why) -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<Why>, Why> FromRejected<Why> for E {
    #[inline(always)]
    fn from_rejected(why: Why) -> Self {
        why.into()
    }
}

/// The error for a refusal where there is no fallback.
#[inline(always)]
pub fn refuse<E: FromRejected<Why>, Why>(why: Why) -> E {
    E::from_rejected(why)
}

/// An error type that can say "it timed out".
#[diagnostic::on_unimplemented(
    message = "a timeout cannot be returned as `{Self}`",
    label = "this error type has no `From<TimedOut>`",
    note = "build it with `map_err = |why| ...`, or answer timeouts with `fallback_on = \"failure\"`",
    note = "for a type of your own, you can also implement `From<breaker_runtime::BreakerError>`"
)]
pub trait FromTimedOut<Why>: Sized {
    /// `From::from`.
    fn from_timed_out(why: Why) -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<Why>, Why> FromTimedOut<Why> for E {
    fn from_timed_out(why: Why) -> Self {
        why.into()
    }
}

/// The error for a timeout where no fallback takes it.
pub fn timed_out<E: FromTimedOut<Why>, Why>(why: Why) -> E {
    E::from_timed_out(why)
}
