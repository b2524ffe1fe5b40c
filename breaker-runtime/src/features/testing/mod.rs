//! Fresh breakers on a clock that the test moves.

#[cfg(feature = "tokio")]
mod runtime;

use crate::environment::{ENTERED, SandboxState};
use std::sync::atomic::Ordering::Relaxed;
use std::{marker::PhantomData, sync::Arc, time::Duration};

/// While it lives, every breaker used on this thread is a fresh copy, with the options that it was
/// declared with, on a clock that only [`advance`](Self::advance) moves.
///
/// Without one, static breakers would carry state from test to test.
///
/// ```
/// use breaker_runtime::{Breaker, Outcome, State, breaker, testing::Sandbox};
/// use std::time::Duration;
///
/// static PAYMENTS: &Breaker = breaker!(threshold = 1, open_for = "30s");
///
/// let sandbox = Sandbox::new();
/// PAYMENTS.acquire()?.record(Outcome::Failure);
/// sandbox.advance(Duration::from_secs(30));
/// assert_eq!(PAYMENTS.state(), State::HalfOpen);
///
/// drop(sandbox);
/// assert_eq!(PAYMENTS.state(), State::Closed);
/// # Ok::<(), breaker_runtime::Rejected>(())
/// ```
#[derive(Debug)]
#[must_use = "the thread leaves the sandbox when this is dropped"]
pub struct Sandbox {
    handle: SandboxHandle,
    #[cfg(feature = "tokio")]
    runtime: Option<runtime::Entered>,
    /// It must be dropped on the thread that entered.
    not_send: PhantomData<std::sync::MutexGuard<'static, ()>>,
}

/// Lets other threads enter a [`Sandbox`].
#[derive(Clone, Debug)]
pub struct SandboxHandle(Arc<SandboxState>);

impl Sandbox {
    /// Puts this thread in a new sandbox.
    #[expect(clippy::new_without_default, reason = "a default should not change the thread")]
    pub fn new() -> Self {
        SandboxHandle(Arc::default()).enter()
    }

    /// A sandbox whose clock also moves with tokio's, for `#[tokio::test(start_paused = true)]`.
    #[cfg(feature = "tokio")]
    pub fn following_tokio() -> Self {
        let sandbox = Self::new();
        sandbox.handle.0.simulation.followed.get_or_init(|| Box::new(tokio::time::Instant::now()));
        sandbox
    }

    /// A sandbox for every thread of the current tokio runtime, so that spawned and blocking tasks
    /// are in it too. Use it under `#[tokio::test(flavor = "multi_thread")]`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    #[cfg(feature = "tokio")]
    pub fn for_this_runtime() -> Self {
        let mut sandbox = Self::new();
        sandbox.runtime = Some(runtime::enter(Arc::clone(&sandbox.handle.0)));
        sandbox
    }

    /// Moves the clock forward, for every thread in this sandbox.
    pub fn advance(&self, time: Duration) {
        self.handle.0.simulation.advance(time);
    }

    /// Sends every call to the state machine. This is for the crate's own tests, and is not public API.
    #[doc(hidden)]
    pub fn switch_off_the_fast_path(&self) {
        self.handle.0.simulation.has_no_fast_path.store(true, Relaxed);
    }

    /// A handle to send to other threads.
    pub fn handle(&self) -> SandboxHandle {
        self.handle.clone()
    }
}

impl SandboxHandle {
    /// Puts this thread in the sandbox, with the same copies and the same clock.
    pub fn enter(&self) -> Sandbox {
        ENTERED.with_borrow_mut(|entered| entered.push(Arc::clone(&self.0)));
        Sandbox {
            handle: self.clone(),
            #[cfg(feature = "tokio")]
            runtime: None,
            not_send: PhantomData,
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // At thread exit the list may be gone already, and then there is nothing to leave.
        let _ = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            if let Some(place) = entered.iter().rposition(|it| Arc::ptr_eq(it, &self.handle.0)) {
                entered.remove(place);
            }
        });
    }
}
