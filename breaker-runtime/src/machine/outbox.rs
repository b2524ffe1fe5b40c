//! A queue of the changes that listeners have not been told of yet.

use super::{Failure, Outage, Reason, State};
use std::{collections::VecDeque, time::Duration};

/// A listener that is stuck must not exhaust memory. Past this many changes the oldest are
/// dropped, which shows as a gap in the sequence numbers.
const BACKLOG: usize = 1 << 16;

/// [`Event`](crate::Event) says what each field means.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) from: State,
    pub(crate) to: State,
    pub(crate) reason: Reason,
    pub(crate) last_failure: Option<Failure>,
    pub(crate) wait: Option<Duration>,
    pub(crate) outage: Option<Outage>,
    pub(crate) shadow: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    waiting: VecDeque<Change>,
    /// How many changes there have been. The last that is waiting has this sequence number.
    pushed: u64,
}

impl Outbox {
    pub(super) fn push(&mut self, change: Change) {
        if self.waiting.len() == BACKLOG {
            self.waiting.pop_front();
        }
        self.pushed += 1;
        self.waiting.push_back(change);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(crate) fn pushed(&self) -> u64 {
        self.pushed
    }

    /// The oldest change, and its sequence number.
    pub(crate) fn pop(&mut self) -> Option<(Change, u64)> {
        let next = self.waiting.pop_front()?;
        if self.waiting.is_empty() {
            // Changes are rare and breakers can be many, so the room is not kept.
            self.waiting.shrink_to_fit();
        }
        Some((next, self.pushed - self.waiting.len() as u64))
    }
}
