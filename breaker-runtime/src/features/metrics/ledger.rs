//! Keeps each series counting up while the breakers behind it come and go.
//!
//! A recorder ignores a value below the one that it has, so a breaker that replaces another must
//! count on from the other's totals.

use super::recorders::{Label, Update};
use super::{Series, named};
use crate::breaker::{Breaker, Name, OnRetire};
use crate::{machine::Totals, sync::unpoisoned};
use std::collections::BTreeMap;
use std::sync::{Mutex, Weak};

/// Past this many series whose breakers are gone, those are forgotten.
const MOST_GONE: usize = 10_000;

static LEDGER: Mutex<Ledger> =
    Mutex::new(Ledger { accounts: BTreeMap::new(), live: 0, has_forgotten: false });

inventory::submit!(OnRetire(keep_totals));

struct Ledger {
    accounts: BTreeMap<Vec<Label>, Account>,
    /// How many had a breaker when they were last published.
    live: usize,
    has_forgotten: bool,
}

#[derive(Default)]
struct Account {
    /// The totals of its breakers that are gone.
    carried: Totals,
    published: Totals,
    /// The last [`Series::member`] that it had.
    member: Weak<Breaker>,
    /// Whether the recorder may hold counts for it that the ledger has forgotten.
    may_be_in_recorder: bool,
    /// Whether the recorder has yet to hear the last of it.
    is_open: bool,
}

impl Ledger {
    fn open(&mut self, labels: Vec<Label>) -> &mut Account {
        let new = Account { may_be_in_recorder: self.has_forgotten, ..Account::default() };
        let account = self.accounts.entry(labels).or_insert(new);
        account.is_open = true;
        account
    }
}

fn keep_totals(name: &Name, totals: Totals) {
    let (labels, mut ledger) = (named(name), unpoisoned(LEDGER.lock()));
    // Only publishing forgets, and a program need not ever publish.
    if ledger.accounts.len() < ledger.live + 2 * MOST_GONE || ledger.accounts.contains_key(&labels)
    {
        ledger.open(labels).carried += totals;
    }
}

/// Gives what to publish: the live series, and once more each that has gone, since that must not be
/// left showing as open.
pub(super) fn settle(
    mut live: BTreeMap<Vec<Label>, Series>,
) -> Vec<(Vec<Label>, Series, Update<Totals>)> {
    let mut ledger = unpoisoned(LEDGER.lock());
    ledger.live = live.len();
    live.keys().for_each(|labels| _ = ledger.open(labels.clone()));
    let open = ledger.accounts.iter_mut().filter(|(_, account)| account.is_open);
    let updates = open.map(|(labels, account)| {
        account.is_open = live.contains_key(labels);
        let series = live.remove(labels).unwrap_or_default();
        let update = account.update(&series);
        (labels.clone(), series, update)
    });
    let updates = updates.collect();
    if ledger.accounts.len() > ledger.live + MOST_GONE {
        ledger.accounts.retain(|_, account| account.is_open);
        ledger.has_forgotten = true;
    }
    updates
}

impl Account {
    fn update(&mut self, series: &Series) -> Update<Totals> {
        if let Some(member) = series.member.clone()
            && !member.ptr_eq(&self.member)
        {
            (self.carried, self.member) = (self.published, member);
        }
        let mut totals = self.carried;
        totals += series.totals;
        let growth = totals.since(&self.published);
        self.published += growth;
        match self.may_be_in_recorder {
            true => Update::Increment(growth),
            false => Update::Absolute(self.published),
        }
    }
}
