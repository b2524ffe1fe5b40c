//! A call that a server makes for a client, whose pace says nothing about the dependency.

use super::{Call, Progress};
use crate::breaker::Holder;
use crate::machine::{Machine, Moment};

impl<B: Holder> Call<B> {
    /// Until its next poll, dropping the call cancels it, however long it has waited.
    pub(crate) fn allow_leaving(&mut self) {
        self.progress = Progress::Leavable;
    }

    /// The call is waiting for its client. A probe gives up its slot meanwhile.
    pub(crate) fn pause(&mut self) {
        if self.is_probe() && self.nest.ticket.waiting_since != Moment::NEVER {
            self.nest.ticket = self.step(Machine::pause_probe);
        }
    }

    /// The client has gone on, and the call's clocks start again.
    pub(crate) fn resume(&mut self) {
        if self.is_probe() {
            self.nest.ticket = self.step(Machine::resume_probe);
        }
        self.restart_clocks();
    }

    #[inline]
    pub(crate) fn restart_clocks(&mut self) {
        self.sandbox_copy.or(&self.breaker).engine.restart_clocks(&mut self.nest.ticket);
    }
}
