//! Recognises a call that is made by the body of another call through the same breaker.
//!
//! If a probe's own inner call were refused, the probe would fail, and the breaker would stay open
//! for ever. And under `max_in_flight`, outer calls could hold every slot that their inner calls
//! need. An async body is marked for each poll, so the mark follows it from thread to thread
//! and does not reach the tasks that it spawns.

use crate::machine::{Role, Stamp, Within};
use crate::{breaker::Breaker, sync::per_thread};
use std::cell::{Cell, RefCell};

per_thread! {
    /// The breakers that have a marked call further up this thread's stack.
    static ENTERED: RefCell<Vec<(*const Breaker, Within)>> = RefCell::new(Vec::new());
}

per_thread! {
    /// Their number. It has no destructor, so the usual answer takes one load.
    static DEPTH: Cell<usize> = Cell::new(0);
}

#[inline(always)]
pub(super) fn within(breaker: &Breaker) -> Within {
    if DEPTH.with(Cell::get) == 0 { Within::Nothing } else { search(breaker) }
}

#[inline(never)]
fn search(breaker: &Breaker) -> Within {
    let find = |list: &RefCell<Vec<(*const Breaker, Within)>>| {
        list.borrow().iter().filter(|it| std::ptr::eq(it.0, breaker)).map(|it| it.1).max()
    };
    ENTERED.try_with(find).ok().flatten().unwrap_or(Within::Nothing)
}

/// Marks the breaker until dropped.
pub(super) struct Nesting(());

impl Nesting {
    /// `None` at thread exit, once the list is gone.
    #[inline(never)]
    pub(super) fn enter(breaker: &Breaker, stamp: Stamp) -> Option<Self> {
        let within = if stamp.is(Role::Ordinary) || stamp.is(Role::Inner) {
            Within::Call
        } else {
            Within::Trial
        };
        ENTERED.try_with(|list| list.borrow_mut().push((breaker, within))).ok()?;
        DEPTH.with(|depth| depth.set(depth.get() + 1));
        Some(Self(()))
    }
}

impl Drop for Nesting {
    #[inline(always)]
    fn drop(&mut self) {
        leave();
    }
}

#[inline(never)]
fn leave() {
    ENTERED.with(|list| list.borrow_mut().pop());
    DEPTH.with(|depth| depth.set(depth.get() - 1));
}
