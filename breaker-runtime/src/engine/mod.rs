//! The machine made concurrent: a lock around it, and a fast path in front of the lock.
//!
//! A *step* is one use of the machine under the lock. After each step, the machine's
//! [`FastPath`](crate::machine::FastPath) is published in an atomic word, the *gate*. A healthy call
//! reads the gate twice and adds to a counter that belongs to its thread, so it needs no lock, no
//! shared write and no clock. Each step begins by *folding* those counters into the machine, which
//! then decides just as if it had seen every call.

mod counters;
mod delivery;
mod gate;
mod slots;
mod thread_index;
mod timings;

use crate::config::Config;
use crate::environment::Environment;
use crate::machine::{
    FastPath, Machine, Moment, Refusal, Role, Slowest, Stamp, State, Ticket, Within,
};
use crate::sync::{Mutex, const_unless_loom, unpoisoned};
use counters::{Counters, LastSeen};
pub(crate) use delivery::Pending;
use gate::Gate;
use slots::Slots;
use std::{sync::atomic::Ordering::Relaxed, time::Duration};

// The order is fixed so that `config` lies between the gate, which every call reads, and the lock,
// which every step writes. On one cache line, they made calls 25% slower where 1 in 64 failed on
// two threads.
#[repr(C)]
pub(crate) struct Engine {
    counters: Counters,
    gate: Gate,
    pub(crate) environment: Environment,
    /// The options that the machine starts with.
    pub(crate) config: Config,
    /// The machine's replacement for a call's `timeout`, or zero.
    timeout: std::sync::atomic::AtomicU64,
    slots: Slots,
    /// Built on first use, so that an engine can be a static.
    core: Mutex<Option<Box<Core>>>,
}

struct Core {
    machine: Machine,
    last_seen: LastSeen,
    /// Whether some thread is telling listeners.
    delivering: bool,
}

impl Core {
    /// Changes that nobody is delivering send every call to the machine, so that one of them will.
    fn publish(&self, gate: &Gate) {
        let is_behind = !self.delivering && !self.machine.outbox.is_empty();
        gate.publish(
            &self.machine,
            if is_behind { FastPath::None } else { self.machine.fast_path() },
        );
    }
}

/// Why a thread takes a step. Only a thread that makes calls gets counters of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Call,
    Control,
}

impl Engine {
    const_unless_loom! {
        pub(crate) fn new(config: Config, environment: Environment, counts_per_thread: bool) -> Self {
            let counters = Counters::new(counts_per_thread);
            Self { counters, gate: Gate::new(), config, timeout: std::sync::atomic::AtomicU64::new(0), slots: Slots::new(), core: Mutex::new(None), environment }
        }
    }

    /// Admits a call, if that takes no lock and no clock.
    #[inline(always)]
    pub(crate) fn admit_untimed(&self) -> Option<Ticket> {
        self.gate.read().untimed_ticket()
    }

    /// Admits a call or finds it over the limit, if that takes no lock.
    #[inline]
    pub(crate) fn admit(&self, within: impl FnOnce() -> Within) -> Option<Result<Ticket, Refusal>> {
        let word = self.gate.read();
        let mut ticket = word.ticket(&self.environment)?;
        if let Some(limit) = self.gate.limit(word).filter(|_| within() == Within::Nothing) {
            if limit.review.is_some_and(|due| ticket.started >= due) {
                return None;
            }
            if !self.slots.try_take(limit.slots) {
                let is_refused = !limit.is_shadow && self.counters.count_rejection();
                return is_refused.then_some(Err(Refusal::by_limit(State::Closed)));
            }
            ticket = ticket.with_slot(true);
        }
        if ticket.timed_from().is_some() {
            self.add_in_flight(1);
        }
        Some(Ok(ticket))
    }

    /// See [`Machine::admit`].
    pub(crate) fn take_slot(&self, limit: u64) -> bool {
        self.slots.try_take(limit)
    }

    #[inline]
    pub(crate) fn give_back_slot(&self, stamp: Stamp) {
        if stamp.holds_slot() {
            self.slots.give_back();
        }
    }

    /// Notes that a call has returned `Pending` for the first time.
    #[inline]
    pub(crate) fn begin_waiting(&self, ticket: &mut Ticket) {
        if ticket.started == Moment::NEVER {
            self.add_in_flight(1);
        }
        ticket.begin_waiting(self.wait_clock());
    }

    /// Forgets the time that a call has taken so far. A probe's start is the machine's to change.
    #[inline]
    pub(crate) fn restart_clocks(&self, ticket: &mut Ticket) {
        if ticket.started != Moment::NEVER && !ticket.stamp.is(Role::Probe) {
            ticket.started = self.environment.now();
        }
        if ticket.waiting_since != Moment::NEVER {
            ticket.waiting_since = self.wait_clock();
        }
    }

    /// The coarse clock is cheaper, and will do for what is only learned.
    #[inline(always)]
    fn wait_clock(&self) -> Moment {
        match self.gate.times_waits_exactly() {
            true => self.environment.now(),
            false => self.environment.coarse_now(),
        }
    }

    #[inline(always)]
    fn add_in_flight(&self, calls: i64) {
        let (timings, writers) = self.counters.timings();
        timings.add_in_flight(calls, writers);
    }

    /// Refuses, and counts the refusal, if that takes no lock.
    #[inline(always)]
    pub(crate) fn refuse(&self) -> Option<Refusal> {
        self.gate
            .refusal(self.gate.read(), &self.environment)
            .filter(|_| self.counters.count_rejection())
    }

    /// The same, where every probe slot is taken or a force has an end.
    pub(crate) fn refuse_rarely(&self, within: Within) -> Option<Refusal> {
        let state = self.gate.rare_refusal(within, &self.environment)?;
        self.counters.count_rejection().then_some(Refusal::by_state(state, 0))
    }

    #[inline(always)]
    pub(crate) fn count_fallback(&self) {
        let (timings, writers) = self.counters.timings();
        timings.count_fallback(writers);
    }

    /// Counts a success, if that takes no lock, no clock and no shared write.
    #[inline(always)]
    pub(crate) fn succeed_untimed(&self, stamp: Stamp) -> bool {
        self.gate.read().is_exactly(stamp) && self.counters.count_own_success(stamp)
    }

    /// Counts a success, if that takes no lock. One that is a business error teaches no latency.
    #[inline]
    pub(crate) fn succeed(&self, ticket: Ticket, is_business_error: bool) -> bool {
        let is_counted = self.gate.can_skip_lock(ticket, !is_business_error, &self.environment)
            && self.counters.count_success(ticket.stamp.without_flags());
        if is_counted {
            self.stop_timing(ticket, !is_business_error);
        }
        is_counted
    }

    /// A timed call has had its answer, and is no longer in flight.
    #[inline]
    pub(crate) fn stop_timing(&self, ticket: Ticket, teaches_latency: bool) {
        let Some(since) = ticket.timed_from() else { return };
        let (timings, writers) = self.counters.timings();
        timings.add_in_flight(-1, writers);
        if teaches_latency {
            // Both ends are read from the same clock, so that its lag cancels out.
            let now =
                if since == ticket.started { self.environment.now() } else { self.wait_clock() };
            timings.record(now.since(since), Slowest::new(now, now.since(since)), writers);
        }
    }

    /// Brings the machine up to date and runs `act` on it. Also says whether there are changes to
    /// [`deliver`](Self::deliver). No listener runs, so this is safe under another lock.
    pub(crate) fn step<T>(
        &self,
        access: Access,
        act: impl FnOnce(&mut Machine) -> T,
    ) -> (T, Option<Pending>) {
        let now = self.environment.now();
        self.locked(|core| {
            let Core { machine, last_seen, .. } = core;
            let changes_before = machine.outbox.pushed();
            // The counted calls ended before the window moved on, so they go in before time does.
            self.counters.fold(last_seen, machine);
            self.slots.fold(machine);
            machine.advance(now);
            let result = act(machine);
            self.counters.restamp_shared(machine);
            if access == Access::Call {
                self.counters.register(last_seen, machine.ordinary_stamp());
            }
            let timeout = machine.rules().timeout.unwrap_or(0);
            if self.timeout.load(Relaxed) != timeout {
                self.timeout.store(timeout, Relaxed);
            }
            let caused = machine.outbox.pushed().saturating_sub(changes_before);
            let pending = (!machine.outbox.is_empty()).then_some(Pending { caused });
            core.publish(&self.gate);
            (result, pending.filter(|_| !core.delivering))
        })
    }

    #[inline]
    pub(crate) fn replaced_timeout(&self) -> Option<Duration> {
        Some(self.timeout.load(Relaxed)).filter(|&nanos| nanos > 0).map(Duration::from_nanos)
    }

    /// Whether the gate admits calls.
    #[inline]
    pub(crate) fn is_healthy(&self) -> bool {
        self.gate.read().stamp().is_some()
    }

    /// Looks at the machine as its last step left it, if it has had one.
    pub(crate) fn peek<T>(&self, look: impl FnOnce(&Machine) -> T) -> Option<T> {
        unpoisoned(self.core.lock()).as_ref().map(|core| look(&core.machine))
    }

    #[inline]
    fn locked<T>(&self, act: impl FnOnce(&mut Core) -> T) -> T {
        act(unpoisoned(self.core.lock()).get_or_insert_with(|| self.start()))
    }

    #[cold]
    fn start(&self) -> Box<Core> {
        let machine =
            Machine::new(self.config.rules(), self.environment.now(), self.environment.seed());
        Box::new(Core { machine, last_seen: LastSeen::default(), delivering: false })
    }
}
