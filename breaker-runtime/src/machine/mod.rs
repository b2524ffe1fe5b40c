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
mod peers;
mod probing;
mod reason;
mod reconfigure;
mod recovery;
mod refusal;
mod snapshot;
mod state;
#[cfg(test)]
mod tests;
mod ticket;
mod trip;
mod verdict;

use crate::config::{Nanos, Rules};
use failure::FailureRecord;
use latency::Latency;
use limit::Limiter;
use orders::Forces;
use outage::Onset;
use outbox::Outbox;
use peers::Hold;
use recovery::{Backoff, Probes, Ramp, Unanswered};
use std::{sync::Arc, time::Duration};
use trip::{Context, Trip};

pub use ending::{Ending, Outcome};
pub use failure::{Failure, FailureKind};
pub(crate) use fast_path::{Batch, FastPath, Limit};
pub(crate) use latency::{Latencies, Slowest};
pub(crate) use moment::{Moment, nanos, rounded};
pub(crate) use nest::{Nest, Within};
pub(crate) use orders::{Force, Order, Position, Source};
pub use outage::Outage;
pub(crate) use outbox::Change;
pub(crate) use peers::Attempt;
pub use reason::Reason;
pub use refusal::RejectedReason;
pub(crate) use refusal::{Refusal, Refusing};
pub use snapshot::Snapshot;
pub(crate) use snapshot::{TotalRow, Totals};
pub use state::State;
pub(crate) use ticket::{Role, Stamp, Ticket};

/// A breaker is *new*, and follows fixed rules, until it has admitted more calls than this.
const NEW_FOR_CALLS: u64 = 20;

/// A [`State`], with what the machine needs to know while it is in that state.
#[derive(Debug)]
enum Phase {
    Closed,
    Open { since: Moment, until: Moment },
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
    latency: Latency,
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
            latency: Latency::default(),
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
        match &self.phase {
            Phase::Open { until, .. } if self.now >= self.hold.end().max(*until) => {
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
            outage: self.outage(),
            last_failure: self.last_failure(),
            shadow: self.rules.shadow,
            in_flight: self.rules.max_in_flight.map_or(self.in_flight(), |_| self.slots_held),
            in_flight_limit: self.limit(),
            usual_latency: self.latency.usual().map(Duration::from_nanos),
            ..Snapshot::default()
        };
        snapshot.set_totals(self.totals);
        self.trip.describe(&self.rules, self.context(), &mut snapshot);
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

    /// What is left of the wait, while open.
    pub(crate) fn wait_left(&self) -> Option<Nanos> {
        match self.phase {
            Phase::Open { until, .. } => Some(until.max(self.hold.end()).since(self.now)),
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

    pub(crate) fn period(&self) -> u64 {
        self.period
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
        self.backoff.wait(&self.rules, self.is_new())
    }

    fn open(&mut self, reason: Reason, retry_after: Nanos) {
        let calls = self.totals.calls();
        if matches!(self.phase, Phase::Closed | Phase::RampingUp(_)) {
            self.tell_limiter_of_opening();
            let is_relapse = !self.is_new() && self.trip.most_calls_failed_since_closing();
            let relapse = self.backoff.relapsed(self.now).filter(|_| is_relapse);
            self.onset = self.last_onset.take().filter(|_| relapse.is_some());
            self.backoff = relapse.unwrap_or_else(|| Backoff::begin(self.now, calls));
        }
        self.backoff.update_interval(self.now, calls);
        let wait = recovery::lengthen(self.next_wait(), retry_after, &self.rules, &mut self.rng);
        self.open_until(self.now.plus(wait), reason);
    }

    fn open_until(&mut self, until: Moment, reason: Reason) {
        self.totals.opened += 1;
        if self.onset.is_none() {
            let cause = self.last_failure.clone().filter(|_| reason.follows_a_failure());
            self.onset = Some(Box::new(Onset { at: self.now, reason, cause, totals: self.totals }));
        }
        self.begin_period(Phase::Open { since: self.now, until }, reason);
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
        self.hold = Hold::None;
        // The event sums up the outage, so that is forgotten only afterwards.
        self.begin_period(phase, reason);
        self.last_onset = self.onset.take();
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
