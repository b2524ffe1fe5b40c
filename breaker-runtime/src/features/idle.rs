//! The `idle_timeout` option.

use crate::breaker::{Breaker, Name};
use crate::call::{Always, Idle, Judged, OwnedPermit, TimedOut};
use crate::machine::Outcome;
use crate::macro_support::{FromTimedOut, Returned, timed_out};
use futures_core::Stream;
use std::task::{Context, Poll, ready};
use std::{pin::Pin, time::Duration};
use tokio::time::{Instant, Sleep, sleep};

/// Times each silence of one stream.
#[derive(Debug)]
pub struct IdleTimer {
    name: Name,
    after: Duration,
    /// It is made when the stream first has to wait. Boxed, it leaves the stream as `Unpin` as it was.
    timer: Option<Pin<Box<Sleep>>>,
}

impl IdleTimer {
    /// It runs out at a silence of this length.
    pub fn new(breaker: &Breaker, after: Duration) -> Self {
        Self { name: breaker.shareable_name().clone(), after, timer: None }
    }
}

impl Idle for IdleTimer {
    const IS_GIVEN: bool = true;

    fn poll_silence(&mut self, is_new: bool, cx: &mut Context<'_>) -> Poll<TimedOut> {
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(self.after)));
        if let Some(deadline) = is_new.then(|| Instant::now().checked_add(self.after)).flatten() {
            timer.as_mut().reset(deadline);
        }
        ready!(timer.as_mut().poll(cx));
        Poll::Ready(TimedOut { name: self.name.clone(), after: self.after })
    }
}

impl OwnedPermit {
    /// [`watch_stream`](Self::watch_stream) with an `idle_timeout`. If an item takes longer than that once it
    /// is asked for, the stream gives [`TimedOut`] as its last item, and counts a failure.
    ///
    /// # Errors
    ///
    /// The error in `opened`.
    pub fn watch_timed_stream<S, T, E: From<TimedOut>, Outer>(
        self,
        opened: Result<S, Outer>,
        idle_timeout: Duration,
    ) -> Result<impl Stream<Item = S::Item>, Outer>
    where
        S: Stream<Item = Result<T, E>>,
    {
        let idle = (IdleTimer::new(self.0.breaker(), idle_timeout), Some(E::from));
        Judged::inside(opened, Some(self.0), Outcome::Failure, Always, idle)
    }
}

// The compiler picks this method where the items have the outer error's type, and the trait's where not.
impl<T, E, S: Stream<Item = Result<T, E>>> Returned<Result<S, E>> {
    /// Makes the last item with `map_err`.
    pub fn idle_error<F: FnOnce(TimedOut) -> E>(self, map_err: F) -> F {
        map_err
    }
}

/// Makes the last item with `From`, since `map_err` gives another type.
pub trait OtherItems<Item, Outer>: Sized {
    /// See the trait.
    fn idle_error(self, _map_err: impl FnOnce(TimedOut) -> Outer) -> fn(TimedOut) -> Item
    where
        Item: FromTimedOut<TimedOut>,
    {
        timed_out
    }
}

impl<T, E, Outer, S: Stream<Item = Result<T, E>>> OtherItems<E, Outer>
    for Returned<Result<S, Outer>>
{
}
