//! Permission to make one call, for code that cannot be wrapped in a function or a future.

use super::{Always, Call, Judged};
use crate::breaker::{Breaker, Handle};
use crate::machine::{Ending, Outcome};
use futures_core::Stream;

/// Permission to make one call, from [`Breaker::acquire`].
///
/// Dropping it is a cancellation, which says nothing about the dependency unless the call had
/// already run past `slow_call`.
#[derive(Debug)]
#[must_use = "dropping a permit cancels its call; `record` the outcome"]
pub struct Permit<'a>(pub(crate) Call<&'a Breaker>);

impl Permit<'_> {
    /// Says how the call ended.
    #[inline]
    pub fn record(mut self, outcome: Outcome) {
        self.0.finish(Ending::Finished(outcome));
    }
}

/// A [`Permit`] that keeps its breaker alive, from [`Breaker::acquire_owned`].
#[derive(Debug)]
#[must_use = "dropping a permit cancels its call; `record` the outcome"]
pub struct OwnedPermit(pub(crate) Call<Handle>);

impl OwnedPermit {
    /// Says how the call ended.
    #[inline]
    pub fn record(mut self, outcome: Outcome) {
        self.0.finish(Ending::Finished(outcome));
    }

    /// Judges a call that opened a stream, by the attribute's rules for streams. Use it where the
    /// stream has a concrete type, such as `tonic::Streaming`.
    ///
    /// An `Err`, or the stream's first error, is a failure. The stream's end is a success.
    ///
    /// # Errors
    ///
    /// The error in `opened`.
    pub fn watch_stream<S, T, E, Outer>(
        self,
        opened: Result<S, Outer>,
    ) -> Result<impl Stream<Item = S::Item>, Outer>
    where
        S: Stream<Item = Result<T, E>>,
    {
        Judged::inside(opened, Some(self.0), Outcome::Failure, Always, ((), ()))
    }

    /// [`watch_stream`](Self::watch_stream) for a future inside the `Ok`, such as the
    /// acknowledgement of a message that was sent.
    ///
    /// # Errors
    ///
    /// The error in `sent`.
    pub fn watch_future<F, T, E, Outer>(
        self,
        sent: Result<F, Outer>,
    ) -> Result<impl Future<Output = F::Output>, Outer>
    where
        F: IntoFuture<Output = Result<T, E>>,
    {
        Judged::inside(sent.map(F::into_future), Some(self.0), Outcome::Failure, Always, ((), ()))
    }
}
