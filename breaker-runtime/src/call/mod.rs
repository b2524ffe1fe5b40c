//! One admitted call, from admission to its one verdict.
//!
//! The attribute, `Breaker::call` and permits are all thin layers over [`Call`].

#![expect(improper_ctypes_definitions, reason = "only Rust calls these functions")]

mod deferred;
mod error;
mod error_text;
mod future;
mod methods;
mod nesting;
mod permit;
mod served;
mod stream;
mod visit;

pub use error::{BreakerError, Cause, Rejected, TimedOut};
pub use error_text::{ErrorText, WithText};
pub use future::Watched;
pub use permit::{OwnedPermit, Permit};
pub(crate) use stream::Ongoing;
pub use stream::{Always, FailureIf, Judged};

use crate::breaker::{Breaker, Holder, Visit};
use crate::engine::Access;
use crate::environment::SandboxCopy;
use crate::machine::{Ending, Moment, Outcome, Refusal, Role, Stamp, Ticket, Within};
use nesting::Nesting;
use std::{sync::Arc, task::Poll};

/// What dropping the call would mean right now.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    ticket: Ticket,
    progress: Progress,
    /// Whether calls that the body makes must be recognised; see [`nesting`]. The ticket implies
    /// this, but as a field it is a constant on the fast path, where the test then compiles away.
    tracks_nesting: bool,
}

impl<B: Holder> Call<B> {
    /// Asks the breaker to admit a call.
    #[inline(always)]
    pub(crate) fn admit(breaker: B) -> Result<Self, Rejected> {
        Self::admit_function(breaker, false)
    }

    /// [`admit`](Self::admit) for a function that may have a fallback to answer a refusal.
    #[inline(always)]
    pub fn admit_function(breaker: B, has_fallback: bool) -> Result<Self, Rejected> {
        let sandbox_copy = breaker.sandbox_copy();
        let target = sandbox_copy.or(&breaker);
        let decision = match target.engine.admit_untimed() {
            Some(ticket) => Ok((ticket, false)),
            None => match target.engine.turn_away_if_open() {
                Some(decision) => decision.map(|ticket| (ticket, false)),
                None => {
                    unlikely();
                    admit_slow(target).map(|ticket| (ticket, ticket.stamp.covers_inner_calls()))
                }
            },
        };
        let (ticket, tracks_nesting) = match decision {
            Ok(admitted) => admitted,
            Err(refusal) => {
                if has_fallback {
                    target.engine.count_fallback();
                }
                return Err(Rejected { name: target.shareable_name().clone(), refusal });
            }
        };
        Ok(Self { breaker, sandbox_copy, ticket, progress: Progress::Idle, tracks_nesting })
    }

    /// The same for a method of a guarded `impl` block. Where one of them calls
    /// another, the inner one is part of the outer call, and is neither refused nor counted.
    #[inline(always)]
    pub fn admit_method(breaker: B, has_fallback: bool) -> Result<Self, Rejected> {
        let sandbox_copy = breaker.sandbox_copy();
        if nesting::within(sandbox_copy.or(&breaker)) != Within::Nothing {
            let (ticket, progress) = (Ticket::inner(), Progress::Idle);
            return Ok(Self { breaker, sandbox_copy, ticket, progress, tracks_nesting: true });
        }
        let mut call = Self::admit_function(breaker, has_fallback)?;
        call.tracks_nesting = true;
        Ok(call)
    }

    /// Runs the body, or one poll of it.
    #[inline(always)]
    pub fn run<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.progress = Progress::Running;
        let _nesting = if self.tracks_nesting {
            Nesting::enter(self.breaker(), self.ticket.stamp)
        } else {
            None
        };
        body()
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
        if self.ticket.waiting_since == Moment::NEVER {
            self.sandbox_copy.or(&self.breaker).engine.begin_waiting(&mut self.ticket);
        }
    }

    /// Gives the verdict. Call it once. It takes `&mut self` because moving a call would cost more
    /// than counting it does.
    #[inline(always)]
    pub fn finish(&mut self, ending: Ending) {
        self.progress = Progress::Finished;
        let (breaker, Ticket { stamp, started, waiting_since }) = (self.breaker(), self.ticket);
        let is_success =
            matches!(ending, Ending::Finished(Outcome::Success) | Ending::BusinessError);
        if let Some(visit) = self.breaker.visit().filter(|it| !is_success || it.may_be_stored()) {
            return visit::finish(visit, self.ticket, ending, None);
        }
        if is_success && breaker.engine.succeed_untimed(stamp) {
            return;
        }
        unlikely();
        if !is_success {
            finish_slow(breaker, stamp, started, waiting_since, ending);
        } else if !succeed_unflagged(breaker, stamp) {
            succeed_slow(breaker, stamp, started, waiting_since, ending == Ending::BusinessError);
        }
    }

    /// If the call runs on a stand-in, this stores its key and gives `act` that key's breaker.
    #[inline]
    pub(crate) fn with_own_breaker<T>(&self, act: impl FnOnce(&Breaker) -> T) -> T {
        let stored = self.breaker.visit().and_then(Visit::store);
        act(stored.as_deref().unwrap_or(self.breaker()))
    }

    /// Under `fallback_on = "failure"`, notes that the fallback is to answer this call.
    #[inline]
    pub fn count_fallback(&self) {
        self.with_own_breaker(|breaker| breaker.engine.count_fallback());
    }

    #[inline(always)]
    pub(crate) fn breaker(&self) -> &Breaker {
        self.sandbox_copy.or(&self.breaker)
    }
}

// This has to stay tiny. If it is not inlined where a panic would unwind, every call is kept in memory.
impl<B: Holder> Drop for Call<B> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.progress != Progress::Finished {
            let Ticket { stamp, started, waiting_since } = self.ticket;
            match self.breaker.visit() {
                Some(visit) => visit::finish(visit, self.ticket, self.progress.ending(), None),
                None => abandon(self.breaker(), stamp, started, waiting_since, self.progress),
            }
        }
    }
}

// The slow paths stay out of line, so that the guarded function stays small.
//
// Those that end a call are `extern "C"`, which tells the compiler that they cannot
// unwind, and they take a ticket word by word. The guarded function can then keep its return value
// in registers. If one is an ordinary function, a healthy call takes twice as long. A panic in
// them would abort, but the only user code that they run is listeners, whose panics are caught.

/// Marks a branch as rare. The slow paths are not `#[cold]` themselves, since some calls take them
/// every time, and cold code is compiled for size.
#[cold]
#[inline(always)]
fn unlikely() {}

#[inline(never)]
fn admit_slow(breaker: &Breaker) -> Result<Ticket, Refusal> {
    match breaker.engine.admit(|| nesting::within(breaker)) {
        Some(decision) => decision,
        None => admit_under_lock(breaker),
    }
}

#[inline(never)]
fn admit_under_lock(breaker: &Breaker) -> Result<Ticket, Refusal> {
    let (engine, within) = (&breaker.engine, nesting::within(breaker));
    let (decision, pending) =
        engine.step(Access::Call, |machine| machine.admit(within, |limit| engine.take_slot(limit)));
    let Some(pending) = pending else { return decision };
    breaker.tell_listeners(pending);
    // The listeners' time is not the dependency's.
    decision.map(|ticket| engine.step(Access::Call, |machine| machine.restart(ticket)).0)
}

#[inline(always)]
extern "C" fn succeed_unflagged(breaker: &Breaker, stamp: Stamp) -> bool {
    breaker.engine.succeed_unflagged(stamp)
}

#[inline(never)]
extern "C" fn succeed_slow(
    breaker: &Breaker,
    stamp: Stamp,
    started: Moment,
    waiting_since: Moment,
    is_business_error: bool,
) {
    if !breaker.engine.succeed(Ticket { stamp, started, waiting_since }, is_business_error) {
        let ending = if is_business_error {
            Ending::BusinessError
        } else {
            Ending::Finished(Outcome::Success)
        };
        finish_slow(breaker, stamp, started, waiting_since, ending);
    }
}

#[inline(never)]
extern "C" fn finish_slow(
    breaker: &Breaker,
    stamp: Stamp,
    started: Moment,
    waiting_since: Moment,
    ending: Ending,
) {
    let ticket = Ticket { stamp, started, waiting_since };
    if !(ending.is_failure() && breaker.engine.fail_in_shadow(ticket)) {
        report(breaker, ticket, ending, None);
    }
}

#[inline(never)]
extern "C" fn abandon(
    breaker: &Breaker,
    stamp: Stamp,
    started: Moment,
    waiting_since: Moment,
    progress: Progress,
) {
    report(breaker, Ticket { stamp, started, waiting_since }, progress.ending(), None);
}

#[inline(never)]
fn report(breaker: &Breaker, ticket: Ticket, ending: Ending, text: Option<Arc<str>>) {
    if ticket.stamp.is(Role::Inner) {
        return;
    }
    // The slot goes back first, so that a slow listener cannot keep it.
    breaker.engine.give_back_slot(ticket.stamp);
    breaker.step(Access::Call, |machine| machine.finish(ticket, ending, text));
}
