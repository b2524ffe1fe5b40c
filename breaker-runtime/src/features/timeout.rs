//! The `timeout` option.

use crate::machine::Ending;
use crate::{Breaker, Outcome, TimedOut, call::Call};
use std::{ops::Deref, time::Duration};

/// Drops `body` after `nanos`.
#[inline]
pub fn limit<F: Future>(nanos: u64, body: F) -> tokio::time::Timeout<F> {
    tokio::time::timeout(Duration::from_nanos(nanos), body)
}

impl<B: Deref<Target = Breaker>> Call<B> {
    /// Gives the verdict on a body that was dropped after `nanos`.
    #[cold]
    pub fn time_out(&mut self, nanos: u64) -> TimedOut {
        let name = self.breaker().shareable_name().clone();
        self.finish(Ending::Finished(Outcome::Failure));
        TimedOut { name, after: Duration::from_nanos(nanos) }
    }
}

/// An error type that can say "it timed out".
#[diagnostic::on_unimplemented(
    message = "a timeout cannot be returned as `{Self}`",
    label = "this error type has no `From<TimedOut>`",
    note = "add `impl From<breaker_runtime::TimedOut> for {Self}`, or answer timeouts with `fallback_on = \"failure\"`"
)]
pub trait FromTimedOut {
    /// `From::from`.
    fn from_timed_out(timed_out: TimedOut) -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<TimedOut>> FromTimedOut for E {
    fn from_timed_out(timed_out: TimedOut) -> Self {
        timed_out.into()
    }
}

/// The error for a timeout where no fallback takes it.
pub fn timed_out<E: FromTimedOut>(timed_out: TimedOut) -> E {
    E::from_timed_out(timed_out)
}
