//! Which keys go when the table is full.
//!
//! A healthy key goes first. A troubled one goes only when more than `max_keys` are troubled, so a
//! new key may take the table one past that size.
//!
//! A hit only writes a tick on its own key, and never touches the queue. So the queue is ordered by
//! ranks that may be out of date, and a key's rank is checked again before it is evicted.

use super::member::{Member, Worth};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;

/// A key's worth and its last use. The lowest is evicted first.
type Rank = (Worth, u64);

#[derive(Debug, Default)]
pub(super) struct Queue {
    order: BinaryHeap<Reverse<(Rank, Box<str>)>>,
    /// The keys that were held when they were last looked at.
    held: VecDeque<Box<str>>,
    arrivals_since_sort: usize,
}

/// The table, as the queue sees it.
pub(super) struct View<F> {
    pub(super) member: F,
    pub(super) max_keys: usize,
    pub(super) are_all_forced: bool,
    pub(super) now: u64,
}

impl<'a, F: Fn(&str) -> &'a Member> View<F> {
    /// The tick is capped, so that keys in constant use cannot keep a search going.
    fn rank(&self, key: &str) -> Rank {
        let member = (self.member)(key);
        (member.worth(self.are_all_forced), member.last_used.load(Relaxed).min(self.now))
    }
}

impl Queue {
    pub(super) fn len(&self) -> usize {
        self.order.len() + self.held.len()
    }

    pub(super) fn push(&mut self, key: &str, tick: u64) {
        self.arrivals_since_sort += 1;
        self.file((Worth::Healthy, tick), key.into());
    }

    /// Takes out a key to make room for one more, if one should go, and says what it was worth.
    pub(super) fn evict<'a>(
        &mut self,
        table: &View<impl Fn(&str) -> &'a Member>,
    ) -> Option<(Box<str>, Worth)> {
        if self.len() < table.max_keys {
            return None;
        }
        // Each new key adds at most one to these, so looking at two keeps their number down.
        for _ in 0..self.held.len().min(2) {
            let key = self.held.pop_front()?;
            self.file(table.rank(&key), key);
        }
        loop {
            // A key that has recovered lies deep in the heap until a sort finds it. Sorts are spread
            // out, and closer together when only troubled keys seem to be left.
            let is_all_trouble = self.order.peek()?.0.0.0 == Worth::Troubled;
            if self.arrivals_since_sort > self.len() / if is_all_trouble { 16 } else { 1 } {
                self.sort(table);
            }
            let Reverse((queued, key)) = self.order.pop()?;
            let rank @ (worth, _) = table.rank(&key);
            if rank <= queued && worth == Worth::Troubled && self.order.len() < table.max_keys {
                self.file(rank, key);
                return None;
            }
            if rank <= queued && (table.member)(&key).try_leave(worth, table.are_all_forced) {
                return Some((key, worth));
            }
            self.file(rank, key);
        }
    }

    fn file(&mut self, rank: Rank, key: Box<str>) {
        match rank {
            (Worth::Held, _) => self.held.push_back(key),
            _ => self.order.push(Reverse((rank, key))),
        }
    }

    fn sort<'a>(&mut self, table: &View<impl Fn(&str) -> &'a Member>) {
        let ordered = self.order.drain().map(|Reverse((_, key))| key);
        let keys: Vec<_> = ordered.chain(self.held.drain(..)).collect();
        keys.into_iter().for_each(|key| self.file(table.rank(&key), key));
        self.arrivals_since_sort = 0;
    }
}
