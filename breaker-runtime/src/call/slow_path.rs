//! The parts of a call that stay out of line, so that the guarded function stays small.
//!
//! Those that end a call are `extern "C"`, which tells the compiler that they cannot unwind, and they
//! take a ticket word by word. The guarded function can then keep its return value in registers. If
//! one is an ordinary function, a healthy call takes twice as long. A panic in them would abort, but
//! the only user code that they run is listeners, whose panics are caught.

#![expect(improper_ctypes_definitions, reason = "only Rust calls these functions")]

use super::{Function, Progress, nesting};
use crate::breaker::Breaker;
use crate::engine::{Access, Pending};
use crate::machine::{
    Arrival, Ending, Machine, Moment, Nest, ProbeKind, Refusal, Role, Stamp, Ticket, Within,
};
use std::sync::Arc;

#[inline(never)]
pub(super) fn admit(breaker: &Breaker, function: Function) -> Result<Ticket, Refusal> {
    let engine = &breaker.engine;
    let mut arrival = function.arrival(Within::Nothing);
    if let Some(mut nest) = nesting::get(breaker) {
        nest.note_inner_call(|| engine.environment.coarse_now());
        arrival.within = nest.within();
        nesting::set(breaker, nest);
    }
    if let Some(ticket) = engine.admit(arrival) {
        return Ok(ticket);
    }
    let is_ordinary = arrival.within == Within::Nothing && !arrival.is_low_priority;
    match is_ordinary.then(|| engine.refuse()).flatten() {
        Some(refusal) => Err(refusal),
        None => ask_the_machine(breaker, arrival),
    }
}

#[inline(never)]
fn ask_the_machine(breaker: &Breaker, arrival: Arrival) -> Result<Ticket, Refusal> {
    let engine = &breaker.engine;
    let (decision, pending) = engine
        .step(Access::Call, |machine| machine.admit(arrival, |limit| engine.take_slot(limit)));
    if let Some(mut nest) = nesting::get(breaker).filter(|_| decision.is_err()) {
        nest.note_refusal();
        nesting::set(breaker, nest);
    }
    after_listeners(breaker, pending, decision)
}

/// Tells listeners of what an admission has changed.
#[inline]
pub(super) fn after_listeners<E>(
    breaker: &Breaker,
    pending: Option<Pending>,
    decision: Result<Ticket, E>,
) -> Result<Ticket, E> {
    let Some(pending) = pending else { return decision };
    breaker.tell_listeners(pending);
    // The listeners' time is not the dependency's.
    decision.map(|ticket| breaker.engine.step(Access::Call, |machine| machine.restart(ticket)).0)
}

/// [`finish`] for the commonest ending.
#[inline(never)]
pub(super) extern "C" fn succeed(
    breaker: &Breaker,
    stamp: Stamp,
    started: Moment,
    waiting_since: Moment,
) {
    end(breaker, Ticket { stamp, started, waiting_since }, Ending::SUCCESS);
}

#[inline(never)]
pub(super) extern "C" fn finish(
    breaker: &Breaker,
    stamp: Stamp,
    started: Moment,
    waiting_since: Moment,
    // By value, it draws a warning about the C ABI on wasm32 with Rust 1.88.
    ending: &Ending,
) {
    end(breaker, Ticket { stamp, started, waiting_since }, *ending);
}

#[inline(never)]
pub(super) extern "C" fn abandon(
    breaker: &Breaker,
    stamp: Stamp,
    started: Moment,
    waiting_since: Moment,
    progress: Progress,
) {
    report(breaker, Ticket { stamp, started, waiting_since }, progress.ending(), None);
}

#[inline(never)]
pub(super) extern "C" fn unwind(marked_for: Option<&Breaker>) {
    if let Some(breaker) = marked_for {
        report(breaker, nesting::pop().ticket, Ending::Panicked, None);
    }
}

#[inline(always)]
fn end(breaker: &Breaker, ticket: Ticket, ending: Ending) {
    let is_counted = ending.is_success()
        && (breaker.engine.count_success(ticket, ending) || may_pass_over(breaker, ticket));
    if !is_counted {
        report(breaker, ticket, ending, None);
    }
}

/// Whether it is an inner call whose success changes nothing.
#[inline(always)]
pub(super) fn may_pass_over(breaker: &Breaker, ticket: Ticket) -> bool {
    ticket.stamp.is(Role::Inner)
        && nesting::get(breaker).is_some_and(|nest| breaker.engine.may_pass_over(ticket, &nest))
}

#[inline(never)]
pub(super) fn report(breaker: &Breaker, ticket: Ticket, ending: Ending, text: Option<Arc<str>>) {
    // The slot goes back first, so that a slow listener cannot keep it.
    breaker.engine.give_back_slot(ticket, None);
    step_within(breaker, |machine, nest| machine.finish_within(nest, ticket, ending, text));
}

/// Takes a step that may also change the call around this one.
#[inline]
pub(super) fn step_within<T>(
    breaker: &Breaker,
    act: impl FnOnce(&mut Machine, Option<&mut Nest>) -> T,
) -> T {
    let before = nesting::get(breaker);
    let mut nest = before;
    let (result, pending) =
        breaker.engine.step(Access::Call, |machine| act(machine, nest.as_mut()));
    if let Some((before, nest)) = before.zip(nest) {
        breaker.engine.give_back_slot(before.ticket, Some(nest.ticket));
        nesting::set(breaker, nest);
    }
    pending.into_iter().for_each(|pending| breaker.tell_listeners(pending));
    result
}

/// The call's clocks are running, so listeners are left to a later step.
#[cold]
pub(super) fn set_probe_kind(breaker: &Breaker, ticket: Ticket, kind: ProbeKind) {
    breaker.engine.step(Access::Call, |machine| machine.set_probe_kind(ticket, kind));
}
