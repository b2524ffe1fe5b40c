//! The slots of one half-open period.

use crate::config::Nanos;
use crate::machine::Moment;
use std::collections::VecDeque;

#[derive(Debug)]
pub(in crate::machine) struct Probes {
    /// When each probe in flight started, oldest first. The start time also identifies a slot.
    /// Probes that start together expire together, so their slots are interchangeable.
    out: VecDeque<Moment>,
    pub(in crate::machine) good: u64,
    /// When the last probe started, or when the period began if none has.
    pub(in crate::machine) last_active: Moment,
}

impl Probes {
    pub(in crate::machine) fn new(since: Moment) -> Self {
        Self { out: VecDeque::new(), good: 0, last_active: since }
    }

    /// How many probes hold a slot. Those that have timed out give theirs up first.
    pub(in crate::machine) fn in_flight(&mut self, timeout: Nanos, now: Moment) -> u64 {
        while self.out.front().is_some_and(|&started| now.since(started) >= timeout) {
            self.out.pop_front();
        }
        self.out.len() as u64
    }

    pub(in crate::machine) fn reserve(&mut self, slots: u64, timeout: Nanos, now: Moment) -> bool {
        let free = self.in_flight(timeout, now) < slots;
        if free {
            self.out.push_back(now);
            self.last_active = now;
        }
        free
    }

    /// If probes hold every slot, when the first of them times out.
    pub(in crate::machine) fn full_until(&self, slots: u64, timeout: Nanos) -> Option<Moment> {
        self.out
            .front()
            .filter(|_| self.out.len() as u64 >= slots)
            .map(|oldest| oldest.plus(timeout))
    }

    /// Does nothing if the slot has timed out and gone to another caller.
    pub(in crate::machine) fn release(&mut self, started: Moment) {
        if let Ok(slot) = self.out.binary_search(&started) {
            self.out.remove(slot);
        }
    }
}
