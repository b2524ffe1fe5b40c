//! A call that a server makes for a client, whose pace says nothing about the dependency.

use super::{Call, Progress, Rejected};
use crate::machine::{Ending, Machine, Moment, Stamp};
use crate::{breaker::Holder, engine::Access};

impl<B: Holder> Call<B> {
    /// Until its next poll, dropping the call cancels it, however long it has waited.
    pub(crate) fn allow_leaving(&mut self) {
        self.progress = Progress::Leavable;
    }

    /// The call is waiting for its client. Meanwhile it gives up a probe's slot, and that of an automatic
    /// limit, which would take it for a call that hangs. Says whether it had the latter.
    pub(crate) fn pause(&mut self) -> bool {
        if self.is_probe() && self.nest.ticket.waiting_since != Moment::NEVER {
            self.nest.ticket = self.step(Machine::pause_probe);
        }
        let ticket = self.nest.ticket;
        if !ticket.stamp.has(Stamp::KEEPS_SLOT) {
            self.nest.ticket.stamp = ticket.stamp.without(Stamp::HOLDS_SLOT);
            self.breaker().engine.give_back_slot(ticket, None);
        }
        self.nest.ticket.stamp != ticket.stamp
    }

    /// The client has gone on, and the call's clocks start again.
    pub(crate) fn resume(&mut self, had_slot: bool) {
        // It is under way, so it takes its slot back even if that is one too many.
        if had_slot
            && !self.nest.ticket.stamp.is_counted()
            && self.breaker().engine.take_slot(u64::MAX)
        {
            self.nest.ticket.stamp = self.nest.ticket.stamp.with(Stamp::HOLDS_SLOT);
        }
        if self.is_probe() {
            self.nest.ticket = self.step(Machine::resume_probe);
        }
        self.restart_clocks();
    }

    /// Refuses the call after all, since the service behind the breaker is not ready for it.
    #[cold]
    pub(crate) fn refuse_unready(mut self) -> Rejected {
        let refusal = self.breaker().step(Access::Call, |machine| machine.brief_refusal());
        self.finish(Ending::Unready);
        Rejected { name: self.breaker().shareable_name().clone(), refusal }
    }

    #[inline]
    pub(crate) fn is_finished(&self) -> bool {
        self.progress == Progress::Finished
    }

    #[inline]
    pub(crate) fn restart_clocks(&mut self) {
        self.sandbox_copy.or(&self.breaker).engine.restart_clocks(&mut self.nest.ticket);
    }
}
