//! Changing the options of a machine that is running.

use super::{Machine, Reason};
use crate::config::Rules;
use std::sync::Arc;

impl Machine {
    pub(crate) fn reconfigure(&mut self, rules: Arc<Rules>) {
        let old = Arc::clone(&self.rules);
        old.config.changes_to(&rules.config).for_each(|it| self.notify(Reason::Reconfigured(it)));
        self.take_rules(rules);
    }

    /// [`reconfigure`](Self::reconfigure), with no event for the options themselves.
    pub(crate) fn take_rules(&mut self, rules: Arc<Rules>) {
        self.trip.reconfigure(&self.rules, &rules, self.now);
        self.rules = rules;
        self.set_up_limiter(false);
        self.advance(self.now);
    }
}
