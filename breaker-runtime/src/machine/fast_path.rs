//! What callers may do without asking the machine, and how the machine learns of it afterwards.

use super::trip::Deferral;
use super::{Machine, Moment, Phase, Position, Slope, Slowest, Stamp};
use crate::config::Nanos;

/// What every caller may do until the machine's next step. Under `shadow`, a call that is to be
/// refused runs all the same, unless a force refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FastPath {
    /// Run the call, if the ramp and the limit let it. If it succeeds within `slow_call` and before
    /// `until`, it can decide nothing, so it may be reported later through
    /// [`Machine::record_deferred`].
    Admit { stamp: Stamp, until: Option<Moment>, ramp: Option<Slope>, limit: Option<Limit> },
    /// Refuse the call, since the breaker is open.
    Open { since: Moment, until: Moment },
    /// Refuse the call, since every probe slot is taken. A probe's own calls are exempt.
    ProbesFull { until: Moment },
    /// Refuse the call, if the force has no end or has not reached it.
    ForcedOpen { until: Option<Moment> },
    /// Ask the machine.
    None,
}

/// Under `max_in_flight`, a call must take one of these slots before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limit {
    pub(crate) slots: u64,
    /// An automatic limit needs every call timed, and a call that arrives after this must ask.
    pub(crate) review: Option<Moment>,
}

impl Machine {
    #[inline]
    pub(crate) fn fast_path(&self) -> FastPath {
        match &self.phase {
            Phase::Closed => self.unless_a_success_could_decide(None),
            Phase::RampingUp(ramp) if ramp.is_busy() => {
                self.unless_a_success_could_decide(self.rules.ramp_up.map(|it| ramp.slope(it)))
            }
            Phase::Forced(force) if force.position == Position::Open => {
                FastPath::ForcedOpen { until: force.end() }
            }
            Phase::Forced(force) => self.admission(None, force.end().map(Slope::level_until)),
            &Phase::Open { since, until } => {
                FastPath::Open { since, until: until.max(self.hold.end()) }
            }
            Phase::HalfOpen(_) if self.now < self.hold.end() => {
                FastPath::ProbesFull { until: self.hold.end() }
            }
            Phase::HalfOpen(probes) => probes
                .full_until(self.rules.probes, self.probe_timeout())
                .map_or(FastPath::None, |until| FastPath::ProbesFull { until }),
            Phase::RampingUp(_) => FastPath::None,
        }
    }

    #[inline]
    fn unless_a_success_could_decide(&self, ramp: Option<Slope>) -> FastPath {
        match self.trip.deferral(&self.rules, self.context()) {
            Deferral::Allowed { until } => self.admission(until, ramp),
            Deferral::Forbidden => FastPath::None,
        }
    }

    #[inline]
    fn admission(&self, until: Option<Moment>, ramp: Option<Slope>) -> FastPath {
        let limit =
            |_| Limit { slots: self.limit().unwrap_or(u64::MAX), review: self.next_review() };
        let limit = self.rules.max_in_flight.map(limit);
        FastPath::Admit { stamp: self.ordinary_stamp(), until, ramp, limit }
    }

    /// Takes in successes that ran under [`FastPath::Admit`] with `stamp`, as if each had been
    /// reported on its own.
    pub(crate) fn record_deferred(&mut self, stamp: Stamp, successes: u64) {
        self.totals.successes += successes;
        self.admitted += successes;
        if successes == 0 || stamp != self.ordinary_stamp() {
            return;
        }
        self.latency.record_answer();
        self.count_for_limit(|counts| counts.successes += successes);
        if self.force().is_some() {
            return;
        }
        if let Some(reason) = self.trip.record_deferred(successes, &self.rules) {
            self.open(reason, 0);
        }
    }

    /// Takes in the latencies of the deferred successes that were timed.
    pub(crate) fn record_deferred_latency(
        &mut self,
        successes: u64,
        total: Nanos,
        slowest: [Slowest; Slowest::KEPT],
    ) {
        self.record_latency(successes, total);
        slowest.into_iter().for_each(|it| self.latency.record_slowest(it));
    }

    /// Takes in calls that ran only because of `shadow`, and the endings of such calls.
    pub(crate) fn record_shadow(&mut self, admitted: u64, successes: u64, errors: u64) {
        self.totals.would_reject += admitted;
        self.totals.successes += successes;
        self.totals.failures += errors;
        self.totals.errors += errors;
    }

    /// Takes in the timed calls that began, less those that ended, without asking the machine.
    pub(crate) fn add_in_flight(&mut self, calls: i64) {
        self.in_flight += calls;
    }
}
