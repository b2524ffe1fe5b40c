//! A function that returns a stream of `Result`s, alone or inside a `Result`.

use super::{BoxedStream, Returned};
use crate::breaker::Handle;
use crate::call::{Call, Idle, IdleError, Judged};
use crate::machine::{Ending, Outcome};
pub use futures_core::Stream;
use pin_project_lite::pin_project;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

/// A call that has returned well, and is kept to watch the stream that it returned.
pub type Kept = Option<Call<Handle>>;

impl Call<Handle> {
    /// Gives any verdict but a success, which has to wait for the stream.
    pub fn finish_or_keep(mut self, ending: Ending, text: Option<Arc<str>>, kept: &mut Kept) {
        match ending {
            Ending::Finished(Outcome::Success) => *kept = Some(self),
            _ => self.finish_with(ending, text),
        }
    }

    /// Watches a stream that stands alone.
    pub fn with_stream<S, J, I: Idle, C>(
        self,
        stream: S,
        failure_if: J,
        idle: (I, C),
    ) -> Judged<S, J, I, C> {
        Judged::alone(stream, self, failure_if, idle)
    }
}

/// Gives a `failure_if` closure its parameter's type, which is that of the stream's errors. A body
/// that gives only `Ok` leaves that open, so `_item` names what the signature says.
pub fn for_errors_of<T, E, F: FnMut(&E) -> bool>(
    _stream: &impl Stream<Item = Result<T, E>>,
    _item: PhantomData<Result<T, E>>,
    failure_if: F,
) -> F {
    failure_if
}

/// The same for a stream inside a `Result`.
pub fn for_errors_inside<T, E, Outer, F: FnMut(&E) -> bool>(
    _result: &Result<impl Stream<Item = Result<T, E>>, Outer>,
    _item: PhantomData<Result<T, E>>,
    failure_if: F,
) -> F {
    failure_if
}

/// Calls a closure, whose return type it thereby makes known.
#[inline(always)]
pub fn returning<R>(body: impl FnOnce() -> R) -> R {
    body()
}

// The macro sees only how a type is spelled. These methods exist only where the stream can really be
// wrapped, and the compiler falls back on `Unwatchable` where they do not.

impl<T, E, S: Stream<Item = Result<T, E>>, Outer> Returned<Result<S, Outer>> {
    /// Wraps an `impl Stream`.
    pub fn watch_opaque<J, I: Idle, C: IdleError<E>>(
        self,
        value: Result<S, Outer>,
        kept: Kept,
        judge: J,
        idle: (I, C),
    ) -> Result<Judged<S, J, I, C>, Outer> {
        Judged::inside(value, kept, Outcome::Success, judge, idle)
    }
}

impl<T, E, S, Outer> Returned<Result<S, Outer>>
where
    S: Stream<Item = Result<T, E>> + BoxedStream<Judged<S>>,
{
    /// Wraps a boxed stream, and boxes it again.
    pub fn watch_boxed<J, I: Idle, C: IdleError<E>>(
        self,
        value: Result<S, Outer>,
        kept: Kept,
        judge: J,
        idle: (I, C),
    ) -> Result<S, Outer>
    where
        S: BoxedStream<Judged<S, J, I, C>>,
    {
        if kept.is_none() {
            return value;
        }
        self.watch_opaque(value, kept, judge, idle).map(S::from_stream)
    }
}

/// Judges only the outer value.
pub trait Unwatchable<R>: Sized {
    /// Leaves the value as it is.
    fn watch_opaque(
        self,
        value: R,
        kept: Kept,
        _judge: impl Sized,
        _no_idle_timeout: ((), ()),
    ) -> R {
        kept.into_iter().for_each(|mut call| call.finish(Ending::Finished(Outcome::Success)));
        value
    }

    /// The same.
    fn watch_boxed(self, value: R, kept: Kept, judge: impl Sized, idle: ((), ())) -> R {
        self.watch_opaque(value, kept, judge, idle)
    }
}

impl<R> Unwatchable<R> for Returned<R> {}

pin_project! {
    /// The stream of an admitted call, or the one that answers a refusal.
    #[project = Projected]
    #[derive(Debug)]
    #[allow(missing_docs, reason = "`pin_project` takes no documentation on fields")]
    pub enum EitherStream<A, R> {
        Admitted { #[pin] stream: A },
        Refused { #[pin] stream: R },
    }
}

impl<A: Stream, R: Stream<Item = A::Item>> Stream for EitherStream<A, R> {
    type Item = A::Item;

    #[inline(always)]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<A::Item>> {
        match self.project() {
            Projected::Admitted { stream } => stream.poll_next(cx),
            Projected::Refused { stream } => stream.poll_next(cx),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Admitted { stream } => stream.size_hint(),
            Self::Refused { stream } => stream.size_hint(),
        }
    }
}

/// A stream of one error. That is made only when it is read, since it need not be `Send`.
#[derive(Debug)]
pub struct OneError<Why, T, E> {
    why: Option<Why>,
    convert: fn(Why) -> E,
    item: PhantomData<fn() -> T>,
}

/// Makes a [`OneError`].
pub fn one_error<Why, T, E>(why: Why, convert: fn(Why) -> E) -> OneError<Why, T, E> {
    OneError { why: Some(why), convert, item: PhantomData }
}

impl<Why, T, E> Unpin for OneError<Why, T, E> {}

impl<Why, T, E> Stream for OneError<Why, T, E> {
    type Item = Result<T, E>;

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Poll::Ready(self.why.take().map(self.convert).map(Err))
    }
}
