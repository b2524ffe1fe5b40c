//! A call that goes on through a series of items, as a stream or a response's body does.

use super::{Call, FailureIf, TimedOut};
use crate::breaker::Handle;
use crate::machine::{Ending, Flow, Outcome, ProbeKind};
use std::task::{Context, Poll};

/// A stream's `idle_timeout`, or `()` for none.
pub trait Idle {
    /// Whether there is one.
    const IS_GIVEN: bool;

    /// Ready once the silence has lasted too long. `is_new` says that it has only just begun.
    fn poll_silence(&mut self, is_new: bool, cx: &mut Context<'_>) -> Poll<TimedOut>;
}

impl Idle for () {
    const IS_GIVEN: bool = false;

    #[inline(always)]
    fn poll_silence(&mut self, _: bool, _: &mut Context<'_>) -> Poll<TimedOut> {
        Poll::Pending
    }
}

/// What one poll of it gives.
pub(crate) enum Polled<R> {
    Pending,
    Ready(R),
    TimedOut(TimedOut),
    /// It has timed out before.
    Over,
}

/// Its first error is a failure, and its end is a success. The machine judges a reader who leaves.
#[derive(Debug)]
pub(crate) struct Ongoing<I = ()> {
    /// It is `None` once the call has its verdict.
    call: Option<Call<Handle>>,
    /// It is `None` where there is no call to watch, and once it has run out.
    idle: Option<I>,
    flow: Flow,
    has_answered: bool,
    /// Whether its next item is any more than one to count.
    is_item_due: bool,
    is_silent: bool,
    has_timed_out: bool,
}

impl<I: Idle> Ongoing<I> {
    /// For a stream or body that belongs to no call.
    pub(crate) fn unwatched() -> Self {
        Self::new(None, None)
    }

    fn new(call: Option<Call<Handle>>, idle: Option<I>) -> Self {
        Self {
            call,
            idle,
            flow: Flow::NEW,
            has_answered: false,
            is_item_due: true,
            is_silent: false,
            has_timed_out: false,
        }
    }

    /// For a call that has yet to hear from the dependency.
    pub(crate) fn unanswered(mut call: Call<Handle>, idle: I) -> Self {
        call.defer();
        call.set_probe_kind(ProbeKind::Stream);
        Self::new(Some(call), Some(idle))
    }

    /// For a call that has returned `Ok`.
    pub(crate) fn answered(mut call: Call<Handle>, idle: I) -> Self {
        call.detach(I::IS_GIVEN);
        let mut ongoing = Self::new(Some(call), Some(idle));
        ongoing.has_answered = true;
        ongoing
    }

    #[inline(always)]
    pub(crate) fn poll<R>(
        &mut self,
        cx: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<R>,
    ) -> Polled<R> {
        let poll = match &mut self.call {
            Some(call) => {
                call.start();
                call.prepare(|| poll(cx))
            }
            None if I::IS_GIVEN && self.has_timed_out => return Polled::Over,
            None => poll(cx),
        };
        match poll {
            Poll::Ready(item) => Polled::Ready(item),
            Poll::Pending => self.wait(cx).map_or(Polled::Pending, Polled::TimedOut),
        }
    }

    #[inline(never)]
    fn wait(&mut self, cx: &mut Context<'_>) -> Option<TimedOut> {
        let is_new = !std::mem::replace(&mut self.is_silent, true);
        self.is_item_due = true;
        if let Some(call) = self.call.as_mut().filter(|_| is_new) {
            call.note_waiting();
            self.flow.begin_waiting(call.breaker().engine.wait_clock());
        }
        let Poll::Ready(timed_out) = self.idle.as_mut()?.poll_silence(is_new, cx) else {
            return None;
        };
        (self.idle, self.has_timed_out) = (None, true);
        self.finish(Ending::TimedOut);
        Some(timed_out)
    }

    #[inline(always)]
    pub(crate) fn good_item(&mut self) {
        self.flow.items += 1;
        if self.is_item_due {
            self.note_item();
        }
    }

    #[inline(never)]
    fn note_item(&mut self) {
        self.end_silence();
        self.is_item_due = false;
        let Some(call) = &mut self.call else { return };
        let is_answer = !std::mem::replace(&mut self.has_answered, true);
        if call.is_probe() {
            call.note_probes_item(&self.flow);
        }
        // Each item of an inner stream is an inner success, so a call that reads it for long is a loop.
        if is_answer || call.is_inside_another() {
            call.detach(true);
        }
        self.is_item_due = call.is_probe();
    }

    fn end_silence(&mut self) {
        self.is_silent = false;
        if let Some(call) = self.call.as_ref().filter(|_| self.flow.is_waiting()) {
            self.flow.stop_waiting(call.breaker().engine.wait_clock());
        }
    }

    #[inline]
    pub(crate) fn finish(&mut self, ending: Ending) {
        self.end_silence();
        self.call.take().into_iter().for_each(|call| call.finish_stream(&self.flow, ending, None));
    }

    /// The user's code runs as part of the call, so that its panic counts.
    pub(super) fn end_with<E>(&mut self, error: &E, judge: &mut impl FailureIf<E>) {
        self.end_silence();
        let Some(mut call) = self.call.take() else { return };
        let (ending, text) = call.run(|| match judge.is_failure(error) {
            true => (Ending::Finished(Outcome::Failure), judge.text(error)),
            false => (Ending::BusinessError, None),
        });
        call.finish_stream(&self.flow, ending, text);
    }
}

impl<I> Ongoing<I> {
    /// Its reader may leave for reasons of its own, so the silence that it leaves in says nothing.
    pub(crate) fn excuse_silence(&mut self) {
        self.flow.forget_waiting();
    }
}

impl<I> Drop for Ongoing<I> {
    fn drop(&mut self) {
        let ending = if self.has_answered { Ending::Left } else { Ending::Dropped };
        let call = self.call.take_if(|call| call.is_between_polls());
        call.into_iter().for_each(|call| call.finish_stream(&self.flow, ending, None));
    }
}
