//! Finds the call, if any, whose body is making another call through the same breaker.
//!
//! A call puts its [`Nest`] on the thread's stack while its body runs. An async body does so for each
//! poll, so the mark follows it from thread to thread and does not reach the tasks that it spawns.

use crate::machine::{Moment, Nest, Stamp, Ticket};
use crate::{breaker::Breaker, sync::per_thread};
use std::cell::{Cell, RefCell};

/// A [`Nest`] and the address of its breaker. The fields are copied one by one, since copying a whole
/// struct that has just been written stalls the processor, and made marking take 17 ns.
#[derive(Clone)]
struct Frame {
    /// It is zero if no call is marked.
    breaker: Cell<usize>,
    stamp: Cell<Stamp>,
    started: Cell<Moment>,
    waiting_since: Cell<Moment>,
    inner_calls: Cell<u64>,
    /// Whether there are frames in `BELOW`.
    covers_another: Cell<bool>,
}

impl Frame {
    #[inline(always)]
    fn nest(&self) -> Nest {
        let (stamp, started) = (self.stamp.get(), self.started.get());
        Nest {
            ticket: Ticket { stamp, started, waiting_since: self.waiting_since.get() },
            inner_calls: self.inner_calls.get(),
        }
    }

    #[inline(always)]
    fn set_nest(&self, nest: Nest) {
        self.stamp.set(nest.ticket.stamp);
        self.started.set(nest.ticket.started);
        self.waiting_since.set(nest.ticket.waiting_since);
        self.inner_calls.set(nest.inner_calls);
    }
}

per_thread! {
    /// The innermost frame. It has no destructor, so it takes no check to reach.
    static TOP: Frame = Frame {
        breaker: Cell::new(0),
        stamp: Cell::new(Stamp(0)),
        started: Cell::new(Moment::NEVER),
        waiting_since: Cell::new(Moment::NEVER),
        inner_calls: Cell::new(0),
        covers_another: Cell::new(false),
    };
}

per_thread! {
    /// The other frames, outermost first.
    static BELOW: RefCell<Vec<Frame>> = RefCell::new(Vec::new());
}

/// Whether no call at all is marked on this thread.
#[inline(always)]
pub(super) fn is_empty() -> bool {
    TOP.with(|top| top.breaker.get() == 0)
}

/// The innermost call through `breaker`.
#[inline(always)]
pub(super) fn get(breaker: &Breaker) -> Option<Nest> {
    find(breaker, Frame::nest)
}

/// Puts back what [`get`] gave. No user code may have run in between.
#[inline(always)]
pub(super) fn set(breaker: &Breaker, nest: Nest) {
    find(breaker, |frame| frame.set_nest(nest));
}

#[inline(always)]
fn find<T>(breaker: &Breaker, act: impl Fn(&Frame) -> T) -> Option<T> {
    match TOP.with(|top| (top.breaker.get() == breaker.address(), top.covers_another.get())) {
        (true, _) => Some(TOP.with(act)),
        (false, false) => None,
        (false, true) => BELOW.with(|below| {
            below.borrow().iter().rfind(|it| it.breaker.get() == breaker.address()).map(act)
        }),
    }
}

/// Marks a call until [`pop`]. It fails at thread exit, once the stack is gone.
#[inline(always)]
pub(super) fn push(breaker: &Breaker, nest: Nest) -> bool {
    if !is_empty() && !push_down() {
        return false;
    }
    TOP.with(|top| top.breaker.set(breaker.address()));
    TOP.with(|top| top.set_nest(nest));
    true
}

/// Gives the call back, with whatever its inner calls have changed.
#[inline(always)]
pub(super) fn pop() -> Nest {
    let nest = TOP.with(Frame::nest);
    match TOP.with(|top| top.covers_another.get()) {
        true => pull_up(),
        false => TOP.with(|top| top.breaker.set(0)),
    }
    nest
}

#[inline(never)]
fn push_down() -> bool {
    let is_pushed = BELOW.try_with(|below| below.borrow_mut().push(TOP.with(Frame::clone))).is_ok();
    TOP.with(|top| top.covers_another.set(is_pushed));
    is_pushed
}

#[inline(never)]
extern "C" fn pull_up() {
    let frame = BELOW.with(|below| below.borrow_mut().pop()).expect("it was pushed down");
    TOP.with(|top| {
        top.breaker.set(frame.breaker.get());
        top.set_nest(frame.nest());
        top.covers_another.set(frame.covers_another.get());
    });
}
