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
//! | `circuit_breaker_failures_total` | `kind` | `error`, `timed_out`, `too_slow`, `hung`, `panicked` |
//! | `circuit_breaker_rejected_low_priority_total` | | the refused calls that were of low priority |
//! | `circuit_breaker_retries_total` | | failed calls that were repeated |
//! | `circuit_breaker_retries_denied_total` | | retries that the budget denied |
//! | `circuit_breaker_fallbacks_total` | | calls that the attribute's `fallback` answered |
//! | `circuit_breaker_outage_seconds` | | the time since the outage began, through all its probes; 0 without one |
//! | `circuit_breaker_shadow` | | 1 under `shadow` |
//! | `circuit_breaker_would_reject_total` | | calls that only `shadow` let through |
//! | `circuit_breaker_opened_total` | | openings |
//! | `circuit_breaker_probes_total` | `outcome` | `success`, `failure` |
//! | `circuit_breaker_key_overflows_total` | | keys that were forgotten while failing or open; keyed breakers only |
//! | `circuit_breaker_consecutive_failures` | | failures in a row |
//! | `circuit_breaker_waiting` | | callers who are waiting to be admitted |
//! | `circuit_breaker_in_flight` | | calls in flight; exact only under `max_in_flight` |
//! | `circuit_breaker_in_flight_limit` | | the limit that is in force; 0 while there is none |
//! | `circuit_breaker_failure_ratio`, `circuit_breaker_slow_ratio` | | of the window; 0 if empty |
//!
//! The keys of a keyed breaker are summed, evicted ones included, and so are breakers that share
//! a name. The outage and the failures in a row are then the longest among them, leaving out
//! outages that have had no call for five minutes. A breaker that replaces another of its name counts on from there.

mod ledger;
mod recorders;

use crate::breaker::{self, Breaker, Entry, key_in};
use crate::machine::{TotalRow, Totals};
use crate::{Snapshot, State};
use recorders::{Label, Update, set_counter, set_gauge};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Copies every breaker's figures to the recorder, called yet or not.
pub fn publish() {
    publish_all(Keys::Summed);
}

/// [`publish`], but each live key is a series of its own, with a `key` label.
///
/// The recorder keeps a series after its key is evicted, so use this only where the keys are few,
/// or give the exporter an idle timeout. A key that returns counts on from what was last published.
#[cfg(feature = "keyed")]
pub fn publish_with_keys() {
    publish_all(Keys::Labelled);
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
    /// Their totals, and those of evicted keys.
    totals: Totals,
    /// If it is one key's, the breaker that the key has now.
    member: Option<std::sync::Weak<Breaker>>,
}

fn publish_all(keys: Keys) {
    // These outlive the reading, so none of them can be counted both as live and as retired.
    let entries = breaker::entries();
    let all_series = collect(&entries, keys);
    for (labels, series, update) in ledger::settle(all_series) {
        series.publish(&labels, update);
    }
}

fn named(name: &str) -> Vec<Label> {
    vec![("breaker", name.to_owned())]
}

fn collect(entries: &[Entry], keys: Keys) -> BTreeMap<Vec<Label>, Series> {
    let mut all_series = BTreeMap::<_, Series>::new();
    for entry in entries {
        let labels = named(entry.name());
        if let Entry::Group(keyed) = entry {
            // Nothing else would announce the end of a timed force on all its keys.
            keyed.whole().state();
            let overflows = Update::Increment(keyed.take_overflows());
            set_counter("key_overflows", "Troubled keys forgotten", &labels, overflows);
        }
        match (entry, keys) {
            (Entry::Single(breaker), _) => all_series.entry(labels).or_default().add(breaker),
            (Entry::Group(keyed), Keys::Summed) => {
                let series = all_series.entry(labels).or_default();
                // In this order a key evicted meanwhile is missed once, and not counted twice.
                series.totals += keyed.retired();
                keyed.for_each(&mut |member| series.add(&member));
            }
            (Entry::Group(keyed), Keys::Labelled) => {
                keyed.for_each(&mut |member| {
                    let key = key_in(member.name(), keyed.name())
                        .expect("a key is named after its group");
                    let key = ("key", key.to_owned());
                    let series = all_series.entry([&labels[..], &[key]].concat()).or_default();
                    series.add(&member);
                    series.member = Some(Arc::downgrade(&member));
                });
            }
        }
    }
    all_series
}

impl Series {
    fn add(&mut self, breaker: &Breaker) {
        let snapshot = breaker.snapshot();
        self.totals += snapshot.totals();
        self.live.push(snapshot);
    }

    fn publish(&self, labels: &[Label], totals: Update<Totals>) {
        let with = |label: Option<(&'static str, &str)>| -> Vec<Label> {
            labels.iter().cloned().chain(label.map(|(key, value)| (key, value.into()))).collect()
        };
        for &TotalRow { family: (family, help), label, read, .. } in TotalRow::ALL {
            set_counter(family, help, &with(label), totals.map(read));
        }
        for (state, word) in State::WORDS {
            let count = self.sum(|it| u64::from(it.state == state));
            set_gauge("state", "Breakers in this state", &with(Some(("state", word))), count);
        }
        // One key that nobody calls any more must not speak for all the others.
        let outage = |it: &Snapshot| match &it.outage {
            Some(outage) if self.live.len() == 1 || !it.is_idle() => outage.duration.as_secs_f64(),
            _ => 0.,
        };
        for (name, help, value) in [
            ("outage_seconds", "How long the outage has lasted, or 0", self.most(outage)),
            ("shadow", "1 in shadow mode", self.most(|it| it.shadow.into())),
            (
                "consecutive_failures",
                "Failures in a row",
                self.most(|it| it.consecutive_failures as f64),
            ),
            ("waiting", "Callers waiting to be admitted", self.sum(|it| it.waiting)),
            ("in_flight", "Calls in flight", self.sum(|it| it.in_flight)),
            (
                "in_flight_limit",
                "The limit on calls in flight, or 0",
                self.sum(|it| it.in_flight_limit.unwrap_or(0)),
            ),
            ("failure_ratio", "Failed share of the window", self.ratio(|it| it.failure_rate)),
            ("slow_ratio", "Slow share of the window", self.ratio(|it| it.slow_rate)),
        ] {
            set_gauge(name, help, labels, value);
        }
    }

    fn sum(&self, read: impl Fn(&Snapshot) -> u64) -> f64 {
        self.live.iter().map(read).sum::<u64>() as f64
    }

    fn most(&self, read: impl Fn(&Snapshot) -> f64) -> f64 {
        self.live.iter().map(read).fold(0., f64::max)
    }

    /// The rate over the calls of all the windows together.
    fn ratio(&self, rate: fn(&Snapshot) -> Option<f64>) -> f64 {
        let part = |it: &Snapshot| (rate(it).unwrap_or(0.) * it.calls_in_window as f64).round();
        self.sum(|it| part(it) as u64) / self.sum(|it| it.calls_in_window).max(1.)
    }
}
