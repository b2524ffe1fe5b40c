//! Calls that outlive the function that admitted them, as returned futures and streams do.

use super::recovery::Probes;
use super::{Ending, Machine, Moment, Outcome, Phase, Role, Ticket};
use crate::config::Amount;

impl Machine {
    /// A timed call is only now about to begin, so the time since its admission is not its own.
    pub(crate) fn restart(&mut self, ticket: Ticket) -> Ticket {
        let now = self.now;
        if !ticket.stamp.is(Role::Probe) {
            return Ticket { started: now, ..ticket };
        }
        self.unanswered.remove(ticket.started);
        if let Some(probes) = self.probes_of(ticket) {
            probes.restart(ticket.started, now);
            self.unanswered.push(now);
        }
        Ticket { started: now, ..ticket }
    }

    /// The probe is a stream, which may be idle for hours while the dependency is well.
    pub(crate) fn shorten_probe(&mut self, ticket: Ticket) {
        if let Some(probes) = self.probes_of(ticket) {
            probes.shorten(ticket.started);
        }
    }

    /// The probe is waiting for its own caller, so another may have its slot.
    pub(crate) fn pause_probe(&mut self, ticket: Ticket) -> Ticket {
        self.release_probe(ticket);
        Ticket { started: Moment::NEVER, ..ticket }
    }

    /// A paused probe goes on. It holds a slot again, even if that is one too many.
    pub(crate) fn resume_probe(&mut self, ticket: Ticket) -> Ticket {
        if ticket.stamp.period() == self.period {
            self.begin_probe();
        }
        Ticket { started: self.now, ..ticket }
    }

    /// The half-open period that admitted this probe, if it has not ended.
    fn probes_of(&mut self, ticket: Ticket) -> Option<&mut Probes> {
        match &mut self.phase {
            Phase::HalfOpen(probes) if ticket.stamp.period() == self.period => Some(probes),
            _ => None,
        }
    }

    fn release_probe(&mut self, ticket: Ticket) {
        self.unanswered.remove(ticket.started);
        if let Some(probes) = self.probes_of(ticket) {
            probes.release(ticket.started);
        }
    }

    /// The dependency has answered, and the call goes on as a stream. Gives the ticket for the rest
    /// of it, unless the answer was slow, which is a verdict.
    pub(crate) fn detach(&mut self, ticket: Ticket) -> Option<Ticket> {
        let answered = Ending::Finished(Outcome::Success);
        if self.is_slow(ticket) {
            self.finish(ticket, answered, None);
            return None;
        }
        self.in_flight -= i64::from(ticket.timed_from().is_some());
        if ticket.stamp.period() == self.period {
            self.learn_latency(ticket, answered);
        }
        if ticket.stamp.is(Role::Probe) {
            self.release_probe(ticket);
        }
        // An automatic limit would take open streams for calls that hang.
        let keeps_slot =
            ticket.stamp.holds_slot() && self.rules.max_in_flight != Some(Amount::Auto);
        Some(Ticket::untimed(ticket.stamp.without_flags()).with_slot(keeps_slot))
    }
}
