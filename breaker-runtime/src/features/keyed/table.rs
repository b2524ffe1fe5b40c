//! The live keys of one keyed breaker.

use super::eviction::{Queue, View};
use super::member::{Member, Worth};
use super::{key::Key, visits::Visits};
use crate::breaker::{Handle, Name, Owner, RetiredTotals};
use crate::config::{Nanos, Rules, SECOND};
use crate::engine::Access;
use crate::machine::{Machine, Moment, Order, Source, Totals};
use crate::{Breaker, Config, Reason, sync::unpoisoned};
use foldhash::quality::RandomState;
use once_cell::sync::OnceCell;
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
    /// It exists once the table has been full.
    visits: OnceCell<Visits>,
    /// It stands for all the keys, and takes no calls. It holds their options and any force on all
    /// of them, and announces what concerns them all.
    pub(super) whole: Arc<Breaker>,
}

pub(super) enum Missing {
    Absent,
    /// It is being looked at for eviction, and may stay.
    MayBeLeaving,
}

#[derive(Default)]
struct WriteState {
    queue: Queue,
    /// The options of the keys that have their own.
    rules: HashMap<Key, Arc<Rules>>,
    /// How many troubled keys were evicted.
    overflows: u64,
    next_overflow_news: Option<Moment>,
}

impl Table {
    pub(super) fn new(whole: Arc<Breaker>, max_keys: usize) -> Self {
        let (index, writes) = (papaya::HashMap::default(), Mutex::default());
        let (tick, retired, visits) = Default::default();
        Self { index, tick, writes, max_keys, retired, visits, whole }
    }

    /// Every `key` here is the text of a [`Key`].
    #[inline(always)]
    pub(super) fn find(&self, key: &str) -> Result<Arc<Breaker>, Missing> {
        let index = self.index.pin();
        let member = index.get(key).ok_or(Missing::Absent)?;
        let breaker = member.hold().ok_or(Missing::MayBeLeaving)?;
        self.touch(member);
        Ok(breaker)
    }

    #[inline]
    pub(super) fn get_or_insert(self: &Arc<Self>, key: &str) -> Arc<Breaker> {
        self.find(key).unwrap_or_else(|_| self.insert(key))
    }

    /// What one call is to run on. A key that is not stored may stay so.
    #[inline]
    pub(super) fn for_call(self: &Arc<Self>, key: &str) -> Handle {
        let visit = match self.find(key) {
            Ok(breaker) => return breaker.into(),
            Err(Missing::Absent) => self.visits.get().and_then(|visits| visits.begin(key)),
            Err(Missing::MayBeLeaving) => None,
        };
        visit.unwrap_or_else(|| self.insert(key).into())
    }

    pub(super) fn members(&self) -> Vec<Arc<Breaker>> {
        self.index.pin().values().filter_map(Member::hold).collect()
    }

    pub(super) fn take_overflows(&self) -> u64 {
        std::mem::take(&mut unpoisoned(self.writes.lock()).overflows)
    }

    /// The totals of evicted keys, and of the calls for keys that were not stored.
    pub(super) fn retired(&self) -> Totals {
        let mut totals = self.retired.get();
        self.visits.get().into_iter().for_each(|visits| totals += visits.step(|it| it.totals));
        totals
    }

    /// The totals of all its keys.
    pub(super) fn take_totals(&self) -> Totals {
        let mut totals = self.retired();
        self.members().iter().for_each(|member| totals += member.take_totals());
        totals
    }

    /// Changes the options, and tells nobody until [`announce`](Self::announce).
    pub(super) fn reconfigure(&self, config: &Config, keys: &[(String, Config)]) {
        let own = |(text, config): &(String, Config)| {
            let mut key = Key::default();
            key.read(text);
            (key, config.rules())
        };
        let (shared, own) = (config.rules(), keys.iter().map(own).collect());
        // This guard must outlive the lock. Dropping it may free an evicted key, which runs user code.
        let index = self.index.pin();
        let mut writes = unpoisoned(self.writes.lock());
        let before = std::mem::replace(&mut writes.rules, own);
        quietly(&self.whole, |machine| machine.reconfigure(Arc::clone(&shared)));
        for (key, member) in &index {
            let own = writes.rules.get(key);
            let rules = Arc::clone(own.unwrap_or(&shared));
            // One event stands for all the keys that share the options.
            quietly(&member.breaker, |machine| match own.or(before.get(key)) {
                Some(_) => machine.reconfigure(rules),
                None => machine.take_rules(rules),
            });
        }
        self.update_visits(&writes);
    }

    /// Gives an order to every key, and tells nobody until [`announce`](Self::announce).
    pub(super) fn order(&self, order: Order) {
        let index = self.index.pin();
        let writes = unpoisoned(self.writes.lock());
        let members = index.values().map(|member| &member.breaker);
        members.chain([&self.whole]).for_each(|it| quietly(it, |it| it.obey(order, Source::Group)));
        self.update_visits(&writes);
        self.visits
            .get()
            .filter(|_| order != Order::ProbeNow)
            .into_iter()
            .for_each(Visits::begin_period);
    }

    fn update_visits(&self, writes: &WriteState) {
        let Some(visits) = self.visits.get() else { return };
        let shared = |it: &Machine| it.force().is_none().then(|| Arc::clone(it.rules()));
        visits.follow(self.whole.engine.peek(shared).flatten().filter(|_| writes.rules.is_empty()));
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
    fn insert(self: &Arc<Self>, key: &str) -> Arc<Breaker> {
        let name = Name::Shared(Arc::new([self.whole.name(), "[", key, "]"].concat()));
        // This announces the end of a timed force on all keys, which the step under the lock cannot.
        self.whole.state();
        let mut writes = unpoisoned(self.writes.lock());
        let (guard, overflows_before) = (self.index.guard(), writes.overflows);
        let breaker = match self.index.get(key, &guard) {
            // Another thread missed the same key, and took the lock first.
            Some(member) => Arc::clone(&member.breaker),
            None => self.register(key, name, &mut writes),
        };
        if writes.queue.len() >= self.max_keys {
            self.visits.get_or_init(|| Visits::new(self)).count_a_stored_key();
            self.update_visits(&writes);
        }
        let has_news =
            writes.overflows > overflows_before && self.is_overflow_news_due(&mut writes);
        // Freeing an evicted key drops its listeners, which are user code. The guard puts that off
        // until the lock is released, and the flush keeps each thread from hoarding such keys.
        drop(writes);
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

    fn register(&self, key: &str, name: Name, writes: &mut WriteState) -> Arc<Breaker> {
        let (shared, force) = self
            .whole
            .engine
            .peek(|it| (Arc::clone(it.rules()), it.force()))
            .expect("it has just had a step");
        let rules = writes.rules.get(key).map_or(shared, Arc::clone);
        let (owner, environment) = (
            Owner::Group(Arc::clone(&self.retired)),
            self.whole.engine.environment.for_another_breaker(),
        );
        let breaker =
            Breaker::named(name, self.whole.site, owner, rules.config.clone(), environment);
        breaker.engine.start_with(rules, force);

        let (index, now) = (self.index.pin(), self.next_tick());
        let member = |key: &str| index.get(key).expect("every queued key is in the index");
        let are_all_forced = force.is_some();
        let view = View { member, max_keys: self.max_keys, are_all_forced, now };
        let is_growing = writes.queue.len() < self.max_keys;
        while let Some((evicted, worth)) = writes.queue.evict(&view) {
            writes.overflows += u64::from(worth == Worth::Troubled);
            // The breaker itself is freed later, and the sum must not dip until then.
            self.retired.add(member(&evicted).breaker.take_totals());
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
    breaker.engine.step(Access::Control, act).0
}
