//! The live keys of one keyed breaker.

use super::eviction::{Member, Queue};
use super::key::{KeyRef, Stored};
use crate::breaker::{Listener, Name, Owner, RetiredTotals};
use crate::sync::unpoisoned;
use crate::{Breaker, Config, KeyedBreaker, State};
use crate::{config::Rules, machine::Totals};
use foldhash::fast::RandomState;
use papaya::Guard;
use std::fmt::Display;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Hits read `index` without a lock. Anything that adds or removes a key holds `writes`.
pub(super) struct Table {
    index: papaya::HashMap<Stored, Member, RandomState>,
    hasher: foldhash::quality::RandomState,
    /// A logical clock for "least recently used". A hit on a healthy key only reads it, to avoid a
    /// shared write, so such hits count as simultaneous until it next advances.
    tick: AtomicU64,
    writes: Mutex<WriteState>,
    /// How often any key has closed. `count_recovery` listens to each key and adds to it.
    recoveries: Arc<AtomicU64>,
    count_recovery: Listener,
    retired: Arc<RetiredTotals>,
}

struct WriteState {
    queue: Queue,
    config: Config,
    rules: Arc<Rules>,
}

impl Table {
    pub(super) fn new(config: Config) -> Self {
        let recoveries = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&recoveries);
        Self {
            index: papaya::HashMap::default(),
            hasher: Default::default(),
            tick: AtomicU64::new(0),
            writes: Mutex::new(WriteState {
                queue: Queue::default(),
                rules: config.rules(),
                config,
            }),
            recoveries,
            count_recovery: Arc::new(move |event| {
                if matches!(event.to, State::Closed | State::RampingUp) {
                    counter.fetch_add(1, Relaxed);
                }
            }),
            retired: Arc::default(),
        }
    }

    #[inline(always)]
    pub(super) fn get<K>(&self, key: &K, owner: &KeyedBreaker) -> Arc<Breaker>
    where
        K: Hash + Display + ?Sized,
    {
        let key_ref = KeyRef { hash: self.hasher.hash_one(key), key };
        if let Some(member) = self.index.pin().get(&key_ref) {
            // The clone comes first, since it fetches the cache line that `touch` then reads.
            let breaker = Arc::clone(&member.breaker);
            self.touch(member);
            return breaker;
        }
        // The key's own `Display` is user code, so it runs before the lock is taken.
        self.insert(key_ref.to_stored(), owner)
    }

    pub(super) fn members(&self) -> Vec<Arc<Breaker>> {
        self.index.pin().values().map(|member| Arc::clone(&member.breaker)).collect()
    }

    pub(super) fn reconfigure_quietly(&self, config: &Config) {
        // This guard must outlive the lock. Dropping it may free an evicted key, which runs user code.
        let index = self.index.pin();
        let mut writes = unpoisoned(self.writes.lock());
        (writes.config, writes.rules) = (config.clone(), config.rules());
        index
            .values()
            .for_each(|member| member.breaker.reconfigure_quietly(Arc::clone(&writes.rules)));
    }

    pub(super) fn retired(&self) -> Totals {
        self.retired.get()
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
    fn insert(&self, key: Stored, owner: &KeyedBreaker) -> Arc<Breaker> {
        let name = Name::Shared(Arc::new(format!("{}[{key}]", owner.name())));
        let mut writes = unpoisoned(self.writes.lock());
        let guard = self.index.guard();
        let breaker = match self.index.get(&key, &guard) {
            // Another thread missed the same key, and took the lock first.
            Some(member) => Arc::clone(&member.breaker),
            None => self.register(key, name, owner, &mut writes),
        };
        // Freeing an evicted key drops its listeners, which are user code. The guard puts that off
        // until the lock is released, and the flush keeps each thread from hoarding such keys.
        drop(writes);
        guard.flush();
        breaker
    }

    fn register(
        &self,
        key: Stored,
        name: Name,
        owner: &KeyedBreaker,
        writes: &mut WriteState,
    ) -> Arc<Breaker> {
        let index = self.index.pin();
        let (group, config) = (Owner::Group(Arc::clone(&self.retired)), writes.config.clone());
        let breaker = Breaker::named(
            name,
            owner.site,
            group,
            config,
            owner.environment.for_another_breaker(),
        );
        breaker.reconfigure_quietly(Arc::clone(&writes.rules));
        breaker.listeners.add(Arc::clone(&self.count_recovery)).detach();
        let now = self.next_tick();
        let is_growing = writes.queue.len() < owner.max_keys;
        while writes.queue.len() >= owner.max_keys {
            let member = |key: &Stored| index.get(key).expect("every queued key is in the index");
            let recoveries = self.recoveries.load(Relaxed);
            let Some(evicted) = writes.queue.evict(member, now, recoveries) else { break };
            // Calls that are still in flight are added when the last of them drops the breaker.
            self.retired.add(member(&evicted).breaker.take_totals());
            index.remove(&evicted);
        }
        writes.queue.push(key.clone(), now);
        if is_growing && writes.queue.len().is_power_of_two() {
            // In a sparse index nearly every lookup finds its key in the first slot. An empty slot
            // costs only nine bytes, while probing a second slot costs a mispredicted branch.
            index.reserve(4 * writes.queue.len());
        }
        index.insert(key, Member { breaker: Arc::clone(&breaker), last_used: AtomicU64::new(now) });
        breaker
    }
}
