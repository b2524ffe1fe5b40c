//! One admitted call, from admission to its one verdict.
//!
//! The attribute, `Breaker::call` and permits are all thin layers over [`Call`].

mod deferred;
mod error;
mod error_text;
mod future;
mod methods;
mod nesting;
mod ongoing;
mod permit;
mod retries;
mod served;
mod slow_path;
mod stream;
mod waiter;

pub use error::{BreakerError, Cause, Rejected, TimedOut};
pub use error_text::{ErrorText, WithText};
pub use future::Watched;
pub use ongoing::Idle;
pub(crate) use ongoing::{Ongoing, Polled};
pub use permit::{OwnedPermit, Permit};
pub use retries::{Marked, Retries};
pub use stream::{Always, FailureIf, IdleError, Judged};
pub use waiter::Decision;
pub(crate) use waiter::{Sleep, Waiter};

use crate::breaker::{Breaker, Holder};
use crate::environment::SandboxCopy;
use crate::machine::{Arrival, Ending, Nest, ProbeKind, Refusal, Role, Stamp, Ticket, Within};
use std::{sync::Arc, task::Poll};

/// What dropping the call would mean right now.
// It fills a word, since padding is copied byte by byte when a call moves.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u64)]
enum Progress {
    /// It is in a future or stream that nobody has polled.
    Unpolled,
    /// It is between polls, so the caller gave up.
    Idle,
    /// It is between polls, and its caller may leave at any time for reasons of its own.
    Leavable,
    /// Its body or classifier is running, so one of them panicked.
    Running,
    /// It has its verdict, so dropping it means nothing.
    Finished,
}

impl Progress {
    fn ending(self) -> Ending {
        match self {
            Self::Running => Ending::Panicked,
            Self::Unpolled | Self::Leavable => Ending::Withdrawn,
            Self::Idle | Self::Finished => Ending::Dropped,
        }
    }
}

/// An admitted call. `B` is a reference to its breaker, or something that owns it.
#[derive(Debug)]
#[must_use]
pub struct Call<B: Holder> {
    breaker: B,
    /// It is kept because the call may end on a thread outside the sandbox that it began in.
    sandbox_copy: SandboxCopy<Breaker>,
    nest: Nest,
    progress: Progress,
}

/// What the macro knows of a guarded function.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Whether its body may call through the same breaker. Looking for that costs a little.
    pub may_nest: bool,
    /// Whether a fallback answers its refusals.
    pub has_fallback: bool,
    /// What its `low_priority` came to for this call.
    pub is_low_priority: bool,
    /// Whether it has `retries`, and whether this call is one of them.
    pub may_retry: bool,
    /// See `may_retry`.
    pub is_repeat: bool,
}

impl Function {
    /// A call that is made without the attribute.
    pub(crate) const UNKNOWN: Self = Self {
        may_nest: true,
        has_fallback: false,
        is_low_priority: false,
        may_retry: false,
        is_repeat: false,
    };

    #[inline(always)]
    fn arrival(self, within: Within) -> Arrival {
        let Self { is_low_priority, may_retry, is_repeat, .. } = self;
        Arrival { within, is_low_priority, may_retry, is_repeat, has_queued: false }
    }
}

impl<B: Holder> Call<B> {
    /// Asks the breaker to admit a call.
    #[inline(always)]
    pub(crate) fn admit(breaker: B) -> Result<Self, Rejected> {
        Self::admit_function(breaker, Function::UNKNOWN)
    }

    /// [`admit`](Self::admit) for a function with the attribute.
    #[inline(always)]
    pub fn admit_function(breaker: B, function: Function) -> Result<Self, Rejected> {
        let sandbox_copy = breaker.sandbox_copy();
        let target = sandbox_copy.or(&breaker);
        let is_outermost = !function.may_nest || nesting::is_empty();
        let nest = 'decision: {
            if let Some(ticket) = target.engine.admit_plain().filter(|_| is_outermost) {
                break 'decision Nest::new(ticket, function.may_nest);
            }
            let is_ordinary = nesting::is_empty() && !function.is_low_priority;
            let refusal = if is_ordinary { target.engine.refuse() } else { None };
            let refusal = match refusal {
                Some(refusal) => refusal,
                None => {
                    unlikely();
                    match slow_path::admit(target, function) {
                        Ok(ticket) => break 'decision Nest::new(ticket, function.may_nest),
                        Err(refusal) => refusal,
                    }
                }
            };
            return Err(rejected(target, function, refusal));
        };
        Ok(Self { breaker, sandbox_copy, nest, progress: Progress::Idle })
    }

    /// Runs the body, or one poll of it.
    #[inline(always)]
    pub fn run<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.progress = Progress::Running;
        let breaker = self.sandbox_copy.or(&self.breaker);
        let is_marked = self.nest.within() != Within::Nothing && nesting::push(breaker, self.nest);
        let on_panic = OnPanic(is_marked.then_some(breaker));
        if is_marked {
            // The ticket is in the thread's stack now, so a panic must not count this copy too.
            self.nest.ticket.stamp = Stamp::new(0, Role::Counted);
        }
        let result = body();
        std::mem::forget(on_panic);
        if is_marked {
            self.nest = nesting::pop();
        }
        result
    }

    #[inline(always)]
    pub(crate) fn poll<R>(&mut self, poll_body: impl FnOnce() -> Poll<R>) -> Poll<R> {
        let poll = self.run(poll_body);
        if poll.is_pending() {
            self.progress = Progress::Idle;
            self.note_waiting();
        }
        poll
    }

    #[inline(always)]
    fn note_waiting(&mut self) {
        if !self.nest.ticket.stamp.has(Stamp::HAS_WAITED) {
            self.sandbox_copy.or(&self.breaker).engine.begin_waiting(&mut self.nest.ticket);
            self.set_probe_kind(ProbeKind::Waiting);
        }
    }

    /// What an ending comes to. An inner call's refusal that is passed up is no failure.
    #[inline(always)]
    pub fn excuse(&self, ending: Ending) -> Ending {
        self.nest.excuse(ending)
    }

    /// Gives the verdict. Call it once. It takes `&mut self` because moving a call would cost more
    /// than counting it does.
    #[inline(always)]
    pub fn finish(&mut self, ending: Ending) {
        self.progress = Progress::Finished;
        let (breaker, Ticket { stamp, started, waiting_since }) =
            (self.breaker(), self.nest.ticket);
        if ending == Ending::SUCCESS && breaker.engine.count_plain_success(stamp) {
            return;
        }
        unlikely();
        match ending {
            Ending::SUCCESS => slow_path::succeed(breaker, stamp, started, waiting_since),
            _ => slow_path::finish(breaker, stamp, started, waiting_since, &self.excuse(ending)),
        }
    }

    /// [`finish`](Self::finish), with the text of the call's error if there is one to keep.
    #[inline(always)]
    pub fn finish_with(&mut self, ending: Ending, text: Option<Arc<str>>) {
        if text.is_none() {
            return self.finish(ending);
        }
        self.progress = Progress::Finished;
        slow_path::report(self.breaker(), self.nest.ticket, self.excuse(ending), text);
    }

    /// Under `fallback_on = "failure"`, notes that the fallback is to answer this call.
    #[inline]
    pub fn count_fallback(&self) {
        self.breaker().engine.count_fallback();
    }

    #[inline(always)]
    pub(crate) fn breaker(&self) -> &Breaker {
        self.sandbox_copy.or(&self.breaker)
    }
}

#[inline(always)]
fn rejected(breaker: &Breaker, function: Function, refusal: Refusal) -> Rejected {
    if function.has_fallback {
        breaker.engine.count_fallback();
    }
    Rejected { name: breaker.shareable_name().clone(), refusal }
}

// This has to stay tiny. If it is not inlined where a panic would unwind, every call is kept in memory.
impl<B: Holder> Drop for Call<B> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.progress != Progress::Finished {
            let Ticket { stamp, started, waiting_since } = self.nest.ticket;
            slow_path::abandon(self.breaker(), stamp, started, waiting_since, self.progress);
        }
    }
}

/// It is dropped only if the body panics, and then reports the call that is marked for this breaker.
struct OnPanic<'a>(Option<&'a Breaker>);

impl Drop for OnPanic<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        slow_path::unwind(self.0);
    }
}

/// Marks a branch as rare. The slow paths are not `#[cold]` themselves, since some calls take them
/// every time, and cold code is compiled for size.
#[cold]
#[inline(always)]
fn unlikely() {}
