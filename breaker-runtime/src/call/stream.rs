//! Calls whose verdict comes after they have returned: streams, and acknowledgements.

use super::ongoing::{Idle, Ongoing, Polled};
use super::{Call, TimedOut};
use crate::breaker::Handle;
use crate::machine::{Ending, Outcome};
use futures_core::Stream;
use pin_project_lite::pin_project;
use std::task::{Context, Poll};
use std::{pin::Pin, sync::Arc};

/// Says which of a stream's errors are failures.
pub trait FailureIf<E> {
    /// Whether this one is.
    fn is_failure(&mut self, error: &E) -> bool;

    /// What to keep of a failure's text.
    fn text(&self, _error: &E) -> Option<Arc<str>> {
        None
    }
}

/// Every error is a failure.
#[derive(Debug)]
pub struct Always;

impl<E> FailureIf<E> for Always {
    fn is_failure(&mut self, _: &E) -> bool {
        true
    }
}

impl<E, F: FnMut(&E) -> bool> FailureIf<E> for F {
    fn is_failure(&mut self, error: &E) -> bool {
        self(error)
    }
}

/// Makes the last item of a stream that has timed out. `()` is for one that cannot.
pub trait IdleError<E> {
    /// It is called once.
    fn error(&mut self, timed_out: TimedOut) -> E;
}

impl<E> IdleError<E> for () {
    fn error(&mut self, _: TimedOut) -> E {
        unreachable!("it has no `idle_timeout`")
    }
}

impl<E, F: FnOnce(TimedOut) -> E> IdleError<E> for Option<F> {
    fn error(&mut self, timed_out: TimedOut) -> E {
        self.take().expect("a stream times out only once")(timed_out)
    }
}

pin_project! {
    /// A stream or future of `Result`s under an [`Ongoing`] call.
    #[derive(Debug)]
    pub struct Judged<S, J = Always, I = (), C = ()> {
        #[pin]
        inner: S,
        ongoing: Ongoing<I>,
        failure_if: J,
        idle_error: C,
    }
}

impl<S, J, I: Idle, C> Judged<S, J, I, C> {
    pub(crate) fn alone(
        inner: S,
        call: Call<Handle>,
        failure_if: J,
        (idle, idle_error): (I, C),
    ) -> Self {
        Self { inner, ongoing: Ongoing::unanswered(call, idle), failure_if, idle_error }
    }

    /// Watches what is inside an `Ok`. For an `Err`, the call ends as `if_err` says.
    pub(crate) fn inside<E>(
        result: Result<S, E>,
        call: Option<Call<Handle>>,
        if_err: Outcome,
        failure_if: J,
        (idle, idle_error): (I, C),
    ) -> Result<Self, E> {
        match (result, call) {
            (Ok(inner), call) => Ok(Self {
                inner,
                ongoing: call.map_or_else(Ongoing::unwatched, |call| Ongoing::answered(call, idle)),
                failure_if,
                idle_error,
            }),
            (Err(error), call) => {
                call.into_iter().for_each(|mut call| call.finish(Ending::Finished(if_err)));
                Err(error)
            }
        }
    }
}

impl<T, E, S, J, I, C> Stream for Judged<S, J, I, C>
where
    S: Stream<Item = Result<T, E>>,
    J: FailureIf<E>,
    I: Idle,
    C: IdleError<E>,
{
    type Item = S::Item;

    #[inline(always)]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
        let this = self.project();
        // Each arm builds its own item, so that a good one need not pass through memory.
        Poll::Ready(match this.ongoing.poll(cx, |cx| this.inner.poll_next(cx)) {
            Polled::Ready(Some(Ok(value))) => {
                this.ongoing.good_item();
                Some(Ok(value))
            }
            Polled::Ready(Some(Err(error))) => {
                this.ongoing.end_with(&error, this.failure_if);
                Some(Err(error))
            }
            Polled::Ready(None) | Polled::Over => {
                this.ongoing.finish(Ending::SUCCESS);
                None
            }
            Polled::TimedOut(timed_out) => Some(Err(this.idle_error.error(timed_out))),
            Polled::Pending => return Poll::Pending,
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.inner.size_hint();
        if I::IS_GIVEN { (0, most.and_then(|most| most.checked_add(1))) } else { (least, most) }
    }
}

impl<T, E, F: Future<Output = Result<T, E>>> Future for Judged<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let Polled::Ready(result) = this.ongoing.poll(cx, |cx| this.inner.poll(cx)) else {
            return Poll::Pending;
        };
        this.ongoing.finish(Ending::Finished(Outcome::of(&result)));
        Poll::Ready(result)
    }
}
