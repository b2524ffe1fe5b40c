//! Calls whose verdict comes after they have returned: streams, and acknowledgements.

use super::Call;
use crate::breaker::{Handle, Holder};
use crate::machine::{Ending, Outcome, ProbeKind};
use futures_core::Stream;
use pin_project_lite::pin_project;
use std::task::{Context, Poll, ready};
use std::{pin::Pin, sync::Arc};

/// A call that goes on through a series of items. Its first error is a failure, and its end is a
/// success. So is a reader who leaves, once the dependency has answered.
#[derive(Debug)]
pub(crate) struct Ongoing<B: Holder = Handle> {
    /// It is `None` once the call has its verdict.
    call: Option<Call<B>>,
    has_answered: bool,
}

impl<B: Holder> Ongoing<B> {
    /// For a call that has yet to hear from the dependency.
    pub(crate) fn unanswered(mut call: Call<B>) -> Self {
        call.defer();
        call.set_probe_kind(ProbeKind::Stream);
        Self { call: Some(call), has_answered: false }
    }

    /// For a call that has returned `Ok`, if there is one to watch.
    pub(crate) fn answered(call: Option<Call<B>>) -> Self {
        let mut ongoing = Self { call, has_answered: false };
        ongoing.note_answer();
        ongoing
    }

    fn note_answer(&mut self) {
        self.has_answered = true;
        self.call.iter_mut().for_each(Call::detach);
    }

    #[inline(always)]
    pub(crate) fn poll<R>(&mut self, poll: impl FnOnce() -> Poll<R>) -> Poll<R> {
        let Some(call) = &mut self.call else { return poll() };
        call.start();
        let poll = call.prepare(poll);
        if poll.is_pending() && !self.has_answered {
            call.note_waiting();
        }
        poll
    }

    #[inline(always)]
    pub(crate) fn good_item(&mut self) {
        if !self.has_answered || self.call.as_ref().is_some_and(Call::is_probe) {
            self.first_good_item();
        }
    }

    /// A probe passes at its first good item, since a stream may never end.
    fn first_good_item(&mut self) {
        match &mut self.call {
            Some(probe) if probe.is_probe() => probe.pass(),
            _ => self.note_answer(),
        }
        self.has_answered = true;
    }

    pub(crate) fn finish(&mut self, ending: Ending) {
        if let Some(mut call) = self.call.take() {
            call.finish(ending);
        }
    }

    /// The user's code runs as part of the call, so that its panic counts.
    fn end_with<E>(&mut self, error: &E, judge: &mut impl FailureIf<E>) {
        let Some(mut call) = self.call.take() else { return };
        let (ending, text) = call.run(|| match judge.is_failure(error) {
            true => (Ending::Finished(Outcome::Failure), judge.text(error)),
            false => (Ending::BusinessError, None),
        });
        call.finish_with(ending, text);
    }
}

impl<B: Holder> Drop for Ongoing<B> {
    fn drop(&mut self) {
        if self.has_answered && self.call.as_ref().is_some_and(|call| !call.has_panicked()) {
            self.finish(Ending::Left);
        }
    }
}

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

pin_project! {
    /// A stream or future of `Result`s under an [`Ongoing`] call.
    #[derive(Debug)]
    pub struct Judged<S, J = Always, B = Handle> where B: Holder {
        #[pin]
        inner: S,
        ongoing: Ongoing<B>,
        failure_if: J,
    }
}

impl<S, J, B: Holder> Judged<S, J, B> {
    pub(crate) fn new(inner: S, ongoing: Ongoing<B>, failure_if: J) -> Self {
        Self { inner, ongoing, failure_if }
    }

    /// Watches what is inside an `Ok`. For an `Err`, the call ends as `if_err` says.
    pub(crate) fn inside<E>(
        result: Result<S, E>,
        call: Option<Call<B>>,
        if_err: Outcome,
        failure_if: J,
    ) -> Result<Self, E> {
        match (result, call) {
            (Ok(inner), call) => Ok(Self::new(inner, Ongoing::answered(call), failure_if)),
            (Err(error), call) => {
                call.into_iter().for_each(|mut call| call.finish(Ending::Finished(if_err)));
                Err(error)
            }
        }
    }
}

impl<T, E, S, J, B> Stream for Judged<S, J, B>
where
    S: Stream<Item = Result<T, E>>,
    J: FailureIf<E>,
    B: Holder,
{
    type Item = S::Item;

    #[inline(always)]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
        let this = self.project();
        // Each arm builds its own item, so that a good one need not pass through memory.
        Poll::Ready(match ready!(this.ongoing.poll(|| this.inner.poll_next(cx))) {
            Some(Ok(value)) => {
                this.ongoing.good_item();
                Some(Ok(value))
            }
            Some(Err(error)) => {
                this.ongoing.end_with(&error, this.failure_if);
                Some(Err(error))
            }
            None => {
                this.ongoing.finish(Ending::Finished(Outcome::Success));
                None
            }
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

impl<T, E, F: Future<Output = Result<T, E>>, B: Holder> Future for Judged<F, Always, B> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let result = ready!(this.ongoing.poll(|| this.inner.poll(cx)));
        this.ongoing.finish(Ending::Finished(Outcome::of(&result)));
        Poll::Ready(result)
    }
}
