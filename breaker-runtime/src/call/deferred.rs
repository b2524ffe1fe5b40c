//! A call that outlives the function that admitted it, in a future or a stream that it returns.

use super::{Call, Progress, slow_path};
use crate::breaker::Holder;
use crate::engine::Access;
use crate::machine::{Ending, Machine, ProbeKind, Role, Ticket};

impl<B: Holder> Call<B> {
    /// Runs code that belongs to the call, but whose return does not end it.
    #[inline(always)]
    pub(crate) fn prepare<F>(&mut self, code: impl FnOnce() -> F) -> F {
        let value = self.run(code);
        self.progress = Progress::Idle;
        value
    }

    /// Stops the call's clocks until [`start`](Self::start).
    #[inline]
    pub(crate) fn defer(&mut self) {
        self.progress = Progress::Unpolled;
    }

    /// Starts the clocks of a deferred call. Does nothing after the first time.
    #[inline]
    pub fn start(&mut self) {
        if self.progress != Progress::Unpolled {
            return;
        }
        self.progress = Progress::Idle;
        if self.is_probe() {
            self.nest.ticket = self.step(Machine::restart);
        }
        self.restart_clocks();
    }

    #[inline(always)]
    pub(super) fn set_probe_kind(&self, kind: ProbeKind) {
        if self.is_probe() {
            slow_path::set_probe_kind(self.breaker(), self.nest.ticket, kind);
        }
    }

    /// The dependency has answered, and the call goes on. From here it is not timed, and holds
    /// nothing but a slot of a fixed `max_in_flight`.
    pub(super) fn detach(&mut self) {
        self.progress = Progress::Idle;
        let (breaker, ticket) = (self.breaker(), self.nest.ticket);
        let rest = match breaker.engine.count_answer(ticket)
            || slow_path::may_pass_over(breaker, ticket)
        {
            true => ticket.detached(),
            false => slow_path::step_within(breaker, |machine, nest| machine.detach(nest, ticket)),
        };
        breaker.engine.give_back_slot(ticket, Some(rest));
        self.nest.ticket = rest;
    }

    /// A probe passes, and goes on with its slot of a fixed `max_in_flight`.
    pub(super) fn pass(&mut self) {
        let (breaker, ticket) = (self.breaker(), self.nest.ticket);
        let pass = |machine: &mut Machine, nest: Option<&mut _>| {
            machine.finish_within(nest, ticket, Ending::SUCCESS, None)
        };
        let rest = slow_path::step_within(breaker, pass);
        breaker.engine.give_back_slot(ticket, Some(rest));
        self.nest.ticket = rest;
    }

    #[inline(always)]
    pub(super) fn is_probe(&self) -> bool {
        self.nest.ticket.stamp.is(Role::Probe)
    }

    pub(super) fn has_panicked(&self) -> bool {
        self.progress == Progress::Running
    }

    /// The call's clocks are running, so listeners are left to a later step.
    pub(super) fn step<T>(&self, act: fn(&mut Machine, Ticket) -> T) -> T {
        self.breaker().engine.step(Access::Call, |machine| act(machine, self.nest.ticket)).0
    }
}
