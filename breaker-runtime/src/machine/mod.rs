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

mod admission;
mod average;
mod crowding;
mod deferred;
mod ending;
mod failure;
mod fast_path;
#[cfg(test)]
mod fast_path_tests;
mod latency;
mod limit;
mod limiting;
mod moment;
mod nest;
mod orders;
mod outage;
mod outbox;
mod pace;
mod peers;
mod probing;
mod queue;
mod readiness;
mod reason;
mod reconfigure;
mod recovery;
mod refusal;
mod reserve;
mod retry;
mod snapshot;
mod state;
mod streams;
#[cfg(test)]
mod tests;
mod ticket;
mod trip;
mod verdict;
mod waiting;

use crate::config::{Nanos, Rules};
use crowding::Crowding;
use failure::FailureRecord;
use latency::Latency;
use limit::Limiter;
use orders::Forces;
use outage::Onset;
use outbox::Outbox;
use pace::Pace;
use peers::Hold;
use queue::Queue;
use recovery::{Backoff, Probes, Ramp, Unanswered};
use reserve::Reserve;
use retry::Budget;
use std::{sync::Arc, time::Duration};
use streams::Streams;
use trip::{Context, Trip};

pub(crate) use admission::Arrival;
pub use ending::{Ending, Outcome};
pub use failure::{Failure, FailureKind};
pub(crate) use fast_path::{Batch, FastPath, Limit};
pub(crate) use latency::{Latencies, Slowest};
pub(crate) use moment::{Moment, nanos, rounded};
pub(crate) use nest::{Nest, Within};
pub(crate) use orders::{Force, Order, Position, Source};
pub use outage::Outage;
pub(crate) use outbox::Change;
pub(crate) use pace::LARGEST_BATCH;
pub(crate) use peers::Attempt;
pub(crate) use queue::Place;
pub use reason::Reason;
pub(crate) use recovery::ProbeKind;
pub use refusal::RejectedReason;
pub(crate) use refusal::{Refusal, Refusing};
pub(crate) use retry::Attempts;
pub use snapshot::Snapshot;
pub(crate) use snapshot::{TotalRow, Totals};
pub use state::State;
pub(crate) use streams::Flow;
pub(crate) use ticket::{Role, Stamp, Ticket};

/// A breaker is *new*, and follows fixed rules, until it has admitted more calls than this.
const NEW_FOR_CALLS: u64 = 20;

/// A [`State`], with what the machine needs to know while it is in that state.
#[derive(Debug)]
enum Phase {
    Closed,
    /// Callers are told to wait longer by `margin`.
    Open {
        since: Moment,
        until: Moment,
        margin: Nanos,
    },
    HalfOpen(Box<Probes>),
    RampingUp(Ramp),
    Forced(Force),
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
    crowding: Option<Box<Crowding>>,
    reserve: Reserve,
    queue: Option<Box<Queue>>,
    budget: Option<Box<Budget>>,
    latency: Latency,
    streams: Option<Box<Streams>>,
    pace: Pace,
    /// When calls last ceased to be judged, as they do at an opening or a force.
    judged_until: Moment,
    /// Whether the last call that failed or was dropped had had to wait.
    failures_wait: bool,
    /// The latest time that a `RetryAfter` behind this outage has asked for.
    asked_until: Moment,
    backoff: Backoff,
    unanswered: Unanswered,
    /// It is seeded from outside, so the machine stays a function of its inputs.
    rng: fastrand::Rng,
    hold: Hold,
    forces: Option<Box<Forces>>,
    last_failure: Option<FailureRecord>,
    /// It exists during an outage.
    onset: Option<Box<Onset>>,
    /// That of the outage that a recovery has ended, which goes on if there is a relapse.
    last_onset: Option<Box<Onset>>,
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
            crowding: None,
            reserve: Reserve::default(),
            queue: None,
            budget: None,
            latency: Latency::default(),
            streams: None,
            pace: Pace::new(now),
            judged_until: now,
            failures_wait: false,
            asked_until: Moment(0),
            backoff: Backoff::begin(now, 0),
            unanswered: Unanswered::default(),
            rng: fastrand::Rng::with_seed(seed),
            hold: Hold::None,
            forces: None,
            last_failure: None,
            onset: None,
            last_onset: None,
            outbox: Outbox::default(),
        };
        machine.set_up_limiter(false);
        machine
    }

    /// Lets time pass. It never runs backwards, though threads may report it out of order.
    pub(crate) fn advance(&mut self, now: Moment) {
        // A force ends at its own time, however much later that is noticed.
        while let Some(end) = self.force().and_then(Force::end).filter(|&end| end <= now) {
            self.now = self.now.max(end);
            self.end_force_if_due();
        }
        self.now = self.now.max(now);
        self.trip.advance(self.now);
        self.end_crowding_if_over();
        match &self.phase {
            Phase::Open { until, .. } if self.now >= self.held_until().max(*until) => {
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
            Phase::Forced(force) => force.state(),
        }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot {
            state: self.state(),
            retry_after: self.wait_left().map(Duration::from_nanos),
            force_ends_in: self.force_left(),
            force_so_far: self.force_so_far(),
            crowding_so_far: self.crowding_so_far(),
            outage: self.outage(),
            last_failure: self.last_failure(),
            shadow: self.rules.shadow,
            in_flight: self.rules.max_in_flight.map_or(self.in_flight(), |_| self.slots_held),
            in_flight_limit: self.limit(),
            waiting: self.waiting(),
            usual_latency: self.latency.usual().map(Duration::from_nanos),
            ..Snapshot::default()
        };
        snapshot.set_totals(self.totals);
        self.trip.describe(&self.rules, self.context(0), &mut snapshot);
        snapshot
    }

    fn outage(&self) -> Option<Outage> {
        self.onset.as_ref().map(|onset| onset.as_of(self.now, &self.totals))
    }

    fn last_failure(&self) -> Option<Failure> {
        self.last_failure.as_ref().map(|failure| failure.as_of(self.now))
    }

    fn force_left(&self) -> Option<Duration> {
        self.force()?.end().map(|end| Duration::from_nanos(end.since(self.now)))
    }

    /// While open or half-open: when the wait ends or ended, or else when the last probe began.
    pub(crate) fn last_probe_chance(&self) -> Option<Moment> {
        match &self.phase {
            Phase::Open { until, .. } => Some(*until),
            Phase::HalfOpen(probes) => Some(probes.last_active),
            _ => None,
        }
    }

    /// If it is failing, hanging, open or recovering, the last moment that showed it, or the end of its wait.
    pub(crate) fn last_trouble(&self) -> Option<Moment> {
        match self.phase {
            Phase::RampingUp(_) => Some(self.now),
            _ => self
                .last_probe_chance()
                .or_else(|| self.trip.failing_at(&self.rules).max(self.latency.last_unanswered())),
        }
    }

    pub(crate) fn period(&self) -> u64 {
        self.period
    }

    /// Whether calls can open it.
    fn is_judging(&self) -> bool {
        matches!(self.phase, Phase::Closed | Phase::RampingUp(_))
    }

    fn is_new(&self) -> bool {
        self.admitted <= NEW_FOR_CALLS
    }

    fn in_flight(&self) -> u64 {
        self.in_flight.try_into().unwrap_or(0)
    }

    /// `took` is the time of the call that is being judged, if it is known.
    fn context(&self, took: Nanos) -> Context {
        // A quick failure comes back ahead of the successes that began with it.
        let usual = self.latency.usual().filter(|&usual| usual > 0);
        let head_start = usual.map_or(1.0, |usual| (1.0 - took as f64 / usual as f64).max(0.0));
        let pending = self.in_flight() as f64 * head_start;
        Context {
            now: self.now,
            took,
            pending,
            spacing: self.pace.spacing(),
            is_new: self.is_new(),
        }
    }

    /// Ends an outage, by way of a ramp-up if there is to be one.
    pub(crate) fn recover(&mut self, reason: Reason) {
        let ramp = self.rules.ramp_up.map(|_| Phase::RampingUp(Ramp::new(self.now)));
        let backoff = self.backoff.ended(self.now);
        self.close(ramp.unwrap_or(Phase::Closed), reason);
        self.tell_limiter_of_closing();
        self.backoff = backoff;
    }

    /// Forgets the recent failures, and enters a phase in which calls run.
    fn close(&mut self, phase: Phase, reason: Reason) {
        self.trip.restart(&self.rules, self.now);
        self.backoff = Backoff::begin(self.now, self.totals.calls());
        self.unanswered = Unanswered::default();
        (self.hold, self.asked_until) = (Hold::None, Moment(0));
        // The event sums up the outage, so that is forgotten only afterwards.
        self.begin_period(phase, reason);
        self.last_onset = self.onset.take();
        self.begin_release();
        self.forget_broken_streams();
    }

    fn begin_period(&mut self, phase: Phase, reason: Reason) {
        self.period += 1;
        self.enter(phase, reason);
    }

    /// Every change of state comes through here.
    fn enter(&mut self, phase: Phase, reason: Reason) {
        let (from, was_judging) = (self.state(), self.is_judging());
        self.phase = phase;
        match (was_judging, self.is_judging()) {
            (true, false) => self.judged_until = self.now,
            (false, true) => self.pace.skip(self.now.since(self.judged_until)),
            _ => {}
        }
        if from != self.state() {
            self.report(from, reason);
        }
    }

    /// Tells listeners of something that does not change the state.
    pub(crate) fn notify(&mut self, reason: Reason) {
        self.report(self.state(), reason);
    }

    fn report(&mut self, from: State, reason: Reason) {
        self.outbox.push(Change {
            from,
            to: self.state(),
            reason,
            last_failure: self.last_failure().filter(|_| reason.follows_a_failure()),
            wait: self.wait_left().map(Duration::from_nanos).or(self.force_left()),
            outage: self.outage(),
            shadow: self.rules.shadow,
        });
    }
}
