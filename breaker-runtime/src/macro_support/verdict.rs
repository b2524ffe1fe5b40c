//! From a function's return value to an [`Outcome`].
//!
//! The traits exist for their error messages.

use crate::call::ErrorText;
use crate::machine::{Ending, Outcome};
use std::{marker::PhantomData, sync::Arc};

/// A `Result`, under any alias.
#[diagnostic::on_unimplemented(
    message = "`#[circuit_breaker]` needs a `Result`, but this function returns `{Self}`",
    label = "not a `Result`",
    note = "for another type, add `classify = ...` to judge it and `fallback = ...` to answer refusals",
    note = "beside `timeout`, another type also needs `fallback_on = \"failure\"`",
    note = "a future or stream must be returned as `impl Trait` or boxed; a concrete one cannot be wrapped"
)]
pub trait Fallible {
    /// The error type.
    type Error;

    /// The error, if this is an `Err`.
    fn error(&self) -> Option<&Self::Error>;

    /// Makes an `Err`.
    fn from_error(error: Self::Error) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T, E> Fallible for Result<T, E> {
    type Error = E;

    #[inline(always)]
    fn error(&self) -> Option<&E> {
        self.as_ref().err()
    }

    #[inline(always)]
    fn from_error(error: E) -> Self {
        Err(error)
    }
}

/// Makes an `Err` of the return type.
#[inline(always)]
pub fn failed<R: Fallible<Error = E>, E>(_result: PhantomData<R>, error: E) -> R {
    R::from_error(error)
}

/// The default verdict.
#[inline(always)]
pub fn any_error<R: Fallible<Error = E>, E>(value: &R) -> Ending {
    failure_if(value, |_| true)
}

/// The verdict of `failure_if`.
#[inline(always)]
pub fn failure_if<R: Fallible<Error = E>, E>(
    value: &R,
    is_technical: impl FnOnce(&E) -> bool,
) -> Ending {
    match value.error().map(is_technical) {
        None => Ending::Finished(Outcome::Success),
        Some(true) => Ending::Finished(Outcome::Failure),
        Some(false) => Ending::BusinessError,
    }
}

/// The verdict of `classify`. Going through here gives a closure its parameter's type.
#[inline(always)]
pub fn classify<R>(value: &R, classify: impl FnOnce(&R) -> Outcome) -> Ending {
    Ending::Finished(classify(value))
}

/// The text that `error_text` keeps of a call that ended so.
#[inline(always)]
pub fn text_of<R: Fallible<Error = E>, E: ErrorText>(
    value: &R,
    ending: Ending,
) -> Option<Arc<str>> {
    value.error().filter(|_| ending.is_failure()).map(E::error_text)
}

/// Tells futures from other values, which `classify` alone would accept alike.
///
/// `Returned::of(&value).kind()` picks the inherent method for a future, and falls back on
/// [`AnyValue`] for anything else.
#[derive(Debug)]
pub struct Returned<R>(PhantomData<R>);

impl<R> Returned<R> {
    /// Names the type that `pointer` points to.
    pub fn at(_pointer: *const R) -> Self {
        Self(PhantomData)
    }

    /// Names the type of `value`.
    #[inline(always)]
    pub fn of(_value: &R) -> Self {
        Self(PhantomData)
    }
}

// These return `R` itself, so that rustc finds no fault with them where that type does not resolve.

impl<R: Fallible> Returned<R> {
    /// Returns a type that is not [`LeftAlone`].
    pub fn fallibility(self) -> R {
        never()
    }
}

impl<R: Future> Returned<R> {
    /// Returns a type that is not [`Complete`].
    pub fn kind(self) -> R {
        never()
    }
}

/// See [`Returned`].
pub trait AnyValue: Sized {
    /// Returns `()`, which is [`Complete`].
    #[inline(always)]
    fn kind(self) {}

    /// Returns `()`, which is [`LeftAlone`].
    fn fallibility(self) {}
}

impl<R> AnyValue for Returned<R> {}

/// See [`Returned`].
#[diagnostic::on_unimplemented(
    message = "this function returns a future, so it would be judged before any work is done",
    label = "a future",
    note = "write `async fn`, or return `impl Future` or a boxed future; a concrete one cannot be wrapped"
)]
pub trait Complete {}

#[diagnostic::do_not_recommend]
impl Complete for () {}

/// Compiles for anything but a future.
#[inline(always)]
pub fn require_complete(_kind: impl Complete) {}

/// The return type of a method that a guarded `impl` block does not guard.
#[diagnostic::on_unimplemented(
    message = "this method returns a `Result` under another name, so the block cannot tell whether to guard it",
    label = "an alias of `Result`",
    note = "put `#[circuit_breaker]` on the method to guard it, or `#[circuit_breaker(skip)]` to leave it out"
)]
pub trait LeftAlone {}

#[diagnostic::do_not_recommend]
impl LeftAlone for () {}

/// Compiles for anything but a `Result`.
#[inline(always)]
pub fn require_left_alone(_fallibility: impl LeftAlone) {}

/// Gives an async block a return type. The block starts with `if false { return never::<R>() }`, so
/// that `?` and coercions in it know that type.
pub fn never<R>() -> R {
    unreachable!("only named for its type")
}
