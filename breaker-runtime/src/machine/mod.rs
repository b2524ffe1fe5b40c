//! The breaker itself: a pure state machine, with no clock, lock or atomic.
//!
//! ```text
//!            threshold or rate            wait over
//!   Closed ────────────────────▶ Open ───────────────▶ HalfOpen
//!     ▲                          ▲  ▲   a probe fails    │  │
//!     │        threshold or rate │  └────────────────────┘  │ enough good probes
//!     └───────── RampingUp ──────┘◀─────────────────────────┘ (straight to Closed
//!     ramp over                                                without `ramp_up`)
//! ```
//!
//! [`Machine::advance`] tells it the time, and every other input happens at that time.
//!
//! A *period* is a generation number. It increases at each force, reset and change of state, except
//! at the end of a ramp-up. An admitted call gets a [`Ticket`] that names the current period. If
//! the call ends in a later period, it adds to the totals and changes nothing else.

mod calls;
mod control;
mod fast_path;
#[cfg(test)]
mod fast_path_tests;
mod moment;
mod outbox;
mod reason;
mod recovery;
mod snapshot;
mod state;
mod ticket;
mod trip;

use crate::config::{Nanos, Rules};
use outbox::Outbox;
use recovery::{Probes, Ramp, Waits};
use std::time::Duration;
use trip::Trip;

pub(crate) use control::Source;
pub(crate) use fast_path::FastPath;
pub(crate) use moment::{Moment, nanos};
pub(crate) use outbox::Change;
pub use reason::Reason;
pub use snapshot::Snapshot;
pub(crate) use snapshot::{Total, Totals};
pub use state::State;
pub use ticket::Outcome;
pub(crate) use ticket::{Ending, Refusal, Role, Stamp, Ticket};

/// A [`State`], with what the machine needs to know while it is in that state.
#[derive(Debug)]
enum Phase {
    Closed,
    Open { since: Moment, until: Moment },
    HalfOpen(Probes),
    RampingUp(Ramp),
    ForcedOpen(Source),
    ForcedClosed(Source),
}

#[derive(Debug)]
pub(crate) struct Machine {
    now: Moment,
    trip: Trip,
    pub(crate) totals: Totals,
    phase: Phase,
    period: u64,
    rules: Rules,
    waits: Waits,
    /// See [`lease_probes`](Self::lease_probes).
    probe_lease: Option<Moment>,
    /// How often [`reset`](Self::reset) was called.
    resets: u64,
    pub(crate) outbox: Outbox,
}

impl Machine {
    pub(crate) fn new(rules: Rules, now: Moment, seed: u64) -> Self {
        Self {
            now,
            trip: Trip::new(&rules, now),
            totals: Totals::default(),
            phase: Phase::Closed,
            period: 0,
            rules,
            waits: Waits::new(seed),
            probe_lease: None,
            resets: 0,
            outbox: Outbox::default(),
        }
    }

    /// Lets time pass. It never runs backwards, though threads may report it out of order.
    pub(crate) fn advance(&mut self, now: Moment) {
        self.now = self.now.max(now);
        self.trip.advance(self.now);
        match &self.phase {
            Phase::Open { until, .. } if self.now >= *until => {
                self.begin_period(Phase::HalfOpen(Probes::new(*until)), Reason::WaitOver);
            }
            Phase::RampingUp(ramp) if ramp.is_over(self.rules.ramp_up.unwrap_or(0), self.now) => {
                // The period goes on, so that the calls in flight still count.
                self.enter(Phase::Closed, Reason::RampedUp);
            }
            _ => {}
        }
    }

    pub(crate) fn now(&self) -> Moment {
        self.now
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    pub(crate) fn state(&self) -> State {
        match self.phase {
            Phase::Closed => State::Closed,
            Phase::Open { .. } => State::Open,
            Phase::HalfOpen(_) => State::HalfOpen,
            Phase::RampingUp(_) => State::RampingUp,
            Phase::ForcedOpen(_) => State::ForcedOpen,
            Phase::ForcedClosed(_) => State::ForcedClosed,
        }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot {
            state: self.state(),
            retry_after: self.wait_left().map(Duration::from_nanos),
            shadow: self.rules.shadow,
            ..self.totals.to_snapshot()
        };
        self.trip.describe(&mut snapshot);
        snapshot
    }

    /// What is left of the wait, while open.
    pub(crate) fn wait_left(&self) -> Option<Nanos> {
        match self.phase {
            Phase::Open { until, .. } => Some(until.since(self.now)),
            _ => None,
        }
    }

    /// While open or half-open: when the wait ends or ended, or else when the last probe began.
    pub(crate) fn last_probe_chance(&self) -> Option<Moment> {
        match &self.phase {
            Phase::Open { until, .. } => Some(*until),
            Phase::HalfOpen(probes) => Some(probes.last_active),
            _ => None,
        }
    }

    /// The stamp of a call that is admitted while closed in the current period.
    pub(crate) fn ordinary_stamp(&self) -> Stamp {
        Stamp::new(self.period, Role::Ordinary)
    }

    fn probe_slots(&self) -> u64 {
        self.probe_lease.map_or(self.rules.probes, |until| u64::from(self.now < until))
    }

    fn open(&mut self, reason: Reason, retry_after: Nanos) {
        let until = self.now.plus(self.waits.next(&self.rules, retry_after));
        self.open_until(until, reason);
    }

    pub(crate) fn open_until(&mut self, until: Moment, reason: Reason) {
        self.totals.opened += 1;
        self.begin_period(Phase::Open { since: self.now, until }, reason);
    }

    /// Ends an outage, by way of a ramp-up if there is to be one.
    pub(crate) fn recover(&mut self, reason: Reason) {
        let ramp = self.rules.ramp_up.map(|_| Phase::RampingUp(Ramp::new(self.now)));
        self.close(ramp.unwrap_or(Phase::Closed), reason);
    }

    /// Forgets the recent failures, and enters a phase in which calls run.
    fn close(&mut self, phase: Phase, reason: Reason) {
        self.trip = Trip::new(&self.rules, self.now);
        self.waits.failed_probes = 0;
        self.begin_period(phase, reason);
    }

    fn begin_period(&mut self, phase: Phase, reason: Reason) {
        self.period += 1;
        self.enter(phase, reason);
    }

    /// Every change of state comes through here.
    fn enter(&mut self, phase: Phase, reason: Reason) {
        let from = self.state();
        self.phase = phase;
        if from != self.state() {
            self.outbox.push(from, self.state(), reason);
        }
    }

    /// Tells listeners of something that does not change the state.
    pub(crate) fn notify(&mut self, reason: Reason) {
        self.outbox.push(self.state(), self.state(), reason);
    }
}
