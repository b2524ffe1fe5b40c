//! Waking services that wait for a change, and hold no place in the queue.
//!
//! A service cannot tell that its caller has given up, so it must never be in anybody's way.

use super::{Access, Engine, Pending};
use crate::machine::{Machine, Moment};
use std::{collections::BTreeMap, task::Waker};

/// Each is known by an address of its own, and is woken once.
#[derive(Default)]
pub(super) struct Watchers {
    for_refusal: BTreeMap<usize, Waker>,
    for_room: BTreeMap<usize, Waker>,
    /// The latest time at which any of the latter will look again by itself.
    room_expected: Moment,
}

impl Watchers {
    pub(super) fn want_room(&self) -> bool {
        !self.for_room.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.for_refusal.is_empty() && self.for_room.is_empty()
    }

    pub(super) fn take_due(&mut self, machine: &mut Machine, due: &mut Vec<Waker>) {
        if machine.would_refuse() {
            due.extend(std::mem::take(&mut self.for_refusal).into_values());
        }
        if self.want_room() && machine.room_at() < self.room_expected {
            due.extend(std::mem::take(&mut self.for_room).into_values());
            self.room_expected = Moment(0);
        }
    }
}

// A waker is the user's code, so these clone and drop one only outside the lock.
impl Engine {
    /// Whether a call would be refused now. If not, `waker` is woken when one would.
    pub(crate) fn watch_for_refusal(&self, id: usize, waker: &Waker) -> (bool, Option<Pending>) {
        let mut waker = Some(waker.clone());
        self.step_core(Access::Control, |core| {
            let would_refuse = core.machine.would_refuse();
            if let Some(new) = waker.take_if(|_| !would_refuse) {
                waker = core.watchers.get_or_insert_default().for_refusal.insert(id, new);
            }
            would_refuse
        })
    }

    /// [`Machine::find_room`]. `waker` is woken if there is room sooner than that says.
    pub(crate) fn watch_for_room(
        &self,
        id: usize,
        waker: &Waker,
    ) -> (Result<(), Moment>, Option<Pending>) {
        let mut waker = Some(waker.clone());
        self.step_core(Access::Control, |core| {
            core.machine.find_room().inspect_err(|&at| {
                let watchers = core.watchers.get_or_insert_default();
                watchers.room_expected = watchers.room_expected.max(at);
                waker = waker.take().and_then(|new| watchers.for_room.insert(id, new));
            })
        })
    }

    pub(crate) fn stop_watching(&self, id: usize) {
        let _wakers = self.step_core(Access::Control, |core| {
            core.watchers.as_mut().map(|it| (it.for_refusal.remove(&id), it.for_room.remove(&id)))
        });
    }
}
