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

mod average;
mod calls;
mod control;
mod deferred;
mod fast_path;
#[cfg(test)]
mod fast_path_tests;
mod latency;
mod limit;
mod limiting;
mod moment;
mod outbox;
mod probing;
mod reason;
mod recovery;
mod snapshot;
mod state;
mod ticket;
mod trip;

use crate::config::{Nanos, Rules};
use latency::Latency;
use limit::Limiter;
use outbox::Outbox;
use recovery::{Outage, Probes, Ramp, Unanswered};
use std::{sync::Arc, time::Duration};
use trip::{Context, Trip};

pub(crate) use control::Source;
pub(crate) use fast_path::{FastPath, Limit};
pub(crate) use latency::Slowest;
pub(crate) use moment::{Moment, nanos};
pub(crate) use outbox::Change;
pub use reason::Reason;
pub use snapshot::Snapshot;
pub(crate) use snapshot::{Total, Totals};
pub use state::State;
pub use ticket::{Ending, Outcome, RejectedReason};
pub(crate) use ticket::{Refusal, Role, Stamp, Ticket, Within};

/// A breaker is *new*, and follows fixed rules, until it has admitted more calls than this.
const NEW_FOR_CALLS: u64 = 20;

/// A [`State`], with what the machine needs to know while it is in that state.
#[derive(Debug)]
enum Phase {
    Closed,
    Open { since: Moment, until: Moment },
    HalfOpen(Box<Probes>),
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
    rules: Arc<Rules>,
    /// How many calls it has admitted. This is exact only while it is new.
    admitted: u64,
    /// The timed calls that have not ended. Threads report out of order, so it can dip below zero.
    in_flight: i64,
    /// The calls that hold a slot under `max_in_flight`.
    slots_held: u64,
    /// It exists only if `max_in_flight` is automatic.
    limiter: Option<Box<Limiter>>,
    latency: Latency,
    outage: Outage,
    unanswered: Unanswered,
    /// It is seeded from outside, so the machine stays a function of its inputs.
    rng: fastrand::Rng,
    /// See [`lease_probes`](Self::lease_probes).
    probe_lease: Option<Moment>,
    /// How often [`reset`](Self::reset) was called.
    resets: u64,
    pub(crate) outbox: Outbox,
}

impl Machine {
    pub(crate) fn new(rules: Arc<Rules>, now: Moment, seed: u64) -> Self {
        let mut machine = Self {
            now,
            trip: Trip::new(&rules, now),
            totals: Totals::default(),
            phase: Phase::Closed,
            period: 0,
            rules,
            admitted: 0,
            in_flight: 0,
            slots_held: 0,
            limiter: None,
            latency: Latency::default(),
            outage: Outage::begin(now, 0),
            unanswered: Unanswered::default(),
            rng: fastrand::Rng::with_seed(seed),
            probe_lease: None,
            resets: 0,
            outbox: Outbox::default(),
        };
        machine.set_up_limiter(false);
        machine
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

    pub(crate) fn rules(&self) -> &Arc<Rules> {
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
            in_flight: self.rules.max_in_flight.map_or(self.in_flight(), |_| self.slots_held),
            in_flight_limit: self.limit(),
            usual_latency: self.latency.usual().map(Duration::from_nanos),
            ..self.totals.to_snapshot()
        };
        self.trip.describe(&self.rules, self.context(), &mut snapshot);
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

    /// If it is failing, open or recovering, the last moment that showed it, or the end of its wait.
    pub(crate) fn last_trouble(&self) -> Option<Moment> {
        match self.phase {
            Phase::RampingUp(_) => Some(self.now),
            _ => self.last_probe_chance().or_else(|| self.trip.failing_at(&self.rules)),
        }
    }

    /// The stamp of a call that is admitted while closed in the current period.
    pub(crate) fn ordinary_stamp(&self) -> Stamp {
        Stamp::new(self.period, Role::Ordinary)
    }

    fn is_new(&self) -> bool {
        self.admitted <= NEW_FOR_CALLS
    }

    fn in_flight(&self) -> u64 {
        self.in_flight.try_into().unwrap_or(0)
    }

    fn context(&self) -> Context {
        Context { now: self.now, pending: self.in_flight(), is_new: self.is_new() }
    }

    /// How long it would wait if it opened now, before `RetryAfter` and `jitter`.
    pub(crate) fn next_wait(&self) -> Nanos {
        self.outage.wait(&self.rules, self.is_new())
    }

    fn open(&mut self, reason: Reason, retry_after: Nanos) {
        let calls = self.totals.calls();
        if matches!(self.phase, Phase::Closed | Phase::RampingUp(_)) {
            self.tell_limiter_of_opening();
            let is_relapse = !self.is_new() && self.trip.most_calls_failed_since_closing();
            let relapse = self.outage.relapsed(self.now).filter(|_| is_relapse);
            self.outage = relapse.unwrap_or_else(|| Outage::begin(self.now, calls));
        }
        self.outage.update_interval(self.now, calls);
        let wait = recovery::lengthen(self.next_wait(), retry_after, &self.rules, &mut self.rng);
        self.open_until(self.now.plus(wait), reason);
    }

    /// Opens on another instance's word, for as long as that instance says.
    pub(crate) fn follow(&mut self, until: Moment, reason: Reason) {
        if matches!(self.phase, Phase::Closed | Phase::RampingUp(_)) {
            self.outage = Outage::begin(self.now, self.totals.calls());
        }
        self.open_until(until, reason);
    }

    fn open_until(&mut self, until: Moment, reason: Reason) {
        self.totals.opened += 1;
        self.begin_period(Phase::Open { since: self.now, until }, reason);
    }

    /// Ends an outage, by way of a ramp-up if there is to be one.
    pub(crate) fn recover(&mut self, reason: Reason) {
        let ramp = self.rules.ramp_up.map(|_| Phase::RampingUp(Ramp::new(self.now)));
        let outage = self.outage.ended(self.now);
        self.close(ramp.unwrap_or(Phase::Closed), reason);
        self.tell_limiter_of_closing();
        self.outage = outage;
    }

    /// Forgets the recent failures, and enters a phase in which calls run.
    fn close(&mut self, phase: Phase, reason: Reason) {
        self.trip.restart(&self.rules, self.now);
        self.outage = Outage::begin(self.now, self.totals.calls());
        self.unanswered = Unanswered::default();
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
