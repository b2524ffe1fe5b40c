//! Waking the callers who wait in the machine's queue.

use super::{Access, Core, Engine, Pending};
use crate::machine::{Machine, Moment, Place};
use std::{collections::BTreeMap, task::Waker};

/// Each waiter that is asleep, and when it will wake by itself.
pub(super) type Sleepers = BTreeMap<Place, (Moment, Waker)>;

impl Core {
    pub(super) fn has_sleepers(&self) -> bool {
        self.machine.waiting() > 0 || self.watchers.is_some()
    }

    /// Those whose turn now comes sooner than they expect. Every step ends with this, so whatever makes room
    /// wakes them.
    #[cold]
    pub(super) fn take_due_sleepers(&mut self, engine: &Engine, due: &mut Vec<Waker>) {
        let first = self.machine.first_waiter();
        let wants_slot = first.is_some() || self.watchers.as_ref().is_some_and(|it| it.want_room());
        self.machine.record_slots(engine.slots.set_has_waiters(wants_slot), 0);
        // They go only at the next step, which thereby clears the flag.
        self.watchers.take_if(|watchers| watchers.is_empty());
        self.watchers.iter_mut().for_each(|watchers| watchers.take_due(&mut self.machine, due));
        let is_due = |place: &Place| {
            self.sleepers.get(place).is_some_and(|it| self.machine.turn(*place) < it.0)
        };
        due.extend(
            first.filter(is_due).and_then(|first| self.sleepers.remove(&first)).map(|it| it.1),
        );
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
