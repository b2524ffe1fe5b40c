//! The ways to make a call without the attribute.

use super::future::CallAsync;
use super::{Call, Function, OwnedPermit, Permit, Rejected};
use crate::breaker::Breaker;
use crate::machine::{Ending, Outcome};

impl Breaker {
    /// Asks to make one call, whose outcome you then [record](Permit::record).
    ///
    /// # Errors
    ///
    /// [`Rejected`] if the call must not be made.
    #[inline]
    pub fn acquire(&self) -> Result<Permit<'_>, Rejected> {
        Call::admit(self).map(Permit)
    }

    /// [`acquire`](Self::acquire), for a permit that does not borrow the breaker.
    ///
    /// # Errors
    ///
    /// [`Rejected`] if the call must not be made.
    #[inline]
    pub fn acquire_owned(&self) -> Result<OwnedPermit, Rejected> {
        Call::admit(self.handle()).map(OwnedPermit)
    }

    /// [`acquire_owned`](Self::acquire_owned) for a call that is to be refused before others, as the
    /// attribute's `low_priority` says.
    ///
    /// # Errors
    ///
    /// [`Rejected`] if the call must not be made.
    pub fn acquire_low_priority(&self) -> Result<OwnedPermit, Rejected> {
        let function = Function { is_low_priority: true, ..Function::UNKNOWN };
        Call::admit_function(self.handle(), function).map(OwnedPermit)
    }

    /// Runs `body` if the breaker admits it. Every `Err`, and a panic, counts as a failure.
    ///
    /// # Errors
    ///
    /// The body's own error, or the refusal as an `E`.
    #[inline]
    pub fn call<T, E: From<Rejected>>(&self, body: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.call_with(Outcome::of, body)
    }

    /// [`call`](Self::call), where `classify` judges the result.
    ///
    /// # Errors
    ///
    /// The body's own error, or the refusal as an `E`.
    #[inline]
    pub fn call_with<T, E: From<Rejected>>(
        &self,
        classify: impl FnOnce(&Result<T, E>) -> Outcome,
        body: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let mut call = Call::admit(self)?;
        let result = call.run(body);
        call.finish(Ending::Finished(classify(&result)));
        result
    }

    /// [`call`](Self::call) for a future. It is admitted when first polled.
    #[inline]
    pub fn call_async<T, E: From<Rejected>>(
        &self,
        body: impl Future<Output = Result<T, E>>,
    ) -> impl Future<Output = Result<T, E>> {
        self.call_async_with(Outcome::of, body)
    }

    /// [`call_with`](Self::call_with) for a future. It is admitted when first polled.
    #[inline]
    pub fn call_async_with<T, E: From<Rejected>>(
        &self,
        classify: impl FnMut(&Result<T, E>) -> Outcome,
        body: impl Future<Output = Result<T, E>>,
    ) -> impl Future<Output = Result<T, E>> {
        CallAsync::new(self, body, classify)
    }
}
