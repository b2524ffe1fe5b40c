//! Following a response to its end.

use crate::call::{Call, Ongoing};
use crate::machine::{Ending, Outcome};
use crate::{Handle, http::classify_any, tower::parts::Caller};
use http::HeaderMap;
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

/// Judges a body that has ended, by its trailers if it has any.
pub(super) type AtEnd = fn(Option<&mut HeaderMap>) -> Outcome;

pin_project! {
    /// A response's body, judged as a stream is: an error is a failure, and a reader who leaves is
    /// a success. The default is the empty body of a refusal.
    #[derive(Debug)]
    pub struct ResponseBody<B> {
        #[pin]
        inner: Option<B>,
        ongoing: Ongoing,
        caller: Caller,
        at_end: AtEnd,
    }
}

impl<B> ResponseBody<B> {
    fn unfollowed(inner: Option<B>, at_end: AtEnd) -> Self {
        Self { inner, ongoing: Ongoing::answered(None), caller: Caller::Local, at_end }
    }

    pub(super) fn new(inner: B, at_end: AtEnd) -> Self {
        Self::unfollowed(Some(inner), at_end)
    }
}

impl<B: Body> ResponseBody<B> {
    pub(super) fn follow(&mut self, mut call: Call<Handle>, caller: Caller) {
        if self.inner.as_ref().is_none_or(B::is_end_stream) {
            call.finish(Ending::Finished((self.at_end)(None)));
        } else {
            (self.ongoing, self.caller) = (Ongoing::answered(Some(call)), caller);
        }
    }
}

impl<B> Default for ResponseBody<B> {
    fn default() -> Self {
        Self::unfollowed(None, |_| Outcome::Success)
    }
}

impl<B: Body<Error: 'static>> Body for ResponseBody<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        let this = self.project();
        let Some(mut inner) = this.inner.as_pin_mut() else { return Poll::Ready(None) };
        let mut frame = ready!(this.ongoing.poll(|| inner.as_mut().poll_frame(cx)));
        let outcome = match &mut frame {
            Some(Ok(data)) if data.is_data() && !inner.is_end_stream() => {
                this.ongoing.good_item();
                return Poll::Ready(frame);
            }
            Some(Ok(last)) => (this.at_end)(last.trailers_mut()),
            Some(Err(error)) => this.caller.unless_to_blame(classify_any(error)),
            None => (this.at_end)(None),
        };
        // A gRPC stream may wait for its client all the time, so that alone excuses no status.
        let outcome = if this.caller.has_broken_upload() { Outcome::Ignored } else { outcome };
        this.ongoing.finish(Ending::Finished(outcome));
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.inner.as_ref().is_none_or(B::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.as_ref().map_or(SizeHint::with_exact(0), B::size_hint)
    }
}
