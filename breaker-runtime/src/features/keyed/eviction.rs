//! Which key goes when the table is full.
//!
//! A new key in a full table is on probation, and goes soon unless it is used again or gets into trouble. So a
//! flood of keys that come once does not push out the regular ones. Those go in the order in which they came, and
//! one that has been used again gets another turn.
//!
//! Troubled keys have room for `max_keys` of their own. Past that it is the newcomer that goes, or keys that are
//! called in turn would each push out the next. If it comes back, it takes the place of one that has not been
//! called in the meantime.
//!
//! A hit only writes a tick on its own key. So a key's worth is looked at only when its turn comes.

use super::member::{Member, Worth};
use crate::machine::Moment;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

/// How many troubled keys one search looks at.
const SAMPLE: usize = 8;
/// They are searched for one that has recovered at one new key in this many.
const ARRIVALS_FOR_A_SEARCH: usize = 32;
/// At most this many keys are on probation, and at most one in this many.
const PROBATION: (usize, usize) = (16, 100);
/// At least this many of the latest newcomers are remembered, and at most twice as many.
const GHOSTS: usize = 3500;

/// A key, and its last use when it took its place.
type Place = (Box<str>, u64);

#[derive(Debug, Default)]
pub(super) struct Queues {
    new: VecDeque<Place>,
    healthy: VecDeque<Place>,
    troubled: VecDeque<Place>,
    held: VecDeque<Place>,
    /// The last use of newcomers, by their hash, in a newer and an older generation.
    ghosts: [foldhash::HashMap<u64, u64>; 2],
    arrivals: usize,
}

/// The table, as the queues see it.
pub(super) struct View<F, H> {
    pub(super) member: F,
    pub(super) hash: H,
    pub(super) max_keys: usize,
    pub(super) are_all_forced: bool,
    pub(super) now: Moment,
}

impl Queues {
    pub(super) fn len(&self) -> usize {
        self.new.len() + self.healthy.len() + self.troubled.len() + self.held.len()
    }

    pub(super) fn push(&mut self, key: &str, tick: u64, is_full: bool) {
        self.arrivals += 1;
        if is_full { &mut self.new } else { &mut self.healthy }.push_back((key.into(), tick));
    }

    /// Takes out a key to make room for one more, if one should go, and says what it was worth.
    pub(super) fn evict<'a>(
        &mut self,
        table: &View<impl Fn(&str) -> &'a Member, impl Fn(&str) -> u64>,
    ) -> Option<(Box<str>, Worth)> {
        if self.len() < table.max_keys {
            return None;
        }
        let worth = |key: &str| (table.member)(key).worth(table.are_all_forced, table.now);
        let last_used = |key: &str| (table.member)(key).last_used.load(Relaxed);
        let may_leave =
            |member: &Member, worth| member.try_leave(worth, table.are_all_forced, table.now);

        // Each new key adds at most one to these, so looking at two keeps their number down.
        for _ in 0..self.held.len().min(2) {
            let place = self.held.pop_front()?;
            if worth(&place.0) == Worth::Held {
                self.held.push_back(place)
            } else {
                self.healthy.push_front(place)
            }
        }
        if self.troubled.len() <= SAMPLE || self.arrivals.is_multiple_of(ARRIVALS_FOR_A_SEARCH) {
            for _ in 0..self.troubled.len().min(SAMPLE) {
                let (key, _) = self.troubled.pop_front()?;
                let (has_recovered, used) = (worth(&key) == Worth::Healthy, last_used(&key));
                if has_recovered {
                    self.healthy.push_front((key, used))
                } else {
                    self.troubled.push_back((key, used))
                }
            }
        }
        // Keys in constant use must not keep the search going, so each gets one more turn at most.
        let (mut turns, room_for_new) =
            (0..self.len(), PROBATION.0.min(table.max_keys / PROBATION.1));
        loop {
            let is_new = self.new.len() > room_for_new || self.healthy.is_empty();
            let (key, seen) =
                if is_new { self.new.pop_front()? } else { self.healthy.pop_front()? };
            let member = (table.member)(&key);
            let (used, worth) =
                (member.last_used.load(Relaxed), member.worth(table.are_all_forced, table.now));
            let last_visit = is_new.then(|| self.remember((table.hash)(&key), used)).flatten();
            let is_wanted = used > seen || (is_new && room_for_new == 0) || last_visit.is_some();
            match worth {
                Worth::Healthy if is_wanted && turns.next().is_some() => {
                    self.healthy.push_back((key, used))
                }
                Worth::Healthy if may_leave(member, worth) => return Some((key, worth)),
                Worth::Troubled if self.troubled.len() < table.max_keys => {
                    self.troubled.push_back((key, used))
                }
                Worth::Troubled => {
                    let loser = self.contest((key, used), last_visit, last_used);
                    if may_leave((table.member)(&loser.0), worth) {
                        return Some((loser.0, worth));
                    }
                    self.held.push_back(loser);
                }
                _ => self.held.push_back((key, used)),
            }
        }
    }

    /// Gives the newcomer's last use on an earlier visit, if that is remembered.
    fn remember(&mut self, hash: u64, used: u64) -> Option<u64> {
        let [newer, older] = &mut self.ghosts;
        if newer.len() == GHOSTS {
            std::mem::swap(newer, older);
            newer.clear();
        }
        newer.insert(hash, used).or_else(|| older.get(&hash).copied())
    }

    /// Gives the newcomer, or the troubled key whose place it has taken.
    fn contest(
        &mut self,
        newcomer: Place,
        last_visit: Option<u64>,
        last_used: impl Fn(&str) -> u64,
    ) -> Place {
        let Some(last_visit) = last_visit else { return newcomer };
        for _ in 0..SAMPLE.min(self.troubled.len()) {
            self.troubled.rotate_left(1);
            if let Some(idle) = self.troubled.back_mut().filter(|it| last_used(&it.0) < last_visit)
            {
                return std::mem::replace(idle, newcomer);
            }
        }
        newcomer
    }
}
