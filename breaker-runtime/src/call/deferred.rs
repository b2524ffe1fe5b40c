//! A call that outlives the function that admitted it, in a future or a stream that it returns.

use super::{Call, Progress};
use crate::breaker::Holder;
use crate::engine::Access;
use crate::machine::{Machine, Moment, Role, Ticket};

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
            self.ticket = self.step(Machine::restart);
        }
        self.restart_clocks();
    }

    /// Keeps a stream that says nothing from holding a probe's slot for long.
    pub(super) fn shorten_probe(&mut self) {
        if self.is_probe() {
            self.step(Machine::shorten_probe);
        }
    }

    /// The dependency has answered, and the call goes on. From here it is not timed, and holds
    /// nothing but a slot of a fixed `max_in_flight`. Gives `false` if the answer was too slow, in
    /// which case the call has its verdict.
    pub(super) fn detach(&mut self) -> bool {
        self.progress = Progress::Idle;
        let (engine, ticket) = (&self.breaker().engine, self.ticket);
        let detached = match ticket.stamp {
            stamp if stamp.is(Role::Inner) => return true,
            stamp if stamp.is(Role::Ordinary) && ticket.started == Moment::NEVER => {
                engine.stop_timing(ticket, true);
                Some(Ticket::untimed(stamp))
            }
            _ => self.breaker().step(Access::Call, |machine| machine.detach(ticket)),
        };
        if detached.is_none_or(|it| !it.stamp.holds_slot()) {
            engine.give_back_slot(ticket.stamp);
        }
        match detached {
            Some(detached) => self.ticket = detached,
            None => self.progress = Progress::Finished,
        }
        detached.is_some()
    }

    #[inline(always)]
    pub(super) fn is_probe(&self) -> bool {
        self.ticket.stamp.is(Role::Probe)
    }

    pub(super) fn has_panicked(&self) -> bool {
        self.progress == Progress::Running
    }

    /// The call's clocks are running, so listeners are left to a later step.
    pub(super) fn step<T>(&self, act: fn(&mut Machine, Ticket) -> T) -> T {
        self.breaker().engine.step(Access::Call, |machine| act(machine, self.ticket)).0
    }
}
