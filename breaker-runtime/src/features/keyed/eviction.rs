//! Which key goes when the table is full.
//!
//! A hit only writes a tick on its own key, and never touches the queue. So the queue is ordered by
//! ranks that may be out of date, and a key's rank is checked again before it is evicted.

use super::key::Stored;
use crate::breaker::Breaker;
use crate::config::{Nanos, SECOND};
use crate::machine::{Machine, Moment};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A key whose wait ended this long ago, with no probe since, is no longer worth protecting.
/// Otherwise hosts that are gone for good would come to fill the table.
const ABANDONED_AFTER: Nanos = 3_600 * SECOND;

/// What the table holds for one key.
#[derive(Debug)]
pub(super) struct Member {
    pub(super) breaker: Arc<Breaker>,
    pub(super) last_used: AtomicU64,
}

/// The key with the lowest rank is evicted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Evicting it would forget slots of `max_in_flight` that are held.
    pinned: bool,
    protected: bool,
    last_used: u64,
}

/// Whether evicting this machine would lose an operator's order, or let a crowd through to a
/// dependency that was failing not long ago.
fn is_protected(machine: &Machine, now: Moment) -> bool {
    let is_recent = |chance| now.since(chance) < ABANDONED_AFTER;
    machine.forced_by().is_some() || machine.last_probe_chance().is_some_and(is_recent)
}

impl Member {
    fn rank(&self) -> Rank {
        let engine = &self.breaker.engine;
        let protected = |it: &Machine| is_protected(it, engine.environment.now());
        Rank {
            pinned: engine.holds_slots(),
            protected: engine.peek(protected).unwrap_or(false),
            last_used: self.last_used.load(Relaxed),
        }
    }

    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.breaker) > 1
    }
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    order: BinaryHeap<Reverse<(Rank, Box<Stored>)>>,
    evictions_since_sort: usize,
    recoveries_at_sort: u64,
}

impl Queue {
    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    pub(super) fn push(&mut self, key: Stored, tick: u64) {
        self.order.push(Reverse((
            Rank { pinned: false, protected: false, last_used: tick },
            Box::new(key),
        )));
    }

    /// Takes out the key that matters least, unless every key is pinned. `recoveries` counts how
    /// often any key has closed.
    pub(super) fn evict<'a>(
        &mut self,
        member: impl Fn(&Stored) -> &'a Member,
        now: u64,
        recoveries: u64,
    ) -> Option<Stored> {
        // The loop below notices a key that was used or opened after it was queued. It cannot see a
        // key deeper in the heap that has lost its protection, so the heap is rebuilt once for each
        // table's worth of evictions.
        self.evictions_since_sort += 1;
        if self.evictions_since_sort > self.len() {
            self.sort(&member, recoveries);
        }
        loop {
            let Reverse((queued, key)) = self.order.pop().expect("a full table has a key");
            let candidate = member(&key);
            if candidate.is_busy() {
                candidate.last_used.fetch_max(now, Relaxed);
            }
            // The tick is capped, so that keys in constant use cannot keep this loop going.
            let rank = candidate.rank();
            let rank = Rank { last_used: rank.last_used.min(now), ..rank };
            let may_hide_a_closed_key = rank.protected && recoveries != self.recoveries_at_sort;
            if rank <= queued && !rank.pinned && !may_hide_a_closed_key {
                return Some(*key);
            }
            self.order.push(Reverse((rank, key)));
            if rank <= queued && rank.pinned {
                return None;
            }
            if rank <= queued {
                self.sort(&member, recoveries);
            }
        }
    }

    fn sort<'a>(&mut self, member: impl Fn(&Stored) -> &'a Member, recoveries: u64) {
        let keys = std::mem::take(&mut self.order).into_iter().map(|Reverse((_, key))| key);
        self.order = keys.map(|key| Reverse((member(&key).rank(), key))).collect();
        self.evictions_since_sort = 0;
        self.recoveries_at_sort = recoveries;
    }
}
