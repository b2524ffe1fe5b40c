//! What callers may do without asking the machine, and how the machine learns of it afterwards.

use super::trip::Deferral;
use super::{Machine, Moment, Phase, Position, Slowest, Stamp, State};
use crate::config::Nanos;

/// What every caller may do until the machine's next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FastPath {
    /// Run the call. If it succeeds within `slow_call` and before `bucket_end`, it can decide
    /// nothing, so it may be reported later through [`Machine::record_deferred`].
    Admit {
        stamp: Stamp,
        slow_call: Option<Nanos>,
        bucket_end: Option<Moment>,
        limit: Option<Limit>,
    },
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
    /// Whether a call that finds no slot must ask, since it is to run all the same.
    pub(crate) is_shadow: bool,
}

impl Machine {
    pub(crate) fn fast_path(&self) -> FastPath {
        let rules = &self.rules;
        match self.phase {
            Phase::Closed => self.admission(None),
            Phase::Forced(force) if force.position == Position::Open => {
                FastPath::ForcedOpen { until: force.end() }
            }
            // No call may slip in between the end of this force and the return of another.
            Phase::Forced(force) if self.own_force().and(self.wider_force()).is_none() => {
                self.admission(force.end())
            }
            Phase::Open { since, until } if !rules.shadow => {
                FastPath::Open { since, until: until.max(self.hold.end()) }
            }
            Phase::HalfOpen(_) if !rules.shadow && self.now < self.hold.end() => {
                FastPath::ProbesFull { until: self.hold.end() }
            }
            Phase::HalfOpen(ref probes) if !rules.shadow => probes
                .full_until(rules.probes, self.probe_timeout())
                .map_or(FastPath::None, |until| FastPath::ProbesFull { until }),
            _ => FastPath::None,
        }
    }

    fn admission(&self, force_end: Option<Moment>) -> FastPath {
        let rules = &self.rules;
        let Deferral::Allowed { until } = self.trip.deferral(rules, self.context()) else {
            return FastPath::None;
        };
        FastPath::Admit {
            stamp: self.ordinary_stamp(),
            slow_call: rules.slow_call,
            bucket_end: until.into_iter().chain(force_end).min(),
            limit: rules.max_in_flight.map(|_| Limit {
                slots: self.limit().unwrap_or(u64::MAX),
                review: self.next_review(),
                is_shadow: rules.shadow,
            }),
        }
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
        if self.state() != State::Closed {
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

    /// Takes in the timed calls that began, less those that ended, without asking the machine.
    pub(crate) fn add_in_flight(&mut self, calls: i64) {
        self.in_flight += calls;
    }
}
