//! The live keys of one keyed breaker.

use super::eviction::{Queue, View};
use super::key::Key;
use super::member::{Member, Worth};
use crate::breaker::{Listeners, Name, Owner, RetiredTotals, Tuning};
use crate::config::{Nanos, Rules, SECOND};
use crate::engine::Access;
use crate::machine::{Machine, Moment, Order, Source, Totals};
use crate::{Breaker, Reason, sync::unpoisoned};
use foldhash::quality::RandomState;
use papaya::Guard;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Overflows come in floods, so at most one is announced in this time.
const OVERFLOW_NEWS_EVERY: Nanos = 60 * SECOND;

/// Hits read `index` without a lock. Anything that adds or removes a key holds `writes`.
pub(super) struct Table {
    index: papaya::HashMap<Key, Member, RandomState>,
    /// A logical clock for "least recently used". A hit on a healthy key only reads it, to avoid a
    /// shared write, so such hits count as simultaneous until it next advances.
    tick: AtomicU64,
    writes: Mutex<WriteState>,
    max_keys: usize,
    retired: Arc<RetiredTotals>,
    /// It stands for all the keys, and takes no calls. It holds their options and any force on all
    /// of them, and announces what concerns them all.
    pub(super) whole: Arc<Breaker>,
}

#[derive(Default)]
struct WriteState {
    queue: Queue,
    /// The options and the timeout of the keys that have their own.
    rules: HashMap<Key, (Arc<Rules>, Option<Nanos>)>,
    /// How many troubled keys were evicted.
    overflows: u64,
    next_overflow_news: Option<Moment>,
}

impl Table {
    pub(super) fn new(whole: Arc<Breaker>, max_keys: usize) -> Self {
        let (index, writes) = (papaya::HashMap::default(), Mutex::default());
        let (tick, retired) = Default::default();
        Self { index, tick, writes, max_keys, retired, whole }
    }

    /// Every `key` here is the text of a [`Key`].
    #[inline(always)]
    pub(super) fn get_or_insert(&self, key: &str) -> Arc<Breaker> {
        // The keyed breaker takes no calls of its own, so those of its keys deliver its events.
        if self.whole.engine.is_behind() {
            self.whole.state();
        }
        self.find(key).unwrap_or_else(|| self.insert(key))
    }

    #[inline(always)]
    fn find(&self, key: &str) -> Option<Arc<Breaker>> {
        let index = self.index.pin();
        let member = index.get(key)?;
        member.hold().inspect(|_| self.touch(member))
    }

    pub(super) fn members(&self) -> Vec<Arc<Breaker>> {
        self.index.pin().values().filter_map(Member::hold).collect()
    }

    pub(super) fn take_overflows(&self) -> u64 {
        std::mem::take(&mut unpoisoned(self.writes.lock()).overflows)
    }

    /// The totals of evicted keys.
    pub(super) fn retired(&self) -> Totals {
        self.retired.get()
    }

    /// The totals of all its keys.
    pub(super) fn take_totals(&self) -> Totals {
        let mut totals = self.retired();
        self.members().iter().for_each(|member| totals += member.take_totals());
        totals
    }

    /// Changes the options, and tells nobody until [`announce`](Self::announce).
    pub(super) fn tune(&self, all: &Tuning, keys: &[(String, Tuning)]) {
        let own = |(text, tuning): &(String, Tuning)| {
            let mut key = Key::default();
            key.read(text);
            (key, (tuning.config.rules(), tuning.timeout))
        };
        let (shared, own) = ((all.config.rules(), all.timeout), keys.iter().map(own).collect());
        let mut writes = unpoisoned(self.writes.lock());
        let before = std::mem::replace(&mut writes.rules, own);
        self.whole.tune_quietly(&shared.0, shared.1);
        for (key, Member { breaker, .. }) in &self.index.pin() {
            let own = writes.rules.get(key);
            let (rules, timeout) = own.unwrap_or(&shared);
            if own.or(before.get(key)).is_some() {
                breaker.tune_quietly(rules, *timeout);
            } else {
                // One event stands for all the keys that share the options.
                quietly(breaker, |machine| machine.take_rules(Arc::clone(rules)));
                breaker.timeout.replace(*timeout);
            }
        }
    }

    /// Gives an order to every key, and tells nobody until [`announce`](Self::announce).
    pub(super) fn order(&self, order: Order) {
        let (_writes, index) = (unpoisoned(self.writes.lock()), self.index.pin());
        let members = index.values().map(|member| &member.breaker);
        members.chain([&self.whole]).for_each(|it| quietly(it, |it| it.obey(order, Source::Group)));
    }

    /// Lets listeners hear of what has changed. No lock may be held.
    pub(super) fn announce(&self) {
        self.whole.state();
        self.members().iter().for_each(|member| _ = member.state());
    }

    #[inline]
    fn touch(&self, member: &Member) {
        let tick = if member.breaker.engine.is_healthy() {
            self.tick.load(Relaxed)
        } else {
            self.next_tick()
        };
        if member.last_used.load(Relaxed) != tick {
            member.last_used.store(tick, Relaxed);
        }
    }

    /// A tick that is later than every use so far, and earlier than every use to come.
    fn next_tick(&self) -> u64 {
        self.tick.fetch_add(2, Relaxed) + 1
    }

    #[cold]
    fn insert(&self, key: &str) -> Arc<Breaker> {
        let name = Name::Shared(Arc::new([self.whole.name(), "[", key, "]"].concat()));
        // This announces the end of a timed force on all keys, which the step under the lock cannot.
        self.whole.state();
        // Evicted keys are freed later, on any thread and under any lock. Their listeners are user
        // code, so those are kept here, to be dropped once this lock is released.
        let mut listeners = Vec::new();
        let mut writes = unpoisoned(self.writes.lock());
        let (guard, overflows_before) = (self.index.guard(), writes.overflows);
        let breaker = match self.index.get(key, &guard) {
            // Another thread missed the same key, and took the lock first.
            Some(member) => Arc::clone(&member.breaker),
            None => self.register(key, name, &mut writes, &mut listeners),
        };
        let has_news =
            writes.overflows > overflows_before && self.is_overflow_news_due(&mut writes);
        drop(writes);
        // This keeps each thread from hoarding evicted keys.
        guard.flush();
        drop(guard);
        if has_news {
            let reason = Reason::KeysOverflowed { max_keys: self.max_keys as u64 };
            self.whole.step(Access::Control, |machine| machine.notify(reason));
        }
        breaker
    }

    fn is_overflow_news_due(&self, writes: &mut WriteState) -> bool {
        let now = self.whole.engine.environment.now();
        let is_due = writes.next_overflow_news.is_none_or(|due| now >= due);
        if is_due {
            writes.next_overflow_news = Some(now.plus(OVERFLOW_NEWS_EVERY));
        }
        is_due
    }

    fn register(
        &self,
        key: &str,
        name: Name,
        writes: &mut WriteState,
        evicted_listeners: &mut Vec<Listeners>,
    ) -> Arc<Breaker> {
        let (shared, force) = self
            .whole
            .engine
            .peek(|it| (Arc::clone(it.rules()), it.force()))
            .expect("it has just had a step");
        let shared = (shared, self.whole.timeout.replacement());
        let (rules, timeout) = writes.rules.get(key).cloned().unwrap_or(shared);
        let (owner, environment) = (
            Owner::Group(Arc::clone(&self.retired)),
            self.whole.engine.environment.for_another_breaker(),
        );
        let breaker =
            Breaker::named(name, self.whole.site, owner, rules.config.clone(), environment);
        breaker.engine.start_with(rules, force);
        breaker.timeout.replace(timeout);

        let (index, now) = (self.index.pin(), self.next_tick());
        let member = |key: &str| index.get(key).expect("every queued key is in the index");
        let are_all_forced = force.is_some();
        let view = View { member, max_keys: self.max_keys, are_all_forced, now };
        let is_growing = writes.queue.len() < self.max_keys;
        while let Some((evicted, worth)) = writes.queue.evict(&view) {
            writes.overflows += u64::from(worth == Worth::Troubled);
            // The breaker itself is freed later, and the sum must not dip until then.
            self.retired.add(member(&evicted).breaker.take_totals());
            evicted_listeners.push(member(&evicted).breaker.listeners.take());
            index.remove(&*evicted);
        }
        writes.queue.push(key, now);
        if is_growing && writes.queue.len().is_power_of_two() {
            // In a sparse index nearly every lookup finds its key in the first slot. An empty slot
            // costs only nine bytes, while probing a second slot costs a mispredicted branch.
            index.reserve(4 * writes.queue.len());
        }
        index.insert(Key::of_text(key), Member::new(Arc::clone(&breaker), now));
        breaker
    }
}

/// Takes a step that runs no listener, and so is safe under the table's lock.
fn quietly<T>(breaker: &Breaker, act: impl FnOnce(&mut Machine) -> T) -> T {
    breaker.engine.step(Access::UnderLock, act).0
}
