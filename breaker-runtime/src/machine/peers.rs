//! What the machine offers to a coordinator of many instances: its attempts on the dependency, and
//! ways to act on theirs.

use super::recovery::Probes;
use super::{Machine, Moment, Phase, Reason};
use crate::config::{Amount, Nanos};

/// Whether probes must wait for longer than the machine's own wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Hold {
    #[default]
    None,
    Until(Moment),
    /// The wait was cut short, so nothing may hold up the next probe.
    Waived,
}

impl Hold {
    pub(super) fn end(self) -> Moment {
        match self {
            Self::Until(end) => end,
            Self::None | Self::Waived => Moment(0),
        }
    }
}

/// The last call that found the dependency down, or the probe that is trying it now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Attempt {
    pub(crate) started: Moment,
    /// The time from its start until the machine would probe again.
    pub(crate) cycle: Nanos,
}

impl Machine {
    /// It is `None` unless the machine is open or half-open, and its own last verdict was bad.
    pub(crate) fn last_attempt(&self) -> Option<Attempt> {
        let wait_end = match &self.phase {
            Phase::Open { until, .. } => *until,
            Phase::HalfOpen(probes) if probes.good > 0 => return None,
            Phase::HalfOpen(probes) if self.unanswered.has(probes.last_active) => {
                return Some(Attempt { started: probes.last_active, cycle: self.cycle() });
            }
            Phase::HalfOpen(probes) => probes.last_active,
            _ => return None,
        };
        let failure = self.last_failure.as_ref()?;
        let started = Moment(failure.at.0.saturating_sub(failure.took));
        Some(Attempt { started, cycle: wait_end.since(started) })
    }

    /// The time from one probe to the next, if it fails as the last call did.
    pub(crate) fn cycle(&self) -> Nanos {
        let took = self.last_failure.as_ref().map_or(0, |failure| failure.took);
        match self.rules.probe_timeout {
            Amount::Fixed(timeout) => timeout.min(took.saturating_add(self.next_wait())),
            Amount::Auto => 0,
        }
        .max(self.next_wait())
    }

    /// Whether its latest verdict was a failure, and came after `moment`.
    pub(crate) fn has_failed_after(&self, moment: Moment) -> bool {
        self.trip.is_last_call_failed()
            && self.last_failure.as_ref().is_some_and(|it| it.at >= moment)
    }

    /// Puts probes off until `end`. Each call replaces the last, and `None` lifts the hold.
    pub(crate) fn hold_probes(&mut self, end: Option<Moment>) {
        if self.hold != Hold::Waived {
            self.hold = end.map_or(Hold::None, Hold::Until);
            self.advance(self.now);
        }
    }

    /// Lets its waits grow as they would if it had made the others' probes itself.
    pub(crate) fn keep_pace(&mut self, failed_probes: u32) {
        self.backoff.failed_probes = self.backoff.failed_probes.max(failed_probes);
        self.update_wait();
    }

    pub(crate) fn failed_probes(&self) -> u32 {
        self.backoff.failed_probes
    }

    /// Has the next call be a probe, if the breaker is open or half-open.
    pub(crate) fn end_wait(&mut self, reason: Reason) {
        if let Phase::Open { .. } = self.phase {
            self.begin_period(Phase::HalfOpen(Probes::new(self.now)), reason);
        }
        if let Phase::HalfOpen(_) = self.phase {
            self.hold = Hold::Waived;
            // An operator may overrule the dependency, but another instance's success does not.
            if reason == Reason::ProbeNow {
                self.asked_until = Moment(0);
            }
        }
    }

    /// Opens on other instances' word. Unless `is_confirmed`, its own old failures are forgotten.
    pub(crate) fn follow(&mut self, reason: Reason, is_confirmed: bool) {
        self.last_failure.take_if(|_| !is_confirmed);
        self.backoff = super::Backoff::begin(self.now, self.totals.calls());
        self.open_for(self.next_wait(), reason);
    }

    /// Closes without a ramp-up, since the opening proved needless.
    pub(crate) fn stop_following(&mut self, reason: Reason) {
        self.close(Phase::Closed, reason);
    }
}
