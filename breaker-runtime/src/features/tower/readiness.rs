//! A service that waits in `poll_ready`: for its inner service, or under `backpressure` for the breaker.
//!
//! It holds nothing, since its caller may give up at any time, and it would never know.

use crate::{Breaker, Handle, engine::Access};
use std::task::Context;

/// Whether an outage or a force would have a call refused now.
#[inline]
pub(super) fn would_refuse(breaker: &Breaker) -> bool {
    let sandbox_copy = breaker.sandbox_copy();
    let breaker = sandbox_copy.or(breaker);
    !breaker.engine.is_healthy()
        && (breaker.engine.is_refusing() || breaker.step(Access::Control, |it| it.would_refuse()))
}

/// Has the breaker wake a task, until it is dropped.
#[derive(Debug)]
pub(super) struct Watcher {
    /// In a sandbox, this is the copy.
    breaker: Handle,
    #[cfg(feature = "tokio")]
    timer: crate::features::waiting::Timer,
}

impl Watcher {
    /// It is boxed because its address identifies it.
    pub(super) fn new(breaker: &Breaker) -> Box<Self> {
        Box::new(Self {
            breaker: breaker.sandbox_copy().or(breaker).handle(),
            #[cfg(feature = "tokio")]
            timer: Default::default(),
        })
    }

    /// Whether a call would be refused now. If not, the task is woken when one would.
    pub(super) fn poll_refusal(&self, cx: &Context<'_>) -> bool {
        let (would_refuse, pending) = self.breaker.engine.watch_for_refusal(self.id(), cx.waker());
        pending.into_iter().for_each(|pending| self.breaker.tell_listeners(pending));
        would_refuse
    }

    /// Ready once a call could be admitted.
    #[cfg(feature = "tokio")]
    pub(super) fn poll_room(&mut self, cx: &mut Context<'_>) -> std::task::Poll<()> {
        let (id, breaker) = (self.id(), &self.breaker);
        self.timer.poll(cx, |waker| {
            let (room, pending) = breaker.engine.watch_for_room(id, waker);
            pending.into_iter().for_each(|pending| breaker.tell_listeners(pending));
            room.map_err(|at| crate::call::Sleep(breaker.engine.environment.set_alarm(at, waker)))
        })
    }

    fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.breaker.engine.stop_watching(self.id());
    }
}
