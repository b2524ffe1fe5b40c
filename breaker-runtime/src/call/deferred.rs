//! A call that outlives the function that admitted it, in a future or a stream that it returns.

use super::{Call, Progress, nesting, slow_path};
use crate::breaker::Holder;
use crate::engine::Access;
use crate::machine::{Ending, Flow, Machine, ProbeKind, Role, Ticket};
use std::sync::Arc;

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
    #[inline(always)]
    pub fn start(&mut self) {
        if self.progress == Progress::Unpolled {
            self.start_clocks();
        }
    }

    fn start_clocks(&mut self) {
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
    pub(super) fn detach(&mut self, has_idle_timeout: bool) {
        self.progress = Progress::Idle;
        let (breaker, ticket) = (self.breaker(), self.nest.ticket);
        let rest = match breaker.engine.count_answer(ticket)
            || slow_path::may_pass_over(breaker, ticket)
        {
            true => ticket.detached(),
            false => slow_path::step_within(breaker, |machine, nest| {
                machine.detach(nest, ticket, has_idle_timeout)
            }),
        };
        breaker.engine.give_back_slot(ticket, Some(rest));
        self.nest.ticket = rest;
    }

    /// A probe's stream has given a good item. If it passes, it goes on with its slot of a fixed `max_in_flight`.
    pub(super) fn note_probes_item(&mut self, flow: &Flow) {
        let (breaker, ticket) = (self.breaker(), self.nest.ticket);
        let rest = slow_path::step_within(breaker, |machine, nest| {
            machine.note_probes_item(nest, ticket, flow)
        });
        breaker.engine.give_back_slot(ticket, Some(rest));
        self.nest.ticket = rest;
    }

    /// Whether it is being read by the call that it is part of.
    pub(super) fn is_inside_another(&self) -> bool {
        self.nest.ticket.stamp.is(Role::Inner) && nesting::get(self.breaker()).is_some()
    }

    #[inline]
    pub(super) fn finish_stream(mut self, flow: &Flow, ending: Ending, text: Option<Arc<str>>) {
        self.progress = Progress::Finished;
        let (breaker, ticket, ending) = (self.breaker(), self.nest.ticket, self.excuse(ending));
        if ending != Ending::SUCCESS || !breaker.engine.count_ended_stream(ticket, flow) {
            breaker.engine.give_back_slot(ticket, None);
            slow_path::step_within(breaker, |machine, nest| {
                machine.finish_stream(nest, ticket, flow, ending, text)
            });
        }
    }

    #[inline(always)]
    pub(super) fn is_probe(&self) -> bool {
        self.nest.ticket.stamp.is(Role::Probe)
    }

    /// Whether its body has been polled, and has not panicked.
    pub(super) fn is_between_polls(&self) -> bool {
        self.progress == Progress::Idle
    }

    /// The call's clocks are running, so listeners are left to a later step.
    pub(super) fn step<T>(&self, act: fn(&mut Machine, Ticket) -> T) -> T {
        self.breaker().engine.step(Access::Call, |machine| act(machine, self.nest.ticket)).0
    }
}
