//! The live keys of one keyed breaker.

use super::eviction::{Queues, View};
use super::key::Key;
use super::member::{Member, Worth};
use crate::breaker::{Listeners, Name, Owner, Tuning, key_in};
use crate::config::{Nanos, Rules, SECOND};
use crate::engine::{Access, Remains};
use crate::machine::{Machine, Moment, Order, Snapshot, Source, State, Totals};
use crate::{Breaker, Event, Reason, sync::unpoisoned};
use foldhash::quality::RandomState;
use std::collections::{BTreeSet, HashMap};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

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
    /// The keys whose last event left them in another state than closed.
    not_closed: Arc<Mutex<BTreeSet<String>>>,
    /// It stands for all the keys, and takes no calls. It holds their options and any force on all
    /// of them, and announces what concerns them all.
    pub(super) whole: Arc<Breaker>,
}

/// A key that has left, the address of its breaker, and its machine.
type Evicted = (Box<str>, usize, Option<Remains>);

#[derive(Default)]
struct WriteState {
    queue: Queues,
    /// The options and the timeout of the keys that have their own.
    rules: HashMap<Key, (Arc<Rules>, Option<Nanos>)>,
    /// How many troubled keys were evicted.
    overflows: u64,
    /// The totals of the keys that are gone, so that a sum over the keys never falls.
    retired: Totals,
    hasher: RandomState,
    next_overflow_news: Option<Moment>,
}

impl Table {
    pub(super) fn new(whole: Arc<Breaker>, max_keys: usize) -> Self {
        let (index, writes) = (papaya::HashMap::default(), Mutex::default());
        let (tick, not_closed): (_, Arc<Mutex<BTreeSet<_>>>) = Default::default();
        let (keys, group) = (Arc::clone(&not_closed), whole.name().to_owned());
        let listener = move |event: &Event| {
            if (event.from == State::Closed) != (event.to == State::Closed)
                && let Some(key) = key_in(event.name(), &group)
            {
                let mut keys = unpoisoned(keys.lock());
                _ = if event.to == State::Closed {
                    keys.remove(key)
                } else {
                    keys.insert(key.to_owned())
                };
            }
        };
        whole.listeners.add(Arc::new(listener)).detach();
        Self { index, tick, writes, max_keys, not_closed, whole }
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

    /// A key that is held cannot be evicted, so this holds one at a time.
    pub(super) fn for_each(&self, visit: &mut dyn FnMut(Arc<Breaker>)) {
        let keys: Vec<_> =
            self.index.pin().values().map(|it| Arc::downgrade(&it.breaker)).collect();
        keys.iter()
            .filter_map(Weak::upgrade)
            .filter_map(|it| self.live(key_in(it.name(), self.whole.name())?))
            .for_each(visit);
    }

    /// The key's breaker, if it has one. This is no use of it.
    pub(super) fn live(&self, key: &str) -> Option<Arc<Breaker>> {
        self.index.pin().get(key)?.hold()
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        // In this order a key that is evicted meanwhile is missed once, and not counted twice.
        let (mut all, mut totals) = (self.whole.snapshot(), self.retired());
        self.for_each(&mut |member| all.add_key(&member.snapshot(), &mut totals));
        all.set_totals(totals);
        all
    }

    pub(super) fn troubled_keys(&self) -> Vec<(String, Snapshot)> {
        let keys = unpoisoned(self.not_closed.lock()).clone();
        let read = |key: String| Some((self.live(&key)?.snapshot(), key));
        keys.into_iter()
            .filter_map(read)
            .filter(|it| it.0.state != State::Closed)
            .map(|(it, key)| (key, it))
            .collect()
    }

    pub(super) fn take_overflows(&self) -> u64 {
        std::mem::take(&mut unpoisoned(self.writes.lock()).overflows)
    }

    /// The totals of evicted keys.
    pub(super) fn retired(&self) -> Totals {
        unpoisoned(self.writes.lock()).retired
    }

    /// The totals of all its keys.
    pub(super) fn take_totals(&self) -> Totals {
        let mut totals = self.retired();
        self.for_each(&mut |member| totals += member.take_totals());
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
        self.for_each(&mut |member| _ = member.state());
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

    #[inline(never)]
    fn insert(&self, key: &str) -> Arc<Breaker> {
        let (whole, name) = (&self.whole, [self.whole.name(), "[", key, "]"].concat());
        // This announces the end of a timed force on all keys, which nothing under the lock can.
        if whole.engine.peek(|it| it.force().is_some()).unwrap_or(true) {
            whole.state();
        }
        // As much as can be is made before the lock is taken, and dropped after it is released.
        let (owner, environment) =
            (Owner::Group(Arc::clone(whole)), whole.engine.environment.for_another_breaker());
        let fresh = Breaker::named(
            Name::Shared(Arc::new(name)),
            whole.site,
            owner,
            whole.engine.config.clone(),
            environment,
        );
        let (mut remains, mut replaced) = (Vec::new(), Vec::new());
        // While this is held, no evicted breaker is freed, so no other can come to have its address.
        let index = self.index.pin();
        let mut writes = unpoisoned(self.writes.lock());
        let overflows_before = writes.overflows;
        // Another thread may have missed the same key, and taken the lock first.
        let breaker = self.live(key).unwrap_or_else(|| {
            self.register(key, fresh, &mut writes, (&mut remains, &mut replaced))
        });
        let has_news =
            writes.overflows > overflows_before && self.is_overflow_news_due(&mut writes);
        drop(writes);
        // Now and then a removal has to interrupt every other core, which would be long to hold the lock for.
        for (key, address, _machine) in remains {
            let removed = index.remove_if(&*key, |_, member| member.breaker.address() == address);
            // The index frees it later, on any thread and under any lock, and listeners are user code.
            removed
                .into_iter()
                .flatten()
                .for_each(|(_, member)| drop(member.breaker.listeners.take()));
        }
        if has_news {
            let reason = Reason::KeysOverflowed { max_keys: self.max_keys as u64 };
            whole.step(Access::Control, |machine| machine.notify(reason));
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

    /// The keys that it evicts go to `remains`, and are still to be removed from the index.
    fn register(
        &self,
        key: &str,
        breaker: Arc<Breaker>,
        writes: &mut WriteState,
        (remains, replaced): (&mut Vec<Evicted>, &mut Vec<Listeners>),
    ) -> Arc<Breaker> {
        let (shared, force) = self
            .whole
            .engine
            .peek(|it| (Arc::clone(it.rules()), it.force()))
            .expect("it has had a step");
        let shared = (shared, self.whole.timeout.replacement());
        let (rules, timeout) = writes.rules.get(key).cloned().unwrap_or(shared);
        breaker.engine.start_with(rules, force);
        breaker.timeout.replace(timeout);

        let (index, now) = (self.index.pin(), self.next_tick());
        let member = |key: &str| index.get(key).expect("every queued key is in the index");
        let hash = |key: &str| writes.hasher.hash_one(key);
        let view = View {
            member,
            hash,
            max_keys: self.max_keys,
            now: self.whole.engine.environment.coarse_now(),
            are_all_forced: force.is_some(),
        };
        let is_growing = writes.queue.len() < self.max_keys;
        while let Some((evicted, worth)) = writes.queue.evict(&view) {
            let gone = &member(&evicted).breaker;
            let (totals, machine) = gone.engine.retire();
            writes.retired += totals;
            writes.overflows += u64::from(worth == Worth::Troubled);

            unpoisoned(self.not_closed.lock()).remove(&*evicted);
            remains.push((evicted, gone.address(), machine));
        }
        writes.queue.push(key, now, !is_growing);
        if is_growing && writes.queue.len().is_power_of_two() {
            // In a sparse index nearly every lookup finds its key in the first slot. An empty slot
            // costs only nine bytes, while probing a second slot costs a mispredicted branch.
            index.reserve(4 * writes.queue.len());
        }
        let evicted_just_now =
            index.insert(Key::of_text(key), Member::new(Arc::clone(&breaker), now));
        replaced.extend(evicted_just_now.map(|it| it.breaker.listeners.take()));
        breaker
    }
}

/// Takes a step that runs no listener, and so is safe under the table's lock.
fn quietly<T>(breaker: &Breaker, act: impl FnOnce(&mut Machine) -> T) -> T {
    breaker.engine.step(Access::UnderLock, act).0
}
