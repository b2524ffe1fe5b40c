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
mod lock_free;
mod sleepers;
mod slots;
mod sums;
mod thread_index;
mod watchers;

use crate::config::{Config, Rules};
use crate::environment::Environment;
use crate::machine::{FastPath, Force, Machine, Totals};
use crate::sync::{Mutex, const_unless_loom, unpoisoned};
use counters::{Counters, Folded};
pub(crate) use delivery::Pending;
use gate::Gate;
use sleepers::Sleepers;
use slots::Slots;
use std::{sync::Arc, task::Waker};
use watchers::Watchers;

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
    slots: Slots,
    /// Built on first use, so that an engine can be a static.
    core: Mutex<Option<Box<Core>>>,
}

struct Core {
    machine: Machine,
    folded: Folded,
    sleepers: Sleepers,
    watchers: Option<Box<Watchers>>,
    /// Whether some thread is telling listeners.
    delivering: bool,
}

impl Core {
    /// Changes that nobody is delivering send every call to the machine, so that one of them will.
    #[inline]
    fn publish(&self, engine: &Engine) {
        let is_behind = !self.delivering && !self.machine.outbox.is_empty();
        let has_fast_path = engine.environment.has_fast_path();
        let fast_path = || if has_fast_path { self.machine.fast_path() } else { FastPath::Ask };
        engine.gate.publish(self.machine.rules(), (!is_behind).then(fast_path));
    }
}

/// A machine that is no longer used, to be dropped outside any lock.
pub(crate) struct Remains {
    _core: Box<Core>,
}

/// Why a thread takes a step. Only a thread that makes calls gets counters of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Call,
    Control,
    /// The thread holds another lock, so no waiter is woken. It must take another step afterwards.
    UnderLock,
}

impl Engine {
    const_unless_loom! {
        pub(crate) fn new(config: Config, environment: Environment, counts_per_thread: bool) -> Self {
            let counters = Counters::new(counts_per_thread);
            Self { counters, gate: Gate::new(), config, slots: Slots::new(), core: Mutex::new(None), environment }
        }
    }

    /// Brings the machine up to date and runs `act` on it. Also says whether there are changes to
    /// [`deliver`](Self::deliver). No listener runs.
    pub(crate) fn step<T>(
        &self,
        access: Access,
        act: impl FnOnce(&mut Machine) -> T,
    ) -> (T, Option<Pending>) {
        self.step_core(access, |core| act(&mut core.machine))
    }

    #[inline]
    fn step_core<T>(
        &self,
        access: Access,
        act: impl FnOnce(&mut Core) -> T,
    ) -> (T, Option<Pending>) {
        let (now, mut due) = (self.environment.now(), Vec::new());
        let stepped = self.locked(|core| {
            let (changes_before, had_sleepers) =
                (core.machine.outbox.pushed(), core.has_sleepers());
            // The counted calls ended before the window moved on, so they go in before time does.
            self.counters.fold(&mut core.folded, &mut core.machine);
            self.slots.fold(&mut core.machine);
            core.machine.advance(now);
            let result = act(core);
            if (had_sleepers || core.has_sleepers()) && access != Access::UnderLock {
                core.take_due_sleepers(self, &mut due);
            }
            let Core { machine, folded, .. } = core;
            self.counters.renew(folded, machine, access);
            let caused = machine.outbox.pushed().saturating_sub(changes_before);
            let pending = (!machine.outbox.is_empty()).then_some(Pending { caused });
            core.publish(self);
            (result, pending.filter(|_| !core.delivering))
        });
        if !due.is_empty() {
            due.into_iter().for_each(Waker::wake);
        }
        stepped
    }

    /// Looks at the machine as its last step left it, if it has had one.
    pub(crate) fn peek<T>(&self, look: impl FnOnce(&Machine) -> T) -> Option<T> {
        unpoisoned(self.core.lock()).as_ref().map(|core| look(&core.machine))
    }

    #[inline]
    fn locked<T>(&self, act: impl FnOnce(&mut Core) -> T) -> T {
        act(unpoisoned(self.core.lock()).get_or_insert_with(|| self.start(self.config.rules())))
    }

    /// Starts the machine now, with rules that it shares with others and any force on them all.
    pub(crate) fn start_with(&self, rules: Arc<Rules>, force: Option<Force>) {
        let mut core = self.start(rules);
        force.into_iter().for_each(|force| core.machine.inherit(force));
        *unpoisoned(self.core.lock()) = Some(core);
    }

    /// Takes the machine out of an engine that will have no more calls, and gives its totals.
    pub(crate) fn retire(&self) -> (Totals, Option<Remains>) {
        let mut core = unpoisoned(self.core.lock()).take();
        let totals = core.as_mut().map(|core| {
            self.counters.fold(&mut core.folded, &mut core.machine);
            core.machine.totals
        });
        (totals.unwrap_or_default(), core.map(|_core| Remains { _core }))
    }

    #[inline(never)]
    fn start(&self, rules: Arc<Rules>) -> Box<Core> {
        let machine = Machine::new(rules, self.environment.now(), self.environment.seed());
        Box::new(Core {
            machine,
            folded: Folded::default(),
            sleepers: Sleepers::new(),
            watchers: None,
            delivering: false,
        })
    }
}
