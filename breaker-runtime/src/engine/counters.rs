//! Counts that the fast path keeps outside the lock, until the next step folds them in.
//!
//! Every counter of successes carries the stamp of the period that it counts for. A thread can be
//! paused between reading the gate and counting, while the breaker opens and closes again. The stamp
//! keeps that late success from acting on the new period.

use super::tallies::{Tallies, TalliesSeen, Tally};
use super::thread_index::{self, INDICES};
use crate::machine::{Machine, Stamp};
use crate::sync::{AtomicU64, const_unless_loom};
use once_cell::race::OnceBox;
use std::{mem::replace, sync::atomic::Ordering::Relaxed};

/// One thread's counts. Only that thread writes here, so a plain load and store will do.
// It takes two cache lines, since x86 fetches them in pairs.
#[repr(C, align(128))]
struct ThreadCounters {
    /// Changed only under the lock, just after a fold.
    stamp: AtomicU64,
    successes: AtomicU64,
    tallies: Tallies,
}

/// The counts as of the last fold. They are kept under the lock.
#[derive(Debug, Default)]
pub(super) struct LastSeen {
    threads: Vec<ThreadSeen>,
    shared_tallies: TalliesSeen,
}

#[derive(Debug, Default)]
struct ThreadSeen {
    tallies: TalliesSeen,
    index: u8,
    successes: u64,
}

/// The shared counter of successes is one word: a count in this many low bits, and as much of the
/// stamp as fits above it. When the count is full, one call takes the slow path, which empties it.
const COUNT_BITS: u32 = 16;
const COUNT_MASK: u64 = (1 << COUNT_BITS) - 1;

// The order is fixed, so that the two words that a key's call writes, this one and the reference count
// before it, mostly share a cache line.
#[repr(C)]
pub(super) struct Counters {
    /// This and `shared_tallies` serve the threads that have no counters of their own.
    shared_successes: AtomicU64,
    by_thread: OnceBox<[OnceBox<ThreadCounters>; INDICES]>,
    /// Whether a thread may have counters of its own.
    per_thread: bool,
    shared_tallies: Tallies,
}

impl Counters {
    const_unless_loom! {
        pub(super) fn new(per_thread: bool) -> Self {
            Self {
                shared_successes: AtomicU64::new(0),
                shared_tallies: Tallies::new(),
                by_thread: OnceBox::new(),
                per_thread,
            }
        }
    }

    /// Counts in this thread's own counters, if it has them and they carry this stamp.
    #[inline(always)]
    pub(super) fn count_own_success(&self, stamp: Stamp) -> Option<Tally<'_>> {
        let own = self
            .of_thread(thread_index::current())
            .filter(|it| it.stamp.load(Relaxed) == stamp.0)?;
        own.successes.store(own.successes.load(Relaxed).wrapping_add(1), Relaxed);
        Some(Tally { tallies: &own.tallies, is_own: true })
    }

    /// Gives the tally beside the counter that it used, or `None` if the call must take a step.
    #[inline(always)]
    pub(super) fn count_success(&self, stamp: Stamp) -> Option<Tally<'_>> {
        let add = |word: u64| {
            let has_room = word & COUNT_MASK != COUNT_MASK;
            (has_room && word & !COUNT_MASK == stamp.0 << COUNT_BITS).then(|| word + 1)
        };
        self.count_own_success(stamp).or_else(|| {
            let shared = self.shared_unless_due_its_own()?;
            self.shared_successes.fetch_update(Relaxed, Relaxed, add).ok().map(|_| shared)
        })
    }

    /// `None` if this thread could have its own, and must take a step to get it.
    #[inline(always)]
    pub(super) fn tally(&self) -> Option<Tally<'_>> {
        self.own_tally().or_else(|| self.shared_unless_due_its_own())
    }

    #[inline(always)]
    pub(super) fn any_tally(&self) -> Tally<'_> {
        self.own_tally().unwrap_or(Tally { tallies: &self.shared_tallies, is_own: false })
    }

    #[inline(always)]
    fn own_tally(&self) -> Option<Tally<'_>> {
        self.of_thread(thread_index::current())
            .map(|own| Tally { tallies: &own.tallies, is_own: true })
    }

    #[inline(always)]
    fn shared_unless_due_its_own(&self) -> Option<Tally<'_>> {
        self.own_index().is_none().then_some(Tally { tallies: &self.shared_tallies, is_own: false })
    }

    /// Hands the machine everything counted since the last fold.
    #[inline]
    pub(super) fn fold(&self, last_seen: &mut LastSeen, machine: &mut Machine) {
        // This is read first, since recording the successes may itself end the period.
        let shared_stamp = machine.ordinary_stamp();
        if self.shared_successes.load(Relaxed) & COUNT_MASK != 0 {
            let word = self.shared_successes.fetch_and(!COUNT_MASK, Relaxed);
            machine.record_deferred(shared_stamp, word & COUNT_MASK);
        }
        self.shared_tallies.fold(&mut last_seen.shared_tallies, machine);
        for seen in &mut last_seen.threads {
            let Some(own) = self.of_thread(seen.index) else { continue };
            let (stamp, successes) = (Stamp(own.stamp.load(Relaxed)), own.successes.load(Relaxed));
            machine.record_deferred(
                stamp,
                successes.wrapping_sub(replace(&mut seen.successes, successes)),
            );
            own.tallies.fold(&mut seen.tallies, machine);
        }
    }

    /// Puts the shared counter under the machine's current stamp, at the end of each step.
    #[inline]
    pub(super) fn restamp_shared(&self, machine: &mut Machine) {
        let empty = machine.ordinary_stamp().0 << COUNT_BITS;
        if self.shared_successes.load(Relaxed) & !COUNT_MASK != empty {
            // What was counted during this step belongs to the period that the step ended.
            machine.totals.successes += self.shared_successes.swap(empty, Relaxed) & COUNT_MASK;
        }
    }

    /// Gives this thread its own counters, with `stamp`. Call it under the lock, after a fold.
    #[inline]
    pub(super) fn register(&self, last_seen: &mut LastSeen, stamp: Stamp) {
        let Some(index) = self.own_index() else { return };
        let by_thread =
            self.by_thread.get_or_init(|| Box::new([const { OnceBox::new() }; INDICES]));
        let own = by_thread[usize::from(index)].get_or_init(|| {
            last_seen.threads.push(ThreadSeen { index, ..ThreadSeen::default() });
            let zero = || AtomicU64::new(0);
            Box::new(ThreadCounters { stamp: zero(), successes: zero(), tallies: Tallies::new() })
        });
        if own.stamp.load(Relaxed) != stamp.0 {
            own.stamp.store(stamp.0, Relaxed);
        }
    }

    #[inline]
    fn own_index(&self) -> Option<u8> {
        if self.per_thread { thread_index::claim() } else { None }
    }

    #[inline(always)]
    fn of_thread(&self, index: u8) -> Option<&ThreadCounters> {
        self.by_thread.get()?[usize::from(index)].get()
    }
}
