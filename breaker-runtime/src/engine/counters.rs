//! Counts that the fast path keeps outside the lock, until the next step folds them in.
//!
//! Every counter of successes carries the stamp of the period that it counts for. A thread can be
//! paused between reading the gate and counting, while the breaker opens and closes again. The stamp
//! keeps that late success from acting on the new period.

use super::sums::{Adder, Sums, Values};
use super::thread_index::{self, INDICES};
use crate::machine::{Machine, Role, Stamp};
use crate::sync::{AtomicU64, const_unless_loom};
use once_cell::race::OnceBox;
use std::{mem::replace, sync::atomic::Ordering::Relaxed};

/// One thread's counts. Only that thread writes here, so a plain load and store will do.
// It takes two cache lines, since x86 fetches them in pairs.
#[repr(C, align(128))]
struct ThreadCounters {
    /// A plain stamp. It is changed only under the lock, just after a fold.
    stamp: AtomicU64,
    successes: AtomicU64,
    sums: Sums,
}

/// The counts as of the last fold. They are kept under the lock.
#[derive(Debug, Default)]
pub(super) struct Folded {
    threads: Vec<FoldedThread>,
    shared_sums: Values,
}

#[derive(Debug, Default)]
struct FoldedThread {
    index: u8,
    successes: u64,
    sums: Values,
}

/// The shared counter of successes is one word: a count in this many low bits, and the period above
/// it. When the count is full, one call takes a step, which empties it.
const COUNT_BITS: u32 = 16;
const COUNT_MASK: u64 = (1 << COUNT_BITS) - 1;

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
        own.successes.store(own.successes.load(Relaxed).wrapping_add(1), Relaxed);
        Some(Adder { sums: &own.sums, is_own: true })
    }

    /// Gives the sums beside the counter that it used, or `None` if the call must take a step.
    #[inline(always)]
    pub(super) fn count_success(&self, period: u64) -> Option<Adder<'_>> {
        let add = |word: u64| {
            let has_room = word & COUNT_MASK != COUNT_MASK;
            (has_room && word >> COUNT_BITS == period).then(|| word + 1)
        };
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
        if self.shared_successes.load(Relaxed) & COUNT_MASK != 0 {
            let word = self.shared_successes.fetch_and(!COUNT_MASK, Relaxed);
            machine.record_successes(word >> COUNT_BITS, word & COUNT_MASK);
        }
        if let Some(batch) = self.shared_sums.take_batch(&mut folded.shared_sums) {
            machine.record_batch(batch);
        }
        for thread in &mut folded.threads {
            let Some(own) = self.of_thread(thread.index) else { continue };
            let (stamp, successes) = (Stamp(own.stamp.load(Relaxed)), own.successes.load(Relaxed));
            let growth = successes.wrapping_sub(replace(&mut thread.successes, successes));
            machine.record_successes(stamp.period(), growth);
            if let Some(batch) = own.sums.take_batch(&mut thread.sums) {
                machine.record_batch(batch);
            }
        }
    }

    /// Puts the shared counter under the machine's current period, at the end of each step.
    #[inline]
    pub(super) fn restamp_shared(&self, machine: &mut Machine) {
        if self.shared_successes.load(Relaxed) >> COUNT_BITS != machine.period() {
            // What was counted during this step belongs to the period that the step ended.
            let word = self.shared_successes.swap(machine.period() << COUNT_BITS, Relaxed);
            machine.record_successes(word >> COUNT_BITS, word & COUNT_MASK);
        }
    }

    /// Gives this thread its own counters, for `period`. Call it under the lock, after a fold.
    #[inline]
    pub(super) fn register(&self, folded: &mut Folded, period: u64) {
        let Some(index) = self.own_index() else { return };
        let by_thread =
            self.by_thread.get_or_init(|| Box::new([const { OnceBox::new() }; INDICES]));
        let own = by_thread[usize::from(index)].get_or_init(|| {
            folded.threads.push(FoldedThread { index, ..FoldedThread::default() });
            let zero = || AtomicU64::new(0);
            Box::new(ThreadCounters { stamp: zero(), successes: zero(), sums: Sums::new() })
        });
        let stamp = Stamp::new(period, Role::Ordinary);
        if own.stamp.load(Relaxed) != stamp.0 {
            own.stamp.store(stamp.0, Relaxed);
        }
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
