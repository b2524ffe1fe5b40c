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
