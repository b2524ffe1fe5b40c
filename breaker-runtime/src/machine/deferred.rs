//! Calls that outlive the function that admitted them, as returned futures and streams do.

use super::recovery::{ProbeKind, Probes};
use super::streams::Opened;
use super::{Ending, Machine, Moment, Nest, Phase, Role, Stamp, Ticket};

impl Machine {
    /// A timed call is only now about to begin, so the time since its admission is not its own.
    pub(crate) fn restart(&mut self, ticket: Ticket) -> Ticket {
        let now = self.now;
        if !ticket.stamp.is(Role::Probe) {
            return Ticket::new(ticket.stamp, || now);
        }
        self.unanswered.remove(ticket.started);
        if let Some(probes) = self.probes_of(ticket) {
            probes.restart(ticket.started, now);
            self.unanswered.push(now);
        }
        Ticket { started: now, ..ticket }
    }

    pub(crate) fn set_probe_kind(&mut self, ticket: Ticket, kind: ProbeKind) {
        if let Some(probes) = self.probes_of(ticket) {
            probes.set_kind(ticket.started, kind);
        }
    }

    /// The probe is waiting for its own caller, so another may have its slot. It has returned `Pending`.
    pub(crate) fn pause_probe(&mut self, ticket: Ticket) -> Ticket {
        self.release_probe(ticket);
        Ticket { stamp: ticket.stamp.without(Stamp::OBSERVED), started: Moment::NEVER, ..ticket }
    }

    /// A paused probe goes on. It holds a slot again, even if that is one too many.
    pub(crate) fn resume_probe(&mut self, ticket: Ticket) -> Ticket {
        if ticket.stamp.period() == self.period {
            self.begin_probe();
        }
        let ticket = Ticket { started: self.now, ..ticket };
        self.set_probe_kind(ticket, ProbeKind::Waiting);
        ticket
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
    /// of it. An answer that was slow is its verdict.
    pub(crate) fn detach(
        &mut self,
        nest: Option<&mut Nest>,
        ticket: Ticket,
        has_idle_timeout: bool,
    ) -> Ticket {
        let is_probe = ticket.stamp.is(Role::Probe) && self.decides(ticket);
        let opened = is_probe.then(|| self.judge_opening(has_idle_timeout));
        if self.is_slow(ticket) || matches!(opened, Some(Opened::Passes)) {
            return self.finish_within(nest, ticket, Ending::SUCCESS, None);
        }
        if ticket.stamp.is(Role::Inner) {
            nest.into_iter()
                .for_each(|it| _ = self.finish_within(Some(it), ticket, Ending::SUCCESS, None));
        } else if self.decides(ticket) && !ticket.stamp.is_counted() {
            let took = ticket.latency_from().map(|since| self.now.since(since));
            self.learn_from_answer(took);
            self.return_release_room(took);
        }
        if !matches!(opened, Some(Opened::KeepsSlot)) {
            return self.stop_timing(ticket);
        }
        self.set_probe_kind(ticket, ProbeKind::Waiting);
        self.in_flight -= i64::from(ticket.is_in_flight());
        Ticket { started: ticket.started, ..ticket.detached() }
    }

    pub(super) fn stop_timing(&mut self, ticket: Ticket) -> Ticket {
        self.in_flight -= i64::from(ticket.is_in_flight());
        if ticket.stamp.is(Role::Probe) {
            self.release_probe(ticket);
        }
        ticket.detached()
    }
}
