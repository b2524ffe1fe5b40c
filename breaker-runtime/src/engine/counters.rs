//! Counts that the fast path keeps outside the lock, until the next step folds them in.
//!
//! Every counter of successes carries the stamp of the period that it counts for. A thread can be
//! paused between reading the gate and counting, while the breaker opens and closes again. The stamp
//! keeps that late success from acting on the new period.

use super::Access;
use super::sums::{Adder, Sums, Values};
use super::thread_index::{self, INDICES};
use crate::machine::{LARGEST_BATCH, Machine, Role, Stamp};
use crate::sync::{AtomicU64, const_unless_loom};
use once_cell::race::OnceBox;
use std::{mem::replace, sync::atomic::Ordering::Relaxed};

/// One thread's counts. Only that thread writes here, so a plain load and store will do.
// It takes two cache lines, since x86 fetches them in pairs.
#[repr(C, align(128))]
struct ThreadCounters {
    /// A plain stamp. It is changed only under the lock, just after a fold.
    stamp: AtomicU64,
    /// It falls by one for each success. At zero the next one takes a step, which renews it.
    room: AtomicU64,
    sums: Sums,
}

/// The counts as of the last fold. They are kept under the lock.
#[derive(Debug, Default)]
pub(super) struct Folded {
    threads: Vec<FoldedThread>,
    shared_room: u64,
    shared_sums: Values,
}

impl Folded {
    #[inline]
    fn shared_word(&mut self, word: u64, machine: &mut Machine) {
        let room = word & ROOM_MASK;
        machine.record_successes(word >> ROOM_BITS, replace(&mut self.shared_room, room) - room);
    }
}

#[derive(Debug, Default)]
struct FoldedThread {
    index: u8,
    room: u64,
    sums: Values,
}

/// The shared counter of successes is one word: its room in this many low bits, and the period above.
const ROOM_BITS: u32 = LARGEST_BATCH.ilog2() + 1;
const ROOM_MASK: u64 = (1 << ROOM_BITS) - 1;

// The order is fixed, so that the two words that a key's call writes, this one and the reference count
// before it, mostly share a cache line.
#[repr(C)]
pub(super) struct Counters {
    /// This and `shared_sums` serve the threads that have no counters of their own.
    shared_successes: AtomicU64,
    by_thread: OnceBox<[OnceBox<ThreadCounters>; INDICES]>,
    /// Whether a thread may have counters of its own.
    per_thread: bool,
    shared_sums: Sums,
}

impl Counters {
    const_unless_loom! {
        pub(super) fn new(per_thread: bool) -> Self {
            Self {
                shared_successes: AtomicU64::new(0),
                shared_sums: Sums::new(),
                by_thread: OnceBox::new(),
                per_thread,
            }
        }
    }

    /// Counts in this thread's own counters, if it has them and they carry this stamp.
    #[inline(always)]
    pub(super) fn count_own_success(&self, stamp: Stamp) -> Option<Adder<'_>> {
        let own = self.own().filter(|it| it.stamp.load(Relaxed) == stamp.0)?;
        own.room.store(own.room.load(Relaxed).checked_sub(1)?, Relaxed);
        Some(Adder { sums: &own.sums, is_own: true })
    }

    /// Gives the sums beside the counter that it used, or `None` if the call must take a step.
    #[inline(always)]
    pub(super) fn count_success(&self, period: u64) -> Option<Adder<'_>> {
        let add =
            |word: u64| (word & ROOM_MASK != 0 && word >> ROOM_BITS == period).then(|| word - 1);
        self.count_own_success(Stamp::new(period, Role::Ordinary)).or_else(|| {
            let shared = self.own_index().is_none().then(|| self.shared_adder())?;
            self.shared_successes.fetch_update(Relaxed, Relaxed, add).ok().map(|_| shared)
        })
    }

    /// `None` if this thread could have counters of its own, and must take a step to get them.
    #[inline(always)]
    pub(super) fn adder_if_registered(&self) -> Option<Adder<'_>> {
        let adder = self.adder();
        (adder.is_own || self.own_index().is_none()).then_some(adder)
    }

    #[inline(always)]
    pub(super) fn adder(&self) -> Adder<'_> {
        self.own().map_or(self.shared_adder(), |own| Adder { sums: &own.sums, is_own: true })
    }

    #[inline(always)]
    fn shared_adder(&self) -> Adder<'_> {
        Adder { sums: &self.shared_sums, is_own: false }
    }

    /// Hands the machine everything counted since the last fold.
    #[inline]
    pub(super) fn fold(&self, folded: &mut Folded, machine: &mut Machine) {
        folded.shared_word(self.shared_successes.load(Relaxed), machine);
        if let Some(batch) = self.shared_sums.take_batch(&mut folded.shared_sums) {
            machine.record_batch(batch);
        }
        for thread in &mut folded.threads {
            let Some(own) = self.of_thread(thread.index) else { continue };
            let (stamp, room) = (Stamp(own.stamp.load(Relaxed)), own.room.load(Relaxed));
            machine.record_successes(stamp.period(), replace(&mut thread.room, room) - room);
            if let Some(batch) = own.sums.take_batch(&mut thread.sums) {
                machine.record_batch(batch);
            }
        }
    }

    /// Sets a counter to the machine's period and room, at the end of a step. That is this thread's own
    /// if it makes calls and may have one, and otherwise the shared one.
    #[inline]
    pub(super) fn renew(&self, folded: &mut Folded, machine: &mut Machine, access: Access) {
        let (period, room) = (machine.period(), machine.room_for_successes());
        let index = match access {
            Access::Control if self.per_thread => return,
            _ => self.own_index(),
        };
        let Some(index) = index else {
            let word = period << ROOM_BITS | room;
            if self.shared_successes.load(Relaxed) != word {
                // Other threads may have counted during this step.
                folded.shared_word(self.shared_successes.swap(word, Relaxed), machine);
                folded.shared_room = room;
            }
            return;
        };
        let by_thread =
            self.by_thread.get_or_init(|| Box::new([const { OnceBox::new() }; INDICES]));
        let own = by_thread[usize::from(index)].get_or_init(|| {
            folded.threads.push(FoldedThread { index, ..FoldedThread::default() });
            let zero = || AtomicU64::new(0);
            Box::new(ThreadCounters { stamp: zero(), room: zero(), sums: Sums::new() })
        });
        own.stamp.store(Stamp::new(period, Role::Ordinary).0, Relaxed);
        own.room.store(room, Relaxed);
        folded.threads.iter_mut().filter(|it| it.index == index).for_each(|it| it.room = room);
    }

    /// The index at which this thread has its own counters, or would have them.
    #[inline]
    fn own_index(&self) -> Option<u8> {
        if self.per_thread { thread_index::claim() } else { None }
    }

    #[inline(always)]
    fn own(&self) -> Option<&ThreadCounters> {
        self.of_thread(thread_index::current())
    }

    #[inline(always)]
    fn of_thread(&self, index: u8) -> Option<&ThreadCounters> {
        self.by_thread.get()?[usize::from(index)].get()
    }
}
