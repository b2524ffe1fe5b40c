//! Permission to make one call, for code that cannot be wrapped in a function or a future.

use super::Call;
use crate::breaker::Breaker;
use crate::machine::{Ending, Outcome};
use std::sync::Arc;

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
pub struct OwnedPermit(pub(crate) Call<Arc<Breaker>>);

impl OwnedPermit {
    /// Says how the call ended.
    #[inline]
    pub fn record(mut self, outcome: Outcome) {
        self.0.finish(Ending::Finished(outcome));
    }
}
