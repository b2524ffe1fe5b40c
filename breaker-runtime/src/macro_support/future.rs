//! A plain `fn` that returns a future.

use crate::breaker::Handle;
use crate::call::Call;
use std::pin::Pin;

impl Call<Handle> {
    /// Runs the body, and keeps the call beside the future that it makes.
    #[inline(always)]
    pub fn with_future<F: Future<Output = R>, R>(mut self, body: impl FnOnce() -> F) -> (Self, F) {
        let future = self.run(body);
        self.defer();
        (self, future)
    }
}

/// Awaits what [`Answer::now_or_later`](super::Answer::now_or_later) gives.
pub async fn answer<R, F: Future<Output = R>>(now_or_later: Result<R, F>) -> R {
    let later = match now_or_later {
        Ok(value) => return value,
        Err(later) => later,
    };
    later.await
}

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

macro_rules! boxed_futures {
    ($([$($bound:ident)*])*) => {$(
        impl<'a, F: Future $(+ $bound)* + 'a> BoxedFuture<F>
            for Pin<Box<dyn Future<Output = F::Output> $(+ $bound)* + 'a>>
        {
            fn from_future(future: F) -> Self {
                Box::pin(future)
            }
        }

        impl<'a, F: Future $(+ $bound)* + 'a> BoxedFuture<F>
            for Box<dyn Future<Output = F::Output> $(+ $bound)* + Unpin + 'a>
        {
            fn from_future(future: F) -> Self {
                Box::new(Box::pin(future))
            }
        }
    )*};
}

boxed_futures!([] [Send] [Sync] [Send Sync]);

/// `Box::pin`, for an `impl Future` that must be `Unpin`.
pub fn box_pin<F>(future: F) -> Pin<Box<F>> {
    Box::pin(future)
}
