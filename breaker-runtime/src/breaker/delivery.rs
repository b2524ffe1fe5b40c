//! Telling listeners what has changed, at a bounded cost to any one caller.
//!
//! A listener may use other breakers, whose events must not be delivered inside it: with a thousand
//! keys, that would overflow the stack. So those breakers wait their turn in the thread's queue.

use super::instance::{Breaker, Origin, Owner};
use super::{Event, Handle};
use crate::config::{MILLI, Nanos};
use crate::{engine::Pending, sync::per_thread};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

/// A caller delivers the changes that it caused, and at least one. It delivers more only until this
/// much time has passed, or it has delivered this many.
const MOST_TIME: Nanos = 5 * MILLI;
const MOST_EXTRA_CHANGES: u64 = 1000;

#[derive(Default)]
struct Queue {
    /// Each breaker, with how many changes are owed to it.
    turns: VecDeque<(Handle, u64)>,
    /// The address of each breaker that has been queued, and whether it still is.
    known: BTreeMap<usize, bool>,
}

per_thread! {
    /// It exists while this thread is delivering.
    static QUEUE: RefCell<Option<Queue>> = RefCell::new(None);
}

impl Queue {
    fn push(&mut self, breaker: &Breaker, owed: u64) {
        match self.known.insert(breaker.address(), true) {
            None => self.turns.push_back((breaker.handle(), owed)),
            // A second turn is owed nothing, or two listeners could keep each other going for ever.
            Some(false) => self.turns.push_back((breaker.handle(), 0)),
            Some(true) => {}
        }
    }

    fn pop(&mut self) -> Option<(Handle, u64)> {
        self.turns.pop_front().inspect(|(it, _)| _ = self.known.insert(it.address(), false))
    }
}

impl Breaker {
    #[cold]
    pub(crate) fn tell_listeners(&self, pending: Pending) {
        let owed = pending.caused.max(1);
        let is_queued = |queue: &RefCell<Option<Queue>>| {
            let mut queue = queue.borrow_mut();
            let is_queued = queue.as_mut().map(|queue| queue.push(self, owed)).is_some();
            queue.get_or_insert_default();
            is_queued
        };
        // At thread exit the queue may be gone, and then each breaker delivers for itself.
        if QUEUE.try_with(is_queued).unwrap_or(false) {
            return;
        }
        let clock = &self.engine.environment;
        let (deadline, mut extra) = (clock.now().plus(MOST_TIME), 0..MOST_EXTRA_CHANGES);
        let mut take_turn = |breaker: &Self, owed| {
            let mut owed = 0..owed;
            breaker.deliver(|| {
                owed.next().or_else(|| extra.next().filter(|_| clock.now() < deadline)).is_some()
            });
        };
        take_turn(self, owed);
        while let Ok(Some((next, owed))) = QUEUE.try_with(|it| it.borrow_mut().as_mut()?.pop()) {
            take_turn(&next, owed);
        }
        _ = QUEUE.try_with(RefCell::take);
    }

    fn deliver(&self, may_go_on: impl FnMut() -> bool) {
        let group = match &self.origin {
            Origin::Shared(Owner::Group(whole), _) => Some(&whole.listeners),
            _ => None,
        };
        self.engine.deliver(may_go_on, |change, sequence| {
            let event =
                Event::new(self.shareable_name().clone(), group.is_some(), change, sequence);
            event.announce(group.into_iter().chain([&self.listeners]), &self.engine.environment);
        });
    }
}
