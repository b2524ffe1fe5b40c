//! A queue of the changes that listeners have not been told of yet.

use super::{Reason, State};
use std::collections::VecDeque;

/// A listener that is stuck must not exhaust memory. Past this many changes the oldest are
/// dropped, which shows as a gap in the sequence numbers.
const BACKLOG: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub(crate) from: State,
    pub(crate) to: State,
    pub(crate) reason: Reason,
    pub(crate) sequence: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    waiting: VecDeque<Change>,
    sequence: u64,
}

impl Outbox {
    pub(super) fn push(&mut self, from: State, to: State, reason: Reason) {
        if self.waiting.len() == BACKLOG {
            self.waiting.pop_front();
        }
        self.sequence += 1;
        self.waiting.push_back(Change { from, to, reason, sequence: self.sequence });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(crate) fn pop(&mut self) -> Option<Change> {
        let next = self.waiting.pop_front();
        if next.is_none() {
            // Changes are rare and breakers can be many, so the room is not kept.
            self.waiting.shrink_to_fit();
        }
        next
    }
}
