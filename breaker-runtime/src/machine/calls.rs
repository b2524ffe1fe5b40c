//! What the machine does when a call arrives and when it ends.

use super::latency::{Dropped, Slowest};
use super::trip::Sample;
use super::{
    Ending, FailureKind, FailureRecord, Force, Machine, Moment, Outcome, Phase, Position, Refusal,
    Role, Stamp, State, Ticket, Within, nanos,
};
use crate::config::{Amount, Nanos};
use std::sync::Arc;

impl Machine {
    /// `take_slot` takes a slot if fewer than its argument are held. It is called only under
    /// `max_in_flight`, and only for a call that nothing else refuses.
    pub(crate) fn admit(
        &mut self,
        within: Within,
        take_slot: impl FnOnce(u64) -> bool,
    ) -> Result<Ticket, Refusal> {
        self.review_limit();
        let needs_slot = self.rules.max_in_flight.is_some() && within == Within::Nothing;
        let refusal = match self.role_for(within) {
            None => Refusal::by_state(self.state(), self.wait_left().unwrap_or(0)),
            Some(_) if needs_slot && !take_slot(self.limit().unwrap_or(u64::MAX)) => {
                Refusal::by_limit(self.state())
            }
            Some(role) => {
                if role == Role::Probe {
                    self.begin_probe();
                }
                self.admitted += 1;
                return Ok(self.ticket(role).with_slot(needs_slot));
            }
        };
        if self.rules.shadow && self.state() != State::ForcedOpen {
            self.totals.would_reject += 1;
            return Ok(self.ticket(Role::Shadow));
        }
        self.totals.rejected += 1;
        Err(refusal)
    }

    /// Whether an outage or a force could have a call refused now.
    pub(crate) fn may_refuse(&self) -> bool {
        match self.state() {
            State::Open | State::HalfOpen => !self.rules.shadow,
            state => state == State::ForcedOpen,
        }
    }

    /// The role in which the state allows a call now, if any.
    fn role_for(&mut self, within: Within) -> Option<Role> {
        match &mut self.phase {
            Phase::Closed | Phase::Forced(Force { position: Position::Closed, .. }) => {
                Some(Role::Ordinary)
            }
            Phase::HalfOpen(_) | Phase::RampingUp(_) if within == Within::Trial => {
                Some(Role::Nested)
            }
            Phase::HalfOpen(_) => {
                (self.probes_in_flight() < self.probe_slots()).then_some(Role::Probe)
            }
            Phase::RampingUp(ramp) => {
                let admits = |length: &u64| ramp.admits(*length, self.now);
                self.rules.ramp_up.filter(admits).map(|_| Role::Ramp)
            }
            Phase::Open { .. } | Phase::Forced(_) => None,
        }
    }

    fn ticket(&mut self, role: Role) -> Ticket {
        self.in_flight += 1;
        Ticket::timed(Stamp::new(self.period, role), self.now)
    }

    /// Takes over a call that began before this machine existed, and so in its first period.
    pub(crate) fn adopt(&mut self, ticket: Ticket) -> Ticket {
        self.admitted += 1;
        self.in_flight += i64::from(ticket.timed_from().is_some());
        Ticket { stamp: Stamp::new(0, Role::Ordinary), ..ticket }
    }

    /// `text` is that of the call's error, if it is to be kept.
    pub(crate) fn finish(&mut self, ticket: Ticket, ending: Ending, text: Option<Arc<str>>) {
        self.in_flight -= i64::from(ticket.timed_from().is_some());
        let is_probe = ticket.stamp.is(Role::Probe);
        if is_probe {
            self.unanswered.remove(ticket.started);
        }
        let decides = ticket.stamp.period() == self.period && !ticket.stamp.is(Role::Shadow);
        let sample = self.judge(ticket, ending, decides);
        match (sample, ending) {
            (Some(Sample { failed: true, .. }), _) => self.totals.count_failure(kind_of(ending)),
            (Some(_), _) => self.totals.successes += 1,
            (None, Ending::Dropped | Ending::Withdrawn) => self.totals.cancelled += 1,
            (None, _) => self.totals.ignored += 1,
        }
        if !decides {
            return;
        }
        if sample.is_some_and(|it| it.failed || it.slow) {
            let took = ticket.timed_from().map_or(0, |since| self.now.since(since));
            self.last_failure =
                Some(FailureRecord { kind: kind_of(ending), at: self.now, took, text });
        }
        if let Some(Sample { failed, .. }) = sample {
            self.learn_latency(ticket, ending);
            self.count_for_limit(|it| {
                *(if failed { &mut it.failures } else { &mut it.successes }) += 1
            });
        }
        let retry_after = match ending {
            Ending::Finished(Outcome::RetryAfter(wait)) => nanos(wait),
            _ => 0,
        };
        match (&self.phase, sample) {
            (Phase::Closed | Phase::RampingUp(_), Some(sample)) => {
                let mut context = self.context();
                if self.has_outlasted_successes(ticket) {
                    // Successes come back sooner than this did, so none is lagging behind it.
                    context.pending = 0;
                }
                if let Some(reason) = self.trip.record(sample, &self.rules, context) {
                    self.open(reason, retry_after);
                }
            }
            (Phase::HalfOpen(_), _) if is_probe => self.finish_probe(ticket, sample, retry_after),
            _ => {}
        }
    }

    /// What the call says about the dependency, if anything.
    fn judge(&mut self, ticket: Ticket, ending: Ending, decides: bool) -> Option<Sample> {
        let slow = self.is_slow(ticket);
        let sample = |failed, slow| Some(Sample { failed, slow, unanswered: None });
        match ending {
            _ if ticket.stamp.is(Role::Nested) => None,
            Ending::Finished(Outcome::Ignored) | Ending::Withdrawn => None,
            Ending::Finished(_) => {
                sample(ending.is_failure() || (slow && self.rules.slow_rate.is_none()), slow)
            }
            Ending::TimedOut | Ending::Panicked => sample(true, slow),
            Ending::BusinessError => sample(false, false),
            Ending::Dropped if slow => sample(true, true),
            Ending::Dropped => match self.judge_drop(ticket.waiting_since, decides) {
                Dropped::Early => None,
                Dropped::Hung => sample(true, true),
                Dropped::InSeries(drops) => {
                    Some(Sample { failed: true, slow: true, unanswered: Some(drops) })
                }
            },
        }
    }

    pub(super) fn is_slow(&self, ticket: Ticket) -> bool {
        self.rules.slow_call.is_some_and(|limit| self.now.since(ticket.started) > limit)
    }

    fn judge_drop(&mut self, waiting_since: Moment, decides: bool) -> Dropped {
        let limit = match self.rules.hung_after {
            Some(Amount::Auto) if decides => {
                return self.latency.judge_drop(waiting_since, self.now, self.in_flight());
            }
            // A call that decides nothing must not add to a series of drops either.
            Some(Amount::Auto) => self.latency.hung_after(),
            Some(Amount::Fixed(limit)) => Some(limit),
            None => None,
        };
        let has_hung = limit.is_some_and(|limit| self.now.since(waiting_since) >= limit);
        if has_hung { Dropped::Hung } else { Dropped::Early }
    }

    pub(super) fn record_latency(&mut self, successes: u64, total: Nanos) {
        self.latency.record(successes, total);
        self.count_for_limit(|counts| {
            counts.timed += successes;
            counts.total_latency = counts.total_latency.saturating_add(total);
        });
    }

    fn has_outlasted_successes(&self, ticket: Ticket) -> bool {
        let took = ticket.timed_from().map(|since| self.now.since(since));
        took.zip(self.latency.hung_after()).is_some_and(|(took, limit)| took >= limit)
    }

    pub(super) fn learn_latency(&mut self, ticket: Ticket, ending: Ending) {
        match ending {
            Ending::Finished(Outcome::Success) => {
                self.latency.record_answer();
                let Some(since) = ticket.timed_from() else { return };
                self.record_latency(1, self.now.since(since));
                self.latency.record_slowest(Slowest::new(self.now, self.now.since(since)));
            }
            // A quick "not found" says nothing of how long real work takes.
            Ending::BusinessError => self.latency.record_answer(),
            _ => self.latency.close_batch(),
        }
    }
}

/// What was wrong with a call that failed or was slow.
fn kind_of(ending: Ending) -> FailureKind {
    match ending {
        Ending::TimedOut => FailureKind::TimedOut,
        Ending::Panicked => FailureKind::Panicked,
        Ending::Dropped => FailureKind::Hung,
        _ if ending.is_failure() => FailureKind::Error,
        _ => FailureKind::TooSlow,
    }
}
