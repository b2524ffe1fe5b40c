//! Changing the options, and the hooks for a coordinator of many instances.

use super::{Machine, Moment, Phase, Reason};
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

    /// Makes a wait that is under way last until `moment` at least.
    pub(crate) fn extend_wait(&mut self, moment: Moment) {
        if let Phase::Open { until, .. } = &mut self.phase {
            *until = moment.max(*until);
        }
    }

    /// Makes later waits as long as if at least this many probes had failed.
    pub(crate) fn assume_failed_probes(&mut self, count: u32) {
        self.backoff.failed_probes = self.backoff.failed_probes.max(count);
    }

    /// With a lease, only one probe may be in flight, it must start before the lease ends, and its
    /// verdict ends the lease. With `None`, the `probes` option decides.
    pub(crate) fn lease_probes(&mut self, until: Option<Moment>) {
        self.probe_lease = until;
    }

    pub(crate) fn needs_probe_lease(&self) -> bool {
        self.probe_lease.is_some()
    }
}
