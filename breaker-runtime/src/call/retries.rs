//! The attempts of one call under `retries`.

use super::{Call, Function};
use crate::breaker::{Breaker, Holder};
use crate::machine::{Attempts, Ending, Stamp, nanos};
use crate::{engine::Access, sync::per_thread};
use std::task::{Context, Poll};
use std::{cell::RefCell, pin::Pin, time::Duration};

per_thread! {
    /// The breakers of the calls with `retries` whose bodies are running on this thread.
    static MARKED: RefCell<Vec<usize>> = RefCell::new(Vec::new());
}

/// Decides after each failure whether to try again.
#[derive(Debug)]
pub struct Retries<'a> {
    breaker: &'a Breaker,
    /// It is `None` inside another call with `retries`, since their attempts would multiply.
    attempts: Option<Attempts>,
    is_repeat: bool,
    may_nest: bool,
}

impl<'a> Retries<'a> {
    /// Starts a call that may be repeated this many times.
    #[inline(always)]
    pub fn new(breaker: &'a Breaker, function: Function, retries: u64, backoff: Duration) -> Self {
        let is_marked = |marked: &RefCell<Vec<usize>>| marked.borrow().contains(&breaker.address());
        let is_inner = function.may_nest && MARKED.try_with(is_marked).unwrap_or(false);
        let attempts = Attempts {
            retries_left: retries,
            backoff: nanos(backoff),
            ending: Ending::TimedOut,
            was_probe: false,
        };
        Self {
            breaker,
            attempts: (!is_inner).then_some(attempts),
            is_repeat: false,
            may_nest: function.may_nest,
        }
    }

    /// Describes the next attempt. The fallback answers only the last one.
    #[inline(always)]
    pub fn describe(&self, function: Function) -> Function {
        Function { has_fallback: false, may_retry: true, is_repeat: self.is_repeat, ..function }
    }

    /// An attempt has been admitted. Unless it is [ended](Self::end), it has timed out.
    #[inline(always)]
    pub fn begin<B: Holder>(&mut self, call: &mut Call<B>) {
        if let Some(attempts) = &mut self.attempts {
            (attempts.was_probe, attempts.ending) = (call.is_probe(), Ending::TimedOut);
        }
        if self.is_repeat {
            call.nest.ticket.stamp = call.nest.ticket.stamp.with(Stamp::REPEAT);
        }
    }

    /// The attempt's body has returned.
    #[inline(always)]
    pub fn end(&mut self, ending: Ending) {
        self.attempts.iter_mut().for_each(|attempts| attempts.ending = ending);
    }

    /// The pause after a failed attempt, if another is to follow. `patience` is what is left of `queue_for`.
    #[cold]
    pub fn plan(&mut self, patience: Duration) -> Option<Duration> {
        let (attempts, sandbox_copy) = (self.attempts.as_mut()?, self.breaker.sandbox_copy());
        self.is_repeat = true;
        let pause = sandbox_copy
            .or(self.breaker)
            .step(Access::Call, |it| it.plan_retry(attempts, !patience.is_zero()));
        pause.map(Duration::from_nanos)
    }

    /// Blocks the thread for a pause.
    pub fn pause_blocking(&self, pause: Duration) {
        self.breaker.sandbox_copy().or(self.breaker).engine.environment.pause(pause);
    }

    /// Notes that the fallback is to answer.
    pub fn count_fallback(&self) {
        self.breaker.sandbox_copy().or(self.breaker).engine.count_fallback();
    }

    /// Tells the calls that a sync body makes that they are inside this one, until it is dropped.
    #[inline(always)]
    pub fn mark(&self) -> impl Sized + use<> {
        Mark::new(self.may_nest.then(|| self.breaker.address()))
    }

    /// The same for each poll of an async body.
    #[inline(always)]
    pub fn marked<'b, F>(&self, body: Pin<&'b mut F>) -> Marked<'b, F> {
        Marked { body, breaker: self.may_nest.then(|| self.breaker.address()) }
    }
}

/// See [`Retries::marked`].
#[derive(Debug)]
pub struct Marked<'a, F> {
    body: Pin<&'a mut F>,
    breaker: Option<usize>,
}

impl<F: Future> Future for Marked<'_, F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let _mark = Mark::new(self.breaker);
        F::poll(self.body.as_mut(), cx)
    }
}

struct Mark;

impl Mark {
    #[inline(always)]
    fn new(breaker: Option<usize>) -> Option<Self> {
        let breaker = breaker?;
        MARKED.try_with(|marked| marked.borrow_mut().push(breaker)).ok()?;
        Some(Self)
    }
}

impl Drop for Mark {
    #[inline]
    fn drop(&mut self) {
        _ = MARKED.try_with(|marked| marked.borrow_mut().pop());
    }
}
