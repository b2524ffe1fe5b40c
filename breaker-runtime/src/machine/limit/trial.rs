//! A cut is an experiment. If what it was to cure goes on, load was not the trouble.

use super::round::{ENOUGH_CALLS, Round};
use super::usual::Usual;
use crate::config::Nanos;

/// Cuts are judged once the limit has fallen to this share of what it was.
const TELLING_CUT: f64 = 0.6;
/// A latency or a limit that is still this share of what it was has not really fallen.
const NO_FALL: f64 = 0.85;
/// Cuts must halve the extra errors, of which at most this share of all calls is counted. Errors that come
/// in bursts look worse when they are noticed than they are on the whole.
const MOST_EXTRA_ERRORS: f64 = 0.3;
/// It takes this many failures to show that cuts have not helped.
const FAILURES_TO_REFUTE: u64 = 3;
/// They have helped once this many failures that were due have not come.
const FAILURES_TO_CONFIRM: f64 = 5.0;

fn is_telling(limit: f64, before: f64) -> bool {
    limit <= (TELLING_CUT * before).max(1.0)
}

/// How things stood before the current run of cuts for a queue.
#[derive(Clone, Copy, Debug)]
pub(super) struct QueueTrial {
    pub(super) limit: f64,
    pub(super) latency: Nanos,
}

impl QueueTrial {
    /// Takes a round that is still too slow. Cutting a real queue lowers the latency.
    pub(super) fn is_refuted(&mut self, limit: f64, round: &Round) -> bool {
        if !is_telling(limit, self.limit) {
            return false;
        }
        let before = std::mem::replace(self, Self { limit, latency: round.latency() });
        round.latency() as f64 > NO_FALL * before.latency as f64
    }
}

/// How things stood before the current run of cuts for errors.
#[derive(Clone, Copy, Debug)]
pub(super) struct ErrorTrial {
    limit: f64,
    before: Round,
    /// The rounds under a limit that was low enough to tell.
    evidence: Option<Round>,
}

impl ErrorTrial {
    pub(super) fn new(limit: f64, before: Round) -> Self {
        Self { limit, before, evidence: None }
    }

    /// The trial of a first limit, which tells at once.
    pub(super) fn first(limit: f64, before: Round) -> Self {
        Self::new((limit / TELLING_CUT).next_up(), before)
    }

    fn extra_errors(&self, usual: &Usual) -> f64 {
        (self.before.error_rate() - usual.error_rate()).clamp(0.0, MOST_EXTRA_ERRORS)
    }

    /// The rate of errors that load does not explain, if the round so far shows that cuts do not help: the
    /// errors have not halved, or the goodput has.
    pub(super) fn refutation(&self, limit: f64, round: &Round, usual: &Usual) -> Option<f64> {
        let since = round.after(self.evidence);
        let is_enough =
            since.calls() >= ENOUGH_CALLS && since.counts.failures >= FAILURES_TO_REFUTE;
        let is_no_better = since.error_rate() > usual.error_rate() + self.extra_errors(usual) / 2.0
            || (since.goodput() < self.before.goodput() / 2.0 && usual.has_errors(round, 0.0));
        (is_telling(limit, self.limit) && is_enough && is_no_better)
            .then(|| self.before.error_rate())
    }

    /// Takes a whole round, and says whether the limit must hold still for more evidence.
    pub(super) fn is_undecided(&mut self, limit: f64, round: &Round, usual: &Usual) -> bool {
        if !is_telling(limit, self.limit) {
            return false;
        }
        let due = self.extra_errors(usual)
            * self.evidence.insert(round.after(self.evidence)).judged() as f64;
        due > 0.0 && due < FAILURES_TO_CONFIRM
    }

    pub(super) fn is_over(&self, limit: f64) -> bool {
        limit >= NO_FALL * self.limit
    }
}
