//! What the machine does when a call arrives and when it ends.

use super::trip::Sample;
use super::{
    Ending, Machine, Moment, Outcome, Phase, Reason, Refusal, Role, Stamp, State, Ticket, nanos,
};
use crate::config::Nanos;

impl Machine {
    /// `nested` says that the caller is the body of one of this breaker's probes or ramp-up calls.
    pub(crate) fn admit(&mut self, nested: bool) -> Result<Ticket, Refusal> {
        let slots = self.probe_slots();
        let Self { rules, now, .. } = self;
        let role = match &mut self.phase {
            Phase::Closed | Phase::ForcedClosed(_) => Some(Role::Ordinary),
            Phase::HalfOpen(_) | Phase::RampingUp(_) if nested => Some(Role::Nested),
            Phase::HalfOpen(probes) => {
                probes.reserve(slots, rules.probe_timeout, *now).then_some(Role::Probe)
            }
            Phase::RampingUp(ramp) => {
                rules.ramp_up.filter(|&length| ramp.admits(length, *now)).map(|_| Role::Ramp)
            }
            Phase::Open { .. } | Phase::ForcedOpen(_) => None,
        };
        let role = match role {
            Some(role) => role,
            None if self.rules.shadow && self.state() != State::ForcedOpen => {
                self.totals.would_reject += 1;
                Role::Shadow
            }
            None => {
                self.totals.rejected += 1;
                return Err(Refusal { state: self.state(), wait: self.wait_left().unwrap_or(0) });
            }
        };
        Ok(Ticket { stamp: Stamp::new(self.period, role), started: self.now })
    }

    pub(crate) fn finish(&mut self, ticket: Ticket, ending: Ending) {
        let sample = self.count(ticket, ending);
        if ticket.stamp.period() != self.period || ticket.stamp.is(Role::Shadow) {
            return;
        }
        let retry_after = match ending {
            Ending::Finished(Outcome::RetryAfter(wait)) => nanos(wait),
            _ => 0,
        };
        match (&mut self.phase, sample) {
            (Phase::Closed | Phase::RampingUp(_), Some(sample)) => {
                if let Some(reason) = self.trip.record(sample, &self.rules) {
                    self.open(reason, retry_after);
                }
            }
            (Phase::HalfOpen(probes), _) if ticket.stamp.is(Role::Probe) => {
                probes.release(ticket.started);
                let Some(sample) = sample else { return };
                // A lease allows one verdict, so it ends now.
                self.probe_lease = self.probe_lease.map(|_| self.now);
                if sample.failed || sample.slow {
                    self.fail_probe(retry_after);
                } else {
                    probes.good += 1;
                    let good = probes.good;
                    self.pass_probe(good);
                }
            }
            _ => {}
        }
    }

    /// Adds the call to exactly one total. Gives `None` if it says nothing about the dependency.
    fn count(&mut self, ticket: Ticket, ending: Ending) -> Option<Sample> {
        let slow = self.rules.slow_call.is_some_and(|limit| self.now.since(ticket.started) > limit);
        let nested = ticket.stamp.is(Role::Nested);
        let sample = match ending {
            Ending::Finished(outcome) if nested || outcome == Outcome::Ignored => {
                self.totals.ignored += 1;
                return None;
            }
            Ending::Finished(outcome) => {
                let too_slow = slow && self.rules.slow_rate.is_none();
                Sample { failed: outcome.is_failure() || too_slow, slow }
            }
            Ending::Dropped { waiting_since } if !nested && (slow || self.hung(waiting_since)) => {
                Sample { failed: true, slow: true }
            }
            Ending::Dropped { .. } => {
                self.totals.cancelled += 1;
                return None;
            }
        };
        if sample.failed {
            self.totals.failures += 1;
        } else {
            self.totals.successes += 1;
        }
        Some(sample)
    }

    fn hung(&self, waiting_since: Moment) -> bool {
        self.rules.hung_after.is_some_and(|limit| self.now.since(waiting_since) >= limit)
    }

    fn pass_probe(&mut self, good: u64) {
        self.totals.probes_succeeded += 1;
        self.trip.count_in_a_row(false);
        let needed = self.rules.successes;
        let reason = Reason::ProbeSucceeded { good, needed };
        if good >= needed { self.recover(reason) } else { self.notify(reason) }
    }

    fn fail_probe(&mut self, retry_after: Nanos) {
        self.totals.probes_failed += 1;
        self.trip.count_in_a_row(true);
        self.waits.failed_probes = self.waits.failed_probes.saturating_add(1);
        self.open(Reason::ProbeFailed, retry_after);
    }
}
