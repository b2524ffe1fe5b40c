//! Running a fallback.

use crate::breaker::Holder;
use crate::call::{BreakerError, Call, Cause};
use crate::machine::Ending;
use std::future::Pending;

/// What the fallback of an async function may return. `Later` is what is left to await.
#[diagnostic::on_unimplemented(
    message = "`fallback` must return `{R}`, as the function does, but it returns `{Self}`",
    label = "returns the wrong type"
)]
pub trait Answer<R, Later> {
    /// `Ok` with the value, or `Err` with its future. A ready value is not wrapped in a future,
    /// because holding a non-`Send` `R` across an `await` would make the function's future
    /// non-`Send`.
    fn now_or_later(self) -> Result<R, Later>;
}

#[diagnostic::do_not_recommend]
impl<R> Answer<R, Pending<R>> for R {
    #[inline(always)]
    fn now_or_later(self) -> Result<R, Pending<R>> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<R, F: Future<Output = R>> Answer<R, F> for F {
    #[inline(always)]
    fn now_or_later(self) -> Result<R, F> {
        Err(self)
    }
}

/// Under `fallback_on = "failure"`, counts the fallback if it is to answer a call that ended so.
#[inline(always)]
pub fn count_if_failed<B: Holder>(call: &Call<B>, ending: Ending) {
    if ending.is_failure() {
        call.count_fallback();
    }
}

/// Under `fallback_on = "failure"`, gives `Err` if the fallback is to answer.
#[inline(always)]
pub fn unless_failed<R>(ending: Ending, value: R) -> Result<R, Cause<R>> {
    if ending.is_failure() { Err(Cause::Failed(value)) } else { Ok(value) }
}

/// Calls `map_err`. Going through here gives a closure its parameter's type.
#[inline(always)]
pub fn map_err<E>(why: BreakerError, map_err: impl FnOnce(BreakerError) -> E) -> E {
    map_err(why)
}
