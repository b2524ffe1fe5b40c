//! Following a response to its end.

use super::grpc_web::WebFrames;
use crate::call::{Call, Idle, Ongoing, Polled};
use crate::machine::{Ending, Outcome};
use crate::{Breaker, Handle, TimedOut, http::classify_any, tower::caller::Caller};
use http::HeaderMap;
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;
use std::pin::Pin;
use std::task::{Context, Poll};

/// Judges the trailers of a body, or their absence.
pub(super) type JudgeTrailers = fn(Option<&mut HeaderMap>) -> Outcome;

/// How the end of a body is judged.
#[derive(Debug)]
pub(super) enum End {
    Success,
    Trailers(JudgeTrailers),
    /// gRPC-Web has its trailers inside the body.
    Inside(Box<WebFrames>, JudgeTrailers),
}

impl End {
    fn judge(&self, trailers: Option<&mut HeaderMap>) -> Outcome {
        match self {
            Self::Success => Outcome::Success,
            Self::Trailers(judge) => judge(trailers),
            Self::Inside(frames, judge) => frames.judge(*judge),
        }
    }
}

/// A layer's `idle_timeout`, or `()` for none.
pub trait IdleSetting: Copy {
    /// What times one body's silences.
    type Timer: Idle + std::fmt::Debug;

    /// Makes that.
    fn timer(self, breaker: &Breaker) -> Self::Timer;
}

/// The error of a body under an [`IdleSetting`], where its own is `E`.
pub trait BodyError<E>: IdleSetting {
    /// That error.
    type Error;

    /// Makes it from the body's own, or from a timeout.
    fn convert(error: Result<E, TimedOut>) -> Self::Error;
}

impl IdleSetting for () {
    type Timer = ();

    fn timer(self, _: &Breaker) {}
}

impl<E> BodyError<E> for () {
    type Error = E;

    fn convert(error: Result<E, TimedOut>) -> E {
        error.expect("it has no `idle_timeout`")
    }
}

#[cfg(feature = "tokio")]
impl IdleSetting for std::time::Duration {
    type Timer = crate::features::idle::IdleTimer;

    fn timer(self, breaker: &Breaker) -> Self::Timer {
        Self::Timer::new(breaker, self)
    }
}

#[cfg(feature = "tokio")]
impl<E: Into<super::BoxError>> BodyError<E> for std::time::Duration {
    type Error = super::BoxError;

    fn convert(error: Result<E, TimedOut>) -> Self::Error {
        error.map_or_else(Into::into, Into::into)
    }
}

pin_project! {
    /// A response's body, judged as a stream is. The default is the empty body of a refusal.
    #[derive(Debug)]
    pub struct ResponseBody<B, I = ()> where I: IdleSetting {
        #[pin]
        inner: Option<B>,
        ongoing: Ongoing<I::Timer>,
        caller: Caller,
        end: End,
    }
}

impl<B, I: IdleSetting> ResponseBody<B, I> {
    fn unfollowed(inner: Option<B>, end: End) -> Self {
        Self { inner, ongoing: Ongoing::unwatched(), caller: Caller::Local, end }
    }

    pub(super) fn new(inner: B, end: End) -> Self {
        Self::unfollowed(Some(inner), end)
    }
}

impl<B: Body, I: IdleSetting> ResponseBody<B, I> {
    pub(super) fn follow(&mut self, mut call: Call<Handle>, caller: Caller, idle: I) {
        if self.inner.as_ref().is_none_or(B::is_end_stream) {
            call.finish(Ending::Finished(self.end.judge(None)));
        } else {
            let timer = idle.timer(call.breaker());
            (self.ongoing, self.caller) = (Ongoing::answered(call, timer), caller);
        }
    }
}

impl<B, I: IdleSetting> Default for ResponseBody<B, I> {
    fn default() -> Self {
        Self::unfollowed(None, End::Success)
    }
}

impl<B: Body<Error: 'static>, I: BodyError<B::Error>> Body for ResponseBody<B, I> {
    type Data = B::Data;
    type Error = I::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, I::Error>>> {
        let mut this = self.project();
        let Some(mut inner) = this.inner.as_mut().as_pin_mut() else { return Poll::Ready(None) };
        let mut frame = match this.ongoing.poll(cx, |cx| inner.as_mut().poll_frame(cx)) {
            Polled::Ready(frame) => frame,
            Polled::Pending => {
                if let Caller::Remote { .. } = this.caller {
                    this.ongoing.excuse_silence();
                }
                return Poll::Pending;
            }
            Polled::TimedOut(timed_out) => {
                this.inner.set(None);
                return Poll::Ready(Some(Err(I::convert(Err(timed_out)))));
            }
            Polled::Over => None,
        };
        if let (End::Inside(frames, _), Some(Ok(frame))) = (&mut *this.end, &frame) {
            frame.data_ref().into_iter().for_each(|data| frames.read(data));
        }
        let has_trailers = matches!(this.end, End::Inside(frames, _) if frames.has_trailers());
        let outcome = match &mut frame {
            Some(Ok(data)) if data.is_data() && !inner.is_end_stream() && !has_trailers => None,
            Some(Ok(last)) => Some(this.end.judge(last.trailers_mut())),
            Some(Err(error)) => Some(this.caller.unless_to_blame(classify_any(error))),
            None => Some(this.end.judge(None)),
        };
        match outcome {
            None => this.ongoing.good_item(),
            // A gRPC stream may wait for its client all the time, so that alone excuses no status.
            Some(_) if this.caller.has_broken_upload() => {
                this.ongoing.finish(Ending::Finished(Outcome::Ignored))
            }
            Some(outcome) => this.ongoing.finish(Ending::Finished(outcome)),
        }
        Poll::Ready(frame.map(|frame| frame.map_err(|error| I::convert(Ok(error)))))
    }

    fn is_end_stream(&self) -> bool {
        self.inner.as_ref().is_none_or(B::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.as_ref().map_or(SizeHint::with_exact(0), B::size_hint)
    }
}
