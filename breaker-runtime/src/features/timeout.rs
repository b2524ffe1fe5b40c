//! The `timeout` option.

use crate::breaker::Holder;
use crate::call::{Call, TimedOut};
use crate::machine::Ending;
use std::time::Duration;
pub use tokio::time::timeout;

impl<B: Holder> Call<B> {
    /// The call's `timeout`, unless settings replace it.
    #[inline]
    pub fn timeout(&self, declared: Duration) -> Duration {
        self.breaker().timeout.replacement().map_or(declared, Duration::from_nanos)
    }

    /// Gives the verdict on a body that was dropped `after` this long.
    #[cold]
    pub fn time_out(&mut self, after: Duration) -> TimedOut {
        self.time_out_as(Ending::TimedOut, after)
    }

    pub(crate) fn time_out_as(&mut self, ending: Ending, after: Duration) -> TimedOut {
        let name = self.breaker().shareable_name().clone();
        self.finish(ending);
        TimedOut { name, after }
    }
}

/// An error type that can say "it timed out".
#[diagnostic::on_unimplemented(
    message = "a timeout cannot be returned as `{Self}`",
    label = "this error type has no `From<TimedOut>`",
    note = "build it with `map_err = |why| ...`, or answer timeouts with `fallback_on = \"failure\"`",
    note = "for a type of your own, you can also implement `From<breaker_runtime::TimedOut>`"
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
