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
            reading.snapshot.waiting = keys.iter().map(|key| key.snapshot.waiting).sum();
            reading.keys = Some(keys);
        }
        reading
    }

    /// Whether on-call should look at it.
    pub(super) fn is_troubled(&self) -> bool {
        self.has_trouble_of_its_own() || self.keys().any(Self::is_troubled)
    }

    fn has_trouble_of_its_own(&self) -> bool {
        let Snapshot { state, in_flight, in_flight_limit, .. } = self.snapshot;
        let is_at_its_limit =
            self.keys.is_none() && in_flight_limit.is_some_and(|it| in_flight >= it);
        state != State::Closed || is_at_its_limit
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Self> {
        self.keys.iter().flatten()
    }

    /// The worst comes first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.severity()), self.name.clone())
    }

    /// A real outage is worse than a shadow or an idle one, and after that the calls refused decide.
    /// A keyed breaker goes by its worst key, so that thousands of quiet hosts do not add up to more
    /// than one busy dependency.
    fn severity(&self) -> (bool, bool, u64) {
        let Snapshot { state, shadow, outage, force_so_far, .. } = &self.snapshot;
        let is_troubled = self.has_trouble_of_its_own();
        let can_refuse = *state == State::ForcedOpen || !(*shadow || *state == State::ForcedClosed);
        let in_outage = outage.as_ref().map(|it| it.rejected + it.would_reject);
        let refused = in_outage.or(force_so_far.map(|(_, refused)| refused));
        // The limit has no beginning to count from.
        let refused = refused.unwrap_or(if is_troubled { self.snapshot.rejected } else { 0 });
        let own = (is_troubled && can_refuse && !self.snapshot.is_idle(), is_troubled, refused);
        self.keys().map(Self::severity).fold(own, Ord::max)
    }
}
