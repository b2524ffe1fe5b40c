//! A small number for each live thread, to index its own counters.

use crate::sync::{per_thread, unpoisoned};
use std::cell::Cell;

/// There is an index for each `u8`, so that indexing needs no bounds check. The last two mean "no
/// index". Threads beyond the first 254 share one counter.
pub(super) const INDICES: usize = 1 << u8::BITS;

const UNCLAIMED: u8 = u8::MAX;
const DENIED: u8 = u8::MAX - 1;

per_thread! {
    /// Has no destructor, so reading it is one load, and works even while the thread exits.
    static INDEX: Cell<u8> = Cell::new(UNCLAIMED);
}

per_thread! {
    static GUARD: IndexGuard = IndexGuard(Cell::new(None));
}

// The lock also orders an index's last writes before its next owner's first read.
#[cfg(not(breaker_loom))]
static TAKEN: crate::sync::Mutex<[bool; INDICES]> = crate::sync::Mutex::new([false; INDICES]);
#[cfg(breaker_loom)]
loom::lazy_static! {
    static ref TAKEN: crate::sync::Mutex<[bool; INDICES]> = crate::sync::Mutex::new([false; INDICES]);
}

/// This thread's index. If it has none, this is an index at which there are never any counters.
#[inline(always)]
pub(super) fn current() -> u8 {
    INDEX.with(Cell::get)
}

/// This thread's index, claimed now if it has not asked before.
pub(super) fn claim() -> Option<u8> {
    if current() == UNCLAIMED {
        let index = GUARD.try_with(IndexGuard::take_free_index).ok().flatten();
        INDEX.with(|cell| cell.set(index.unwrap_or(DENIED)));
    }
    Some(current()).filter(|&index| index != DENIED)
}

/// Hands the index back when the thread exits.
struct IndexGuard(Cell<Option<u8>>);

impl IndexGuard {
    fn take_free_index(&self) -> Option<u8> {
        let mut taken = unpoisoned(TAKEN.lock());
        let index = (0..DENIED).find(|&index| !taken[usize::from(index)])?;
        taken[usize::from(index)] = true;
        self.0.set(Some(index));
        Some(index)
    }
}

// Loom tears down its statics before a model's thread-locals, and each run starts afresh.
#[cfg(not(breaker_loom))]
impl Drop for IndexGuard {
    fn drop(&mut self) {
        // A later destructor may still make calls, when the index already has a new owner.
        INDEX.with(|cell| cell.set(DENIED));
        if let Some(index) = self.0.get() {
            unpoisoned(TAKEN.lock())[usize::from(index)] = false;
        }
    }
}
