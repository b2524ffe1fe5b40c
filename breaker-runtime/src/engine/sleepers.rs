//! Waking the callers who wait in the machine's queue.

use super::{Access, Core, Engine, Pending};
use crate::machine::{Machine, Moment, Place};
use std::{collections::BTreeMap, task::Waker};

/// Each waiter that is asleep, and when it will wake by itself.
pub(super) type Sleepers = BTreeMap<Place, (Moment, Waker)>;

impl Core {
    /// The first waiter, if its turn now comes sooner than it expects. Every step ends with this, so
    /// whatever makes room wakes it.
    #[cold]
    pub(super) fn take_due_sleeper(&mut self, engine: &Engine) -> Option<Waker> {
        let first = self.machine.first_waiter();
        self.machine.record_slots(engine.slots.set_has_waiters(first.is_some()), 0);
        let (first, turn) = first.map(|first| (first, self.machine.turn(first)))?;
        let is_due = self.sleepers.get(&first).is_some_and(|(expected, _)| turn < *expected);
        is_due.then(|| self.sleepers.remove(&first))?.map(|(_, waker)| waker)
    }
}

impl Engine {
    /// A step for the waiter at `place`. If `act` gives a time, the waiter sleeps until then, and `waker` is
    /// woken if its turn comes sooner.
    pub(crate) fn step_waiter<T>(
        &self,
        place: Place,
        waker: &Waker,
        act: impl FnOnce(&mut Machine) -> Result<T, Moment>,
    ) -> (Result<T, Moment>, Option<Pending>) {
        // A waker is the user's code, so it is cloned and dropped outside the lock.
        let (mut new, mut old) = (Some(waker.clone()), None);
        self.step_core(Access::Call, |core| {
            old = core.sleepers.remove(&place);
            act(&mut core.machine).inspect_err(|&until| {
                core.sleepers.extend(new.take().map(|waker| (place, (until, waker))));
            })
        })
    }

    #[cold]
    pub(super) fn wake_a_waiter(&self) {
        self.step(Access::Control, |_| ());
    }
}
