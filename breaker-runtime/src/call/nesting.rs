//! Recognises a call that is made by the body of another call through the same breaker.
//!
//! If a probe's own inner call were refused, the probe would fail, and the breaker would stay open
//! for ever. An async body is marked for each poll, so the mark follows it from thread to thread
//! and does not reach the tasks that it spawns.

use crate::{breaker::Breaker, sync::per_thread};
use std::cell::RefCell;

per_thread! {
    /// The breakers that have a marked call further up this thread's stack.
    static ENTERED: RefCell<Vec<*const Breaker>> = RefCell::new(Vec::new());
}

pub(super) fn is_inside(breaker: &Breaker) -> bool {
    ENTERED.try_with(|list| list.borrow().contains(&&raw const *breaker)).unwrap_or(false)
}

/// Marks the breaker until dropped.
pub(super) struct Nesting(());

impl Nesting {
    /// `None` at thread exit, once the list is gone.
    #[cold]
    pub(super) fn enter(breaker: &Breaker) -> Option<Self> {
        ENTERED.try_with(|list| list.borrow_mut().push(breaker)).ok().map(Self)
    }
}

impl Drop for Nesting {
    #[inline(always)]
    fn drop(&mut self) {
        leave();
    }
}

#[cold]
fn leave() {
    ENTERED.with(|list| list.borrow_mut().pop());
}
