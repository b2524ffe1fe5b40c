//! Async bodies under a [`Call`].
//!
//! These are structs, since an `async fn` would store the body twice: once as its argument and
//! once while awaiting it.

use super::{Call, Rejected};
use crate::breaker::{Breaker, Holder};
use crate::machine::{Ending, Outcome};
use pin_project_lite::pin_project;
use std::pin::Pin;
use std::task::{Context, Poll};

/// The body of an admitted call.
#[derive(Debug)]
pub struct Watched<'a, B: Holder, F> {
    body: Pin<&'a mut F>,
    call: &'a mut Call<B>,
}

impl<B: Holder> Call<B> {
    /// Polls `body` as this call.
    #[inline(always)]
    pub fn watch<'a, F: Future>(&'a mut self, body: Pin<&'a mut F>) -> Watched<'a, B, F> {
        Watched { body, call: self }
    }
}

impl<B: Holder, F: Future> Future for Watched<'_, B, F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { body, call } = self.get_mut();
        // `Pin`'s own `poll` would keep the body from being inlined.
        call.poll(|| F::poll(body.as_mut(), cx))
    }
}

pin_project! {
    pub(crate) struct CallAsync<'a, F, J> {
        #[pin]
        body: F,
        classify: J,
        breaker: &'a Breaker,
        // This is `Some` between polls, once the call has been admitted.
        call: Option<Call<&'a Breaker>>,
    }
}

impl<'a, F, J> CallAsync<'a, F, J> {
    #[inline]
    pub(crate) fn new(breaker: &'a Breaker, body: F, classify: J) -> Self {
        Self { body, classify, breaker, call: None }
    }
}

impl<T, E: From<Rejected>, F: Future<Output = Result<T, E>>, J: FnMut(&F::Output) -> Outcome> Future
    for CallAsync<'_, F, J>
{
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        // The call is moved out, so that a panic counts at once and not when the future is dropped.
        let mut call = match this.call.take() {
            Some(call) => call,
            None => Call::admit(*this.breaker)?,
        };
        let poll = call.poll(|| this.body.poll(cx));
        match &poll {
            Poll::Ready(result) => call.finish(Ending::Finished((this.classify)(result))),
            Poll::Pending => *this.call = Some(call),
        }
        poll
    }
}
