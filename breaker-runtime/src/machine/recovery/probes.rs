//! The probes that are in flight, and the slots that they hold.

use crate::config::Nanos;
use crate::machine::Moment;
use std::collections::VecDeque;

/// What a probe is doing, which decides how long it may hold its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeKind {
    /// It has not returned `Pending`, so it may be holding a thread.
    Blocking,
    Waiting,
    /// It is a stream that has yet to give an item.
    Stream,
}

/// The time for each [`ProbeKind`].
pub(in crate::machine) type ProbeTimeouts = [Nanos; 3];

/// One half-open period.
#[derive(Debug)]
pub(in crate::machine) struct Probes {
    /// When each probe that holds a slot started. That also identifies the slot: probes that start
    /// together are interchangeable.
    slots: Vec<(Moment, ProbeKind)>,
    pub(in crate::machine) good: u64,
    /// When the last probe started, or when the period began if none has.
    pub(in crate::machine) last_active: Moment,
}

impl Probes {
    pub(in crate::machine) fn new(since: Moment) -> Box<Self> {
        Box::new(Self { slots: Vec::new(), good: 0, last_active: since })
    }

    /// Those that have timed out give up their slots first.
    pub(in crate::machine) fn take_slot(&mut self, timeouts: ProbeTimeouts, now: Moment) {
        self.slots.retain(|&(started, kind)| now < started.plus(timeouts[kind as usize]));
        self.slots.push((now, ProbeKind::Blocking));
        self.last_active = now;
    }

    /// If probes hold every slot, when the first of them times out.
    pub(in crate::machine) fn full_until(
        &self,
        slots: u64,
        timeouts: ProbeTimeouts,
        now: Moment,
    ) -> Option<Moment> {
        let ends = self.slots.iter().map(|&(started, kind)| started.plus(timeouts[kind as usize]));
        let ends = ends.filter(|&end| now < end);
        ends.clone().min().filter(|_| ends.count() as u64 >= slots)
    }

    // These three do nothing if the slot has timed out and gone to another caller.

    pub(in crate::machine) fn release(&mut self, started: Moment) {
        self.slots.iter().position(|it| it.0 == started).map(|place| self.slots.remove(place));
    }

    pub(in crate::machine) fn restart(&mut self, started: Moment, now: Moment) {
        self.slots.iter_mut().filter(|it| it.0 == started).take(1).for_each(|it| it.0 = now);
    }

    pub(in crate::machine) fn set_kind(&mut self, started: Moment, kind: ProbeKind) {
        let slots = self.slots.iter_mut().filter(|it| **it == (started, ProbeKind::Blocking));
        slots.take(1).for_each(|it| it.1 = kind);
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
        self.0.binary_search(&started).into_iter().for_each(|place| _ = self.0.remove(place));
    }

    pub(in crate::machine) fn has(&self, started: Moment) -> bool {
        self.0.binary_search(&started).is_ok()
    }

    pub(in crate::machine) fn has_later_than(&self, moment: Moment) -> bool {
        self.0.back().is_some_and(|&last| last > moment)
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
