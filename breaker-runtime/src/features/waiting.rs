//! Waiting to be admitted, on tokio's timer.

use crate::breaker::Breaker;
use crate::call::{Decision, Function, Sleep, Waiter};
use std::task::{Context, Poll, Waker, ready};
use std::{future::poll_fn, pin::Pin, time::Duration};
pub use tokio::time::sleep;

impl Breaker {
    /// Returns when a call could be admitted, and takes nothing. It is for a consumer that should pause before
    /// it takes a message. Another caller may still come first.
    pub async fn ready(&self) {
        if let Some(mut waiter) = Waiter::unless_ready(self) {
            wait(|waker| waiter.poll_ready(waker)).await;
        }
    }
}

impl Decision {
    /// [`blocking`](Self::blocking) for an `async fn`.
    pub async fn waiting(breaker: &Breaker, function: Function, patience: &mut Duration) -> Self {
        Self(match Self::admit_or_wait(breaker, function, *patience) {
            Ok(decision) => decision,
            Err(mut waiter) => wait(move |waker| waiter.poll(patience, waker)).await,
        })
    }
}

fn wait<T>(mut poll: impl FnMut(&Waker) -> Result<T, Sleep>) -> impl Future<Output = T> {
    let mut timer = Timer::default();
    poll_fn(move |cx| timer.poll(cx, &mut poll))
}

/// It is boxed so that a call that never waits does not carry it.
#[derive(Debug, Default)]
pub(super) struct Timer(Option<Pin<Box<tokio::time::Sleep>>>);

impl Timer {
    /// Asks, and sleeps for as long as the answer says.
    pub(super) fn poll<T>(
        &mut self,
        cx: &mut Context<'_>,
        mut ask: impl FnMut(&Waker) -> Result<T, Sleep>,
    ) -> Poll<T> {
        loop {
            match ask(cx.waker()) {
                Ok(value) => return Poll::Ready(value),
                Err(Sleep(None)) => return Poll::Pending,
                Err(Sleep(Some(time))) => {
                    ready!(self.0.insert(Box::pin(sleep(time))).as_mut().poll(cx))
                }
            }
        }
    }
}
