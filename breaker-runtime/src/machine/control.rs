//! Steering the machine from outside, as an operator or a coordinator of many instances does.

use super::recovery::Probes;
use super::{Machine, Moment, Phase, Reason};
use crate::config::Rules;
use std::sync::Arc;

/// Where an order came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// This process.
    Local,
    /// Another process, which gave it to every instance.
    Remote,
    /// This process, which gave it to every member of a group.
    Group,
}

impl Source {
    fn reason(self, if_local: Reason) -> Reason {
        match self {
            Self::Local | Self::Group => if_local,
            Self::Remote => Reason::FleetOrder,
        }
    }
}

impl Machine {
    pub(crate) fn force_open(&mut self, source: Source) {
        self.begin_period(Phase::ForcedOpen(source), source.reason(Reason::Forced));
    }

    pub(crate) fn force_closed(&mut self, source: Source) {
        self.close(Phase::ForcedClosed(source), source.reason(Reason::Forced));
    }

    pub(crate) fn forced_by(&self) -> Option<Source> {
        match self.phase {
            Phase::ForcedOpen(source) | Phase::ForcedClosed(source) => Some(source),
            _ => None,
        }
    }

    pub(crate) fn reset(&mut self, source: Source) {
        self.resets += 1;
        self.close(Phase::Closed, source.reason(Reason::Reset));
        self.set_up_limiter(true);
    }

    pub(crate) fn resets(&self) -> u64 {
        self.resets
    }

    pub(crate) fn probe_now(&mut self) {
        if let Phase::Open { .. } = self.phase {
            self.begin_period(Phase::HalfOpen(Probes::new(self.now)), Reason::ProbeNow);
        }
    }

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
        self.outage.failed_probes = self.outage.failed_probes.max(count);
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
