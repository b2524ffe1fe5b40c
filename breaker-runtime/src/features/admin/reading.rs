//! One declared breaker or one key at one moment, and how badly it is doing.

use crate::breaker::{Breaker, Entry};
use crate::machine::{Snapshot, State};
use std::{cmp::Reverse, time::Duration};

pub(super) struct Reading {
    pub(super) name: String,
    /// For a keyed breaker, it has the totals of all the keys, and any force on all of them.
    pub(super) snapshot: Snapshot,
    /// Refusals a second, if it has been read for long enough to know.
    pub(super) refused_lately: Option<f64>,
    /// For a keyed breaker, its live keys.
    pub(super) keys: Option<Vec<Reading>>,
}

impl Reading {
    pub(super) fn of_breaker(breaker: &Breaker) -> Self {
        Self {
            name: breaker.name().into(),
            snapshot: breaker.snapshot(),
            refused_lately: None,
            keys: None,
        }
    }

    pub(super) fn of(entry: &Entry) -> Self {
        let mut reading = Self::of_breaker(&entry.whole());
        if let Entry::Group(group) = entry {
            let (mut totals, mut keys) = (group.retired(), Vec::new());
            group.for_each(&mut |member| keys.push(Self::of_breaker(&member)));
            keys.iter().for_each(|key| reading.snapshot.add_key(&key.snapshot, &mut totals));
            reading.snapshot.set_totals(totals);
            reading.keys = Some(keys);
        }
        reading
    }

    /// Whether on-call should look at it.
    pub(super) fn is_troubled(&self) -> bool {
        self.has_trouble_of_its_own() || self.keys().any(Self::is_troubled)
    }

    fn has_trouble_of_its_own(&self) -> bool {
        self.snapshot.state != State::Closed || self.snapshot.crowding_so_far.is_some()
    }

    /// How long its outage, its force or its spell at the limit has lasted, and the calls that it has refused.
    pub(super) fn trouble_so_far(&self) -> Option<(Duration, u64)> {
        let Snapshot { outage, force_so_far, crowding_so_far, .. } = &self.snapshot;
        let outage = outage.as_ref().map(|it| (it.duration, it.rejected + it.would_reject));
        outage.or(*force_so_far).or(*crowding_so_far)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Self> {
        self.keys.iter().flatten()
    }

    /// The worst comes first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.severity()), self.name.clone())
    }

    /// A real outage is worse than a shadow or an idle one, and after that the calls being refused now decide.
    /// A keyed breaker goes by its worst key, so that thousands of quiet hosts do not add up to more
    /// than one busy dependency.
    fn severity(&self) -> (bool, bool, [u64; 2]) {
        let Snapshot { state, shadow, .. } = &self.snapshot;
        let is_troubled = self.has_trouble_of_its_own();
        let can_refuse = *state == State::ForcedOpen || !(*shadow || *state == State::ForcedClosed);
        let (time, refused) = self.trouble_so_far().unwrap_or_default();
        // One that has only just opened has lost at least the call that opened it.
        let mean = (refused + u64::from(is_troubled)) as f64 / time.as_secs_f64().max(1.0);
        let per_hour =
            [self.refused_lately.unwrap_or(mean), mean].map(|rate| (3600.0 * rate) as u64);
        let own = (is_troubled && can_refuse && !self.snapshot.is_idle(), is_troubled, per_hour);
        self.keys().map(Self::severity).fold(own, Ord::max)
    }
}
