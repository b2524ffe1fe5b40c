//! A spell of refusals at `max_in_flight`. Whether the limit is full at any one instant says little.

use super::{Machine, Moment, Reason};
use crate::config::{Amount, Nanos, SECOND};
use std::time::Duration;

/// It is over once no call has been refused for this long.
const OVER_AFTER: Nanos = 10 * SECOND;

#[derive(Debug)]
pub(super) struct Crowding {
    since: Moment,
    last: Moment,
    refused: u64,
}

impl Machine {
    /// A call has found no room. Under `shadow`, it runs all the same.
    pub(super) fn note_crowding(&mut self) {
        if let Some(limit) =
            self.limit().filter(|_| self.crowding.is_none() && self.has_fixed_limit())
        {
            self.notify(Reason::LimitReached { limit });
        }
        let now = self.now;
        let crowding = self
            .crowding
            .get_or_insert_with(|| Box::new(Crowding { since: now, last: now, refused: 0 }));
        (crowding.last, crowding.refused) = (now, crowding.refused + 1);
    }

    #[inline]
    pub(super) fn end_crowding_if_over(&mut self) {
        let over = self.crowding.take_if(|it| self.now.since(it.last) >= OVER_AFTER);
        if let Some(over) = over.filter(|_| self.has_fixed_limit()) {
            self.notify(Reason::LimitNoLongerReached { refused: over.refused });
        }
    }

    /// How long it has lasted, and the calls that it has refused.
    pub(super) fn crowding_so_far(&self) -> Option<(Duration, u64)> {
        self.crowding
            .as_ref()
            .map(|it| (Duration::from_nanos(self.now.since(it.since)), it.refused))
    }

    /// An automatic limit has events of its own.
    fn has_fixed_limit(&self) -> bool {
        matches!(self.rules.max_in_flight, Some(Amount::Fixed(_)))
    }
}
