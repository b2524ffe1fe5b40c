//! What a breaker's totals say of its recent calls, when they are read at each exchange.

use crate::config::Nanos;
use crate::machine::{Moment, Totals};

#[derive(Debug, Default)]
pub(super) struct Traffic {
    /// The last reading.
    read: Option<(Moment, Totals)>,
    /// When the last two calls were noticed, the older first.
    calls: [Option<Moment>; 2],
    /// The last success came after the first of these, where that is known, and before the second.
    success: Option<(Option<Moment>, Moment)>,
}

impl Traffic {
    pub(super) fn observe(&mut self, totals: Totals, now: Moment) {
        let last = self.read.replace((now, totals));
        let growth = totals.since(&last.map(|(_, totals)| totals).unwrap_or_default());
        for _ in 0..growth.calls().min(2) {
            self.calls = [self.calls[1], Some(now)];
        }
        if growth.successes > 0 {
            self.success = Some((last.map(|(at, _)| at), now));
        }
    }

    pub(super) fn has_had_two_calls_within(&self, span: Nanos, now: Moment) -> bool {
        self.calls[0].is_some_and(|older| now.since(older) < span)
    }

    pub(super) fn may_have_succeeded_within(&self, span: Nanos, now: Moment) -> bool {
        self.success.is_some_and(|(_, before)| now.since(before) < span)
    }

    pub(super) fn succeeded_after(&self) -> Option<Moment> {
        self.success?.0
    }
}
