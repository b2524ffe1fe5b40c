//! What each breaker did lately. Probes are left out, or they would crowd out the rest.

use crate::{Event, Subscription, subscribe, sync::unpoisoned};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};
use web_time::Instant;

/// The most events that one request gets.
const LARGEST_ANSWER: usize = 100;

#[derive(Clone)]
pub(super) struct Record {
    /// Its position among the events of all breakers.
    pub(super) id: u64,
    pub(super) at: Instant,
    pub(super) event: Event,
}

/// Each name has room of its own, so no breaker's events push out another's.
struct Logs {
    by_name: HashMap<Arc<str>, VecDeque<Record>>,
    most_names: usize,
    most_events: usize,
}

impl Logs {
    fn new(most_names: usize, most_events: usize) -> Self {
        Self { by_name: HashMap::new(), most_names, most_events }
    }

    fn push(&mut self, record: Record) {
        if self.by_name.len() >= self.most_names && !self.by_name.contains_key(record.event.name())
        {
            self.forget_the_quietest();
        }
        let log = self.by_name.entry(record.event.name().into()).or_default();
        log.truncate(self.most_events - 1);
        log.push_front(record);
    }

    /// A quarter go at once, so that the search for them is rare.
    fn forget_the_quietest(&mut self) {
        let mut latest: Vec<_> = self.by_name.values().map(|log| log[0].id).collect();
        let oldest_kept = *latest.select_nth_unstable(self.most_names / 4).1;
        self.by_name.retain(|_, log| log[0].id >= oldest_kept);
    }
}

/// Keys are many, so they are kept apart from the breakers that were declared.
struct Store {
    declared: Logs,
    keys: Logs,
    last_id: u64,
}

impl Store {
    fn logs(&self) -> impl Iterator<Item = &HashMap<Arc<str>, VecDeque<Record>>> {
        [&self.declared.by_name, &self.keys.by_name].into_iter()
    }
}

pub(super) struct History {
    store: Arc<Mutex<Store>>,
    _listening: Subscription,
}

impl History {
    pub(super) fn start() -> Self {
        let (declared, keys) = (Logs::new(500, LARGEST_ANSWER), Logs::new(4000, 8));
        let store = Arc::new(Mutex::new(Store { declared, keys, last_id: 0 }));
        let shared = Arc::clone(&store);
        let listener = move |event: &Event| {
            if !event.is_within_an_outage() {
                let mut store = unpoisoned(shared.lock());
                store.last_id += 1;
                let record = Record { id: store.last_id, at: Instant::now(), event: event.clone() };
                if event.is_of_a_key {
                    store.keys.push(record)
                } else {
                    store.declared.push(record)
                }
            }
        };
        Self { store, _listening: subscribe(listener) }
    }

    /// The latest wanted events of the wanted names, newest first.
    pub(super) fn latest(
        &self,
        wants_name: impl Fn(&str) -> bool,
        wants_event: impl Fn(&Event) -> bool,
    ) -> Vec<Record> {
        // Guarded calls take this lock to tell of their events, so names are matched outside it.
        let mut names: HashSet<Arc<str>> =
            unpoisoned(self.store.lock()).logs().flat_map(HashMap::keys).cloned().collect();
        names.retain(|name| wants_name(name));
        let store = unpoisoned(self.store.lock());
        let records =
            names.iter().flat_map(|name| store.logs().filter_map(|it| it.get(name))).flatten();
        let mut records: Vec<_> = records.filter(|record| wants_event(&record.event)).collect();
        if records.len() > LARGEST_ANSWER {
            records.select_nth_unstable_by_key(LARGEST_ANSWER, |record| Reverse(record.id));
            records.truncate(LARGEST_ANSWER);
        }
        records.sort_unstable_by_key(|record| Reverse(record.id));
        records.into_iter().cloned().collect()
    }
}
