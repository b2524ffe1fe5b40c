//! The totals of breakers that are gone, so that a sum over breakers that come and go never falls.

use crate::machine::Totals;
use crate::sync::unpoisoned;
use std::sync::Mutex;

#[derive(Debug, Default)]
pub(crate) struct RetiredTotals(Mutex<Totals>);

impl RetiredTotals {
    pub(crate) fn add(&self, totals: Totals) {
        *unpoisoned(self.0.lock()) += totals;
    }

    pub(crate) fn get(&self) -> Totals {
        *unpoisoned(self.0.lock())
    }
}
