//! Every breaker's state, totals and rates, for the `metrics` facade.
//!
//! The facade cannot ask for values, so [`publish`] copies them: call it before rendering, or on a
//! timer. Guarded calls do no work for it, and it goes to whichever recorder is installed by then.
//! Recorders of `metrics` 0.24 and 0.25 both work.
//!
//! | Metric | Labels beside `breaker` | Meaning |
//! |---|---|---|
//! | `circuit_breaker_state` | `state` | how many are in this state: 0 or 1, unless keyed |
//! | `circuit_breaker_calls_total` | `outcome` | `success`, `failure`, `ignored`, `cancelled`, `rejected` |
//! | `circuit_breaker_would_reject_total` | | calls that only `shadow` let through |
//! | `circuit_breaker_opened_total` | | openings |
//! | `circuit_breaker_probes_total` | `outcome` | `success`, `failure` |
//! | `circuit_breaker_key_overflows_total` | | keys that were forgotten while failing or open; keyed breakers only |
//! | `circuit_breaker_consecutive_failures` | | failures in a row |
//! | `circuit_breaker_in_flight` | | calls in flight; exact only under `max_in_flight` |
//! | `circuit_breaker_in_flight_limit` | | the limit that is in force; 0 while there is none |
//! | `circuit_breaker_failure_ratio`, `circuit_breaker_slow_ratio` | | of the window; 0 if empty |
//!
//! The keys of a keyed breaker are summed, evicted ones included, and so are breakers that share
//! a name. Failures in a row are then the longest run among them.

use crate::breaker::{self, Entry, Name, OnRetire};
use crate::machine::{Total, Totals};
use crate::{Snapshot, State, sync::unpoisoned};
use std::{collections::BTreeMap, mem, sync::Mutex};

type Label = (&'static str, String);

/// Copies every breaker's figures to the recorder, called yet or not.
pub fn publish() {
    publish_all(Keys::Summed);
}

/// [`publish`], but each live key is a series of its own, with a `key` label.
///
/// The recorder keeps a series after its key is evicted, and a key that returns counts from zero.
/// So use this only where the keys fit in `max_keys`, or give the exporter an idle timeout.
#[cfg(feature = "keyed")]
pub fn publish_with_keys() {
    publish_all(Keys::Labelled);
}

/// The totals of dropped breakers, kept so that exported counters do not fall. To bound memory,
/// this covers only the 256 names that `Name::intern` leaks.
static RETIRED: Mutex<BTreeMap<&str, Totals>> = Mutex::new(BTreeMap::new());

inventory::submit!(OnRetire(keep_totals));

fn keep_totals(name: &Name, totals: Totals) {
    if let Name::Static(name) = name {
        *unpoisoned(RETIRED.lock()).entry(name).or_default() += totals;
    }
}

#[derive(Clone, Copy)]
enum Keys {
    Summed,
    Labelled,
}

/// The breakers that are summed under one set of labels.
#[derive(Default)]
struct Series {
    live: Vec<Snapshot>,
    /// Breakers that are gone. They count only towards the totals.
    retired: Vec<Snapshot>,
}

fn publish_all(keys: Keys) {
    static LAST_TIME: Mutex<Vec<Vec<Label>>> = Mutex::new(Vec::new());
    let mut all_series = collect(keys);
    let last_time =
        mem::replace(&mut *unpoisoned(LAST_TIME.lock()), all_series.keys().cloned().collect());
    // A breaker that has gone must not be left showing as open.
    last_time.into_iter().for_each(|labels| _ = all_series.entry(labels).or_default());
    all_series.into_iter().for_each(|(labels, series)| series.publish(labels));
}

fn collect(keys: Keys) -> BTreeMap<Vec<Label>, Series> {
    let mut all_series = BTreeMap::<_, Series>::new();
    let named = |name: &str| vec![("breaker", name.to_owned())];
    for (name, totals) in unpoisoned(RETIRED.lock()).iter() {
        all_series.entry(named(name)).or_default().retired.push(totals.to_snapshot());
    }
    let mut overflows = BTreeMap::<_, u64>::new();
    for entry in breaker::entries() {
        if let Entry::Group(keyed) = &entry {
            *overflows.entry(named(keyed.name())).or_default() += keyed.overflows();
        }
        match (entry, keys) {
            (Entry::Single(breaker), _) => {
                all_series.entry(named(breaker.name())).or_default().live.push(breaker.snapshot());
            }
            (Entry::Group(keyed), Keys::Summed) => {
                let series = all_series.entry(named(keyed.name())).or_default();
                // In this order a key evicted meanwhile is missed once, and not counted twice.
                series.retired.push(keyed.retired().to_snapshot());
                series.live.extend(keyed.members().iter().map(|member| member.snapshot()));
            }
            (Entry::Group(keyed), Keys::Labelled) => {
                for member in keyed.members() {
                    let key = &member.name()[keyed.name().len() + 1..member.name().len() - 1];
                    let mut labels = named(keyed.name());
                    labels.push(("key", key.to_owned()));
                    all_series.entry(labels).or_default().live.push(member.snapshot());
                }
            }
        }
    }
    for (labels, count) in overflows {
        set_counter(
            "circuit_breaker_key_overflows_total",
            "Troubled keys forgotten",
            &labels,
            count,
        );
    }
    all_series
}

impl Series {
    fn publish(&self, labels: Vec<Label>) {
        let with = |key, value: &'static str| [&labels[..], &[(key, value.to_owned())]].concat();
        for Total { family: (family, help), outcome, read, .. } in Total::ALL {
            let name = format!("circuit_breaker_{family}_total");
            let labels = outcome.map_or_else(|| labels.clone(), |it| with("outcome", it));
            set_counter(
                &name,
                help,
                &labels,
                self.live.iter().chain(&self.retired).map(read).sum(),
            );
        }

        let level = |name: &str, help, labels: Vec<Label>, value: f64| {
            set_gauge(&format!("circuit_breaker_{name}"), help, &labels, value);
        };
        for (state, word) in State::WORDS {
            let count = self.live.iter().filter(|it| it.state == state).count();
            level("state", "Breakers in this state", with("state", word), count as f64);
        }
        let in_a_row = self.live.iter().map(|it| it.consecutive_failures).max().unwrap_or(0);
        level("consecutive_failures", "Failures in a row", labels.clone(), in_a_row as f64);
        let in_flight: u64 = self.live.iter().map(|it| it.in_flight).sum();
        level("in_flight", "Calls in flight", labels.clone(), in_flight as f64);
        let limit: u64 = self.live.iter().filter_map(|it| it.in_flight_limit).sum();
        level(
            "in_flight_limit",
            "The limit on calls in flight, or 0",
            labels.clone(),
            limit as f64,
        );
        let (failed, slow) = (self.ratio(|it| it.failure_rate), self.ratio(|it| it.slow_rate));
        level("failure_ratio", "Failed share of the window", labels.clone(), failed);
        level("slow_ratio", "Slow share of the window", labels.clone(), slow);
    }

    /// The rate over the calls of all the windows together.
    fn ratio(&self, rate: fn(&Snapshot) -> Option<f64>) -> f64 {
        let calls: u64 = self.live.iter().map(|it| it.calls_in_window).sum();
        let part = |it: &Snapshot| (rate(it).unwrap_or(0.) * it.calls_in_window as f64).round();
        self.live.iter().map(part).fold(0., |sum, part| sum + part) / calls.max(1) as f64
    }
}

/// Each version of the facade has a recorder of its own, and drops what it is given while it has
/// none. So every value goes to all of them.
macro_rules! facades {
    ($($facade:ident),*) => {
        fn set_counter(name: &str, help: &'static str, labels: &[Label], value: u64) {$(
            $facade::describe_counter!(name.to_owned(), help);
            $facade::counter!(name.to_owned(), labels).absolute(value);
        )*}

        fn set_gauge(name: &str, help: &'static str, labels: &[Label], value: f64) {$(
            $facade::describe_gauge!(name.to_owned(), help);
            $facade::gauge!(name.to_owned(), labels).set(value);
        )*}
    };
}

facades!(metrics, metrics_0_24);
