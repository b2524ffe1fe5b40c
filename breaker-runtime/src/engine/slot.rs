//! A small number for each live thread, to index its own counters.

use crate::sync::{per_thread, unpoisoned};
use std::cell::Cell;

/// There is a slot for each `u8`, so that indexing needs no bounds check. The last two mean "no
/// slot". Threads beyond the first 254 share one counter.
pub(super) const SLOTS: usize = 1 << u8::BITS;

const UNCLAIMED: u8 = u8::MAX;
const DENIED: u8 = u8::MAX - 1;

per_thread! {
    /// Has no destructor, so reading it is one load, and works even while the thread exits.
    static SLOT: Cell<u8> = Cell::new(UNCLAIMED);
}

per_thread! {
    static GUARD: SlotGuard = SlotGuard(Cell::new(None));
}

// The lock also orders a slot's last writes before its next owner's first read.
#[cfg(not(breaker_loom))]
static TAKEN: crate::sync::Mutex<[bool; SLOTS]> = crate::sync::Mutex::new([false; SLOTS]);
#[cfg(breaker_loom)]
loom::lazy_static! {
    static ref TAKEN: crate::sync::Mutex<[bool; SLOTS]> = crate::sync::Mutex::new([false; SLOTS]);
}

/// This thread's slot. If it has none, this is an index at which there are never any counters.
#[inline(always)]
pub(super) fn current() -> u8 {
    SLOT.with(Cell::get)
}

/// This thread's slot, claimed now if it has not asked before.
pub(super) fn claim() -> Option<u8> {
    if current() == UNCLAIMED {
        let slot = GUARD.try_with(SlotGuard::take_free_slot).ok().flatten();
        SLOT.with(|cell| cell.set(slot.unwrap_or(DENIED)));
    }
    Some(current()).filter(|&slot| slot != DENIED)
}

/// Hands the slot back when the thread exits.
struct SlotGuard(Cell<Option<u8>>);

impl SlotGuard {
    fn take_free_slot(&self) -> Option<u8> {
        let mut taken = unpoisoned(TAKEN.lock());
        let slot = (0..DENIED).find(|&slot| !taken[usize::from(slot)])?;
        taken[usize::from(slot)] = true;
        self.0.set(Some(slot));
        Some(slot)
    }
}

// Loom tears down its statics before a model's thread-locals, and each run starts afresh.
#[cfg(not(breaker_loom))]
impl Drop for SlotGuard {
    fn drop(&mut self) {
        // A later destructor may still make calls, when the slot already has a new owner.
        SLOT.with(|cell| cell.set(DENIED));
        if let Some(slot) = self.0.get() {
            unpoisoned(TAKEN.lock())[usize::from(slot)] = false;
        }
    }
}
