//! Waiting to be admitted: `queue_for` and `ready`.
//!
//! This is the part that threads and futures share. They differ only in how they sleep.

use super::{Call, Function, Progress, Rejected, nesting, slow_path};
use crate::breaker::{Breaker, Handle, Holder};
use crate::engine::Access;
use crate::machine::{Arrival, Moment, Nest, Place, Refusal, Ticket, Within, nanos};
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::{thread, time::Duration};

/// A caller in a breaker's queue. Dropping it gives up its place.
#[derive(Debug)]
pub(crate) struct Waiter {
    /// In a sandbox, this is the copy.
    breaker: Handle,
    /// It is `None` once it has left.
    place: Option<Place>,
}

/// It is to ask again when it is woken, or after this long.
pub(crate) struct Sleep(pub(crate) Option<Duration>);

impl Waiter {
    /// Joins the queue for `ready`, unless there is plainly no need.
    pub(crate) fn unless_ready(breaker: &Breaker) -> Option<Self> {
        let sandbox_copy = breaker.sandbox_copy();
        let breaker = Some(sandbox_copy.or(breaker)).filter(|it| !it.engine.has_room())?;
        let place = breaker.step(Access::Call, |machine| machine.join(Arrival::default()));
        Some(Self { breaker: breaker.handle(), place: Some(place) })
    }

    pub(crate) fn poll_ready(&mut self, waker: &Waker) -> Result<(), Sleep> {
        let place = self.place.expect("it is not polled after it has left");
        let (turn, pending) =
            self.breaker.engine.step_waiter(place, waker, |it| it.pass_turn(place));
        pending.into_iter().for_each(|pending| self.breaker.tell_listeners(pending));
        self.sleep_unless(turn, waker)
    }

    fn poll_admission(
        &mut self,
        deadline: Moment,
        waker: &Waker,
    ) -> Result<Result<Ticket, Refusal>, Sleep> {
        let (place, engine) =
            (self.place.expect("it is not polled after it has left"), &self.breaker.engine);
        let (turn, pending) = engine.step_waiter(place, waker, |machine| {
            match machine.take_turn(place, |limit| engine.take_slot(limit)) {
                Ok(ticket) => Ok(Ok(ticket)),
                Err(_) if machine.now() >= deadline => Ok(machine.give_up(place)),
                Err(turn) => Err(turn.min(deadline)),
            }
        });
        let turn = match turn {
            Ok(decision) => Ok(slow_path::after_listeners(&self.breaker, pending, decision)),
            Err(until) => slow_path::after_listeners(&self.breaker, pending, Err(until)).map(Ok),
        };
        self.sleep_unless(turn, waker)
    }

    fn sleep_unless<T>(&mut self, turn: Result<T, Moment>, waker: &Waker) -> Result<T, Sleep> {
        self.place.take_if(|_| turn.is_ok());
        turn.map_err(|until| Sleep(self.breaker.engine.environment.set_alarm(until, waker)))
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let Some(place) = self.place else { return };
        let (_, pending) = self.breaker.engine.step_waiter(place, Waker::noop(), |machine| {
            machine.leave(place);
            Ok(())
        });
        pending.into_iter().for_each(|pending| self.breaker.tell_listeners(pending));
    }
}

/// What the breaker has said to a call under `queue_for`.
#[derive(Debug)]
pub struct Decision(pub(crate) Result<Ticket, Refusal>);

impl Decision {
    /// Admits a call, if that takes no lock.
    #[inline(always)]
    pub fn at_once(breaker: &Breaker, function: Function) -> Option<Self> {
        let is_outermost = !function.may_nest || nesting::is_empty();
        let ticket = breaker.sandbox_copy().or(breaker).engine.admit_plain();
        ticket.filter(|_| is_outermost).map(|ticket| Self(Ok(ticket)))
    }

    /// Waits up to `patience`, and takes the time that it waited from that.
    #[inline(never)]
    pub fn blocking(breaker: &Breaker, function: Function, patience: &mut Duration) -> Self {
        let decision = Self::admit_or_wait(breaker, function, *patience);
        Self(decision.unwrap_or_else(|mut wait| block(|waker| wait.poll(patience, waker))))
    }

    pub(crate) fn admit_or_wait(
        breaker: &Breaker,
        function: Function,
        patience: Duration,
    ) -> Result<Result<Ticket, Refusal>, Wait> {
        let sandbox_copy = breaker.sandbox_copy();
        let breaker = sandbox_copy.or(breaker);
        // An inner call could be waiting for the very slot or probe that the call around it holds.
        if patience.is_zero() || nesting::get(breaker).is_some() {
            return Ok(slow_path::admit(breaker, function));
        }
        let (engine, arrival) = (&breaker.engine, function.arrival(Within::Nothing));
        if let Some(ticket) = engine.admit(arrival) {
            return Ok(Ok(ticket));
        }
        let (decision, pending) = engine.step(Access::Call, |machine| {
            let deadline = machine.now().plus(nanos(patience));
            machine
                .admit_or_join(arrival, |limit| engine.take_slot(limit))
                .map_err(|place| (place, deadline))
        });
        slow_path::after_listeners(breaker, pending, decision).map(Ok).map_err(
            |(place, deadline)| Wait {
                waiter: Waiter { breaker: breaker.handle(), place: Some(place) },
                deadline,
            },
        )
    }

    /// Makes the call, or its refusal.
    #[inline(always)]
    pub fn into_call<B: Holder>(self, breaker: B, function: Function) -> Result<Call<B>, Rejected> {
        let sandbox_copy = breaker.sandbox_copy();
        match self.0 {
            Ok(ticket) => Ok(Call {
                breaker,
                sandbox_copy,
                nest: Nest::new(ticket, function.may_nest),
                progress: Progress::Idle,
            }),
            Err(refusal) => Err(super::rejected(sandbox_copy.or(&breaker), function, refusal)),
        }
    }
}

/// A call that waits under `queue_for`.
#[derive(Debug)]
pub(crate) struct Wait {
    waiter: Waiter,
    deadline: Moment,
}

impl Wait {
    pub(crate) fn poll(
        &mut self,
        patience: &mut Duration,
        waker: &Waker,
    ) -> Result<Result<Ticket, Refusal>, Sleep> {
        let decision = self.waiter.poll_admission(self.deadline, waker)?;
        let now = self.waiter.breaker.engine.environment.now();
        *patience = Duration::from_nanos(self.deadline.since(now));
        Ok(decision)
    }
}

impl Breaker {
    /// Blocks the thread until a call could be admitted, and takes nothing. See `ready`.
    pub fn ready_blocking(&self) {
        Waiter::unless_ready(self)
            .into_iter()
            .for_each(|mut it| block(|waker| it.poll_ready(waker)));
    }
}

fn block<T>(mut poll: impl FnMut(&Waker) -> Result<T, Sleep>) -> T {
    let waker = Arc::new(Unpark(thread::current())).into();
    loop {
        match poll(&waker) {
            Ok(value) => return value,
            Err(Sleep(Some(time))) => thread::park_timeout(time),
            Err(Sleep(None)) => thread::park(),
        }
    }
}

struct Unpark(thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
