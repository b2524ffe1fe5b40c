//! The probes that are in flight, and the slots that they hold.

use crate::config::Nanos;
use crate::machine::Moment;
use std::collections::VecDeque;

/// One half-open period.
#[derive(Debug)]
pub(in crate::machine) struct Probes {
    /// When each probe that holds a slot started, oldest first. The start time also identifies a
    /// slot. Probes that start together expire together, so their slots are interchangeable.
    slots: VecDeque<Moment>,
    pub(in crate::machine) good: u64,
    /// When the last probe started, or when the period began if none has.
    pub(in crate::machine) last_active: Moment,
}

impl Probes {
    pub(in crate::machine) fn new(since: Moment) -> Self {
        Self { slots: VecDeque::new(), good: 0, last_active: since }
    }

    /// How many probes hold a slot. Those that have timed out give theirs up first.
    pub(in crate::machine) fn in_flight(&mut self, timeout: Nanos, now: Moment) -> u64 {
        while self.slots.front().is_some_and(|&started| now.since(started) >= timeout) {
            self.slots.pop_front();
        }
        self.slots.len() as u64
    }

    pub(in crate::machine) fn take_slot(&mut self, now: Moment) {
        self.slots.push_back(now);
        self.last_active = now;
    }

    /// If probes hold every slot, when the first of them times out.
    pub(in crate::machine) fn full_until(&self, slots: u64, timeout: Nanos) -> Option<Moment> {
        let oldest = self.slots.front().filter(|_| self.slots.len() as u64 >= slots);
        oldest.map(|oldest| oldest.plus(timeout))
    }

    /// Does nothing if the slot has timed out and gone to another caller.
    pub(in crate::machine) fn release(&mut self, started: Moment) {
        remove(&mut self.slots, started);
    }
}

/// When each probe that has not ended started, oldest first, whatever period it belongs to.
#[derive(Debug, Default)]
pub(in crate::machine) struct Unanswered(VecDeque<Moment>);

impl Unanswered {
    /// This many probes may hang before the next ones are slowed down.
    const FREE: usize = 16;

    pub(in crate::machine) fn push(&mut self, started: Moment) {
        self.0.push_back(started);
    }

    pub(in crate::machine) fn remove(&mut self, started: Moment) {
        remove(&mut self.0, started);
    }

    pub(in crate::machine) fn has_later_than(&self, started: Moment) -> bool {
        self.0.back().is_some_and(|&last| last > started)
    }

    /// The least time from the latest probe to the next one.
    ///
    /// Once many hang, it is an eighth of the time that they have been hanging for. Their number
    /// then grows only with the logarithm of time: to about 60 in ten minutes, and 150 in a year.
    pub(in crate::machine) fn least_interval(&self) -> Nanos {
        match (self.0.front(), self.0.back()) {
            (Some(&first), Some(last)) if self.0.len() >= Self::FREE => last.since(first) / 8,
            _ => 0,
        }
    }
}

fn remove(starts: &mut VecDeque<Moment>, started: Moment) {
    if let Ok(place) = starts.binary_search(&started) {
        starts.remove(place);
    }
}
