//! The probes that are in flight, and the slots that they hold.

use crate::config::{Nanos, SECOND};
use crate::machine::Moment;
use std::collections::VecDeque;

/// The longest that a stream holds a slot while it waits for its first item.
const STREAM_TIMEOUT: Nanos = SECOND;

/// One half-open period.
#[derive(Debug)]
pub(in crate::machine) struct Probes {
    /// When each probe that holds a slot started, oldest first. The start time also identifies a
    /// slot. Probes that start together expire together, so their slots are interchangeable.
    slots: VecDeque<Moment>,
    /// The same for the probes that are streams.
    streams: VecDeque<Moment>,
    pub(in crate::machine) good: u64,
    /// When the last probe started, or when the period began if none has.
    pub(in crate::machine) last_active: Moment,
}

impl Probes {
    pub(in crate::machine) fn new(since: Moment) -> Box<Self> {
        Box::new(Self {
            slots: VecDeque::new(),
            streams: VecDeque::new(),
            good: 0,
            last_active: since,
        })
    }

    /// Those that have timed out give up their slots first.
    pub(in crate::machine) fn take_slot(&mut self, timeout: Nanos, now: Moment) {
        self.slots.retain(|started| now < started.plus(timeout));
        self.streams.retain(|started| now < started.plus(timeout.min(STREAM_TIMEOUT)));
        self.slots.push_back(now);
        self.last_active = now;
    }

    /// If probes hold every slot, when the first of them times out.
    pub(in crate::machine) fn full_until(
        &self,
        slots: u64,
        timeout: Nanos,
        now: Moment,
    ) -> Option<Moment> {
        let calls = self.slots.iter().map(|started| started.plus(timeout));
        let streams = self.streams.iter().map(|started| started.plus(timeout.min(STREAM_TIMEOUT)));
        let ends = calls.chain(streams).filter(|&end| now < end);
        ends.clone().min().filter(|_| ends.count() as u64 >= slots)
    }

    // These three do nothing if the slot has timed out and gone to another caller.

    pub(in crate::machine) fn release(&mut self, started: Moment) {
        _ = remove(&mut self.slots, started) || remove(&mut self.streams, started);
    }

    pub(in crate::machine) fn restart(&mut self, started: Moment, now: Moment) {
        if remove(&mut self.slots, started) {
            self.slots.push_back(now);
        } else if remove(&mut self.streams, started) {
            self.streams.push_back(now);
        }
    }

    pub(in crate::machine) fn shorten(&mut self, started: Moment) {
        if remove(&mut self.slots, started) {
            self.streams.insert(self.streams.partition_point(|&it| it <= started), started);
        }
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

    pub(in crate::machine) fn has(&self, started: Moment) -> bool {
        self.0.binary_search(&started).is_ok()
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

/// Says whether it was there.
fn remove(starts: &mut VecDeque<Moment>, started: Moment) -> bool {
    starts.binary_search(&started).is_ok_and(|place| starts.remove(place).is_some())
}
