//! Returning a wrapper in the box that a function's signature names.

use futures_core::Stream;
use std::pin::Pin;

/// A boxed future, under any alias, that can hold an `F` in place of the one that the body made.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is a concrete type, which cannot be wrapped without changing the signature",
    label = "the breaker could not see how this future ends",
    note = "return `impl Future` or a boxed future, or write `async fn`; in an `impl` block, add `#[circuit_breaker(skip)]`"
)]
pub trait BoxedFuture<F> {
    /// Boxes it.
    fn from_future(future: F) -> Self;
}

/// A boxed stream, under any alias, that can hold an `S` in place of the one that the body made.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is a concrete type, which cannot be wrapped without changing the signature",
    label = "the breaker could not see how this stream ends",
    note = "return `impl Stream` or a boxed stream, or use `OwnedPermit::watch_stream`; in an `impl` block, add `#[circuit_breaker(skip)]`"
)]
pub trait BoxedStream<S> {
    /// Boxes it.
    fn from_stream(stream: S) -> Self;
}

/// Implements `$boxed` for a pinned box and for one that is `Unpin`, with each set of auto traits.
macro_rules! boxes {
    ($boxed:ident<$it:ident>::$from:ident, $lazy:ident::$yields:ident) => {
        boxes!($boxed<$it>::$from, $lazy::$yields, [] [Send] [Sync] [Send Sync]);
    };
    ($boxed:ident<$it:ident>::$from:ident, $lazy:ident::$yields:ident, $([$($bound:ident)*])*) => {$(
        impl<'a, $it: $lazy $(+ $bound)* + 'a> $boxed<$it>
            for Pin<Box<dyn $lazy<$yields = $it::$yields> $(+ $bound)* + 'a>>
        {
            fn $from(wrapper: $it) -> Self {
                Box::pin(wrapper)
            }
        }

        impl<'a, $it: $lazy $(+ $bound)* + 'a> $boxed<$it>
            for Box<dyn $lazy<$yields = $it::$yields> $(+ $bound)* + Unpin + 'a>
        {
            fn $from(wrapper: $it) -> Self {
                Box::new(Box::pin(wrapper))
            }
        }
    )*};
}

boxes!(BoxedFuture<F>::from_future, Future::Output);
boxes!(BoxedStream<S>::from_stream, Stream::Item);
