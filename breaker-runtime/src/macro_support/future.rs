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

/// `Box::pin`, for an `impl Future` that must be `Unpin`.
pub fn box_pin<F>(future: F) -> Pin<Box<F>> {
    Box::pin(future)
}
