//! One declared breaker or one key at one moment, and how badly it is doing.

use crate::breaker::{Breaker, Entry};
use crate::machine::{Snapshot, State};
use std::cmp::Reverse;

pub(super) struct Reading {
    pub(super) name: String,
    /// For a keyed breaker, it has the totals of all the keys, and any force on all of them.
    pub(super) snapshot: Snapshot,
    /// For a keyed breaker, its live keys.
    pub(super) keys: Option<Vec<Reading>>,
}

impl Reading {
    pub(super) fn of_breaker(breaker: &Breaker) -> Self {
        Self { name: breaker.name().into(), snapshot: breaker.snapshot(), keys: None }
    }

    pub(super) fn of(entry: &Entry) -> Self {
        let mut reading = Self::of_breaker(&entry.whole());
        if let Entry::Group(group) = entry {
            let mut totals = group.retired();
            let keys: Vec<_> = group.members().iter().map(|it| Self::of_breaker(it)).collect();
            keys.iter().for_each(|key| totals += key.snapshot.totals());
            reading.snapshot.set_totals(totals);
            reading.snapshot.in_flight = keys.iter().map(|key| key.snapshot.in_flight).sum();
            reading.keys = Some(keys);
        }
        reading
    }

    /// Whether on-call should look at it.
    pub(super) fn is_troubled(&self) -> bool {
        let is_limited =
            self.snapshot.in_flight_limit.is_some_and(|it| self.snapshot.in_flight >= it);
        self.snapshot.state != State::Closed || is_limited || self.keys().any(Self::is_troubled)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Self> {
        self.keys.iter().flatten()
    }

    /// The worst comes first: a real outage before a shadow one, and a busy one before an idle one.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let is_real = self.is_troubled() && !self.snapshot.shadow;
        (Reverse((is_real, self.is_troubled(), self.calls_lost())), self.name.clone())
    }

    /// For a keyed breaker it is that of the worst key, so that thousands of idle hosts do not add
    /// up to more than one busy dependency.
    fn calls_lost(&self) -> u64 {
        let own = self.snapshot.outage.as_ref().map(|it| it.rejected + it.would_reject);
        self.keys().map(Self::calls_lost).chain(own).max().unwrap_or(0)
    }
}
