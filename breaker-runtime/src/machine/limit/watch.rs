//! With no limit in force: noticing that one might help.

use super::round::{ENOUGH_CALLS, Load, Round};
use super::{Next, queueing::SlowSpell, search::Search, usual::Usual};
use crate::machine::Reason;

/// Errors must rise by this share of all calls before it is worth refusing any to cure them.
const LEAST_EXTRA_ERRORS: f64 = 0.1;
/// With this many more errors, slow calls are overloaded ones even if no more of them pile up.
const ERRORS_WHILE_SLOW: f64 = 0.3;

#[derive(Debug)]
pub(super) struct Watch {
    /// The load when calls last came back in their usual time, or none had piled up.
    last_well: Load,
    last_success: Load,
    /// The successes of the current round, as of the last review.
    successes_seen: u64,
    slow: Option<SlowSpell>,
    /// The rounds since errors rose.
    errors: Option<Round>,
}

impl Watch {
    pub(super) fn new(load: Load) -> Self {
        Self { last_well: load, last_success: load, successes_seen: 0, slow: None, errors: None }
    }

    pub(super) fn review(&mut self, round: &Round, usual: &mut Usual) -> Next {
        let load = round.ended;
        if load.piled_up_since(self.last_well) == 0 {
            self.last_well = load;
        }
        if self.has_stalled(round, usual) {
            return Next::Stall(self.last_success.now);
        }
        if round.judged() < ENOUGH_CALLS || round.length() < usual.latency() {
            return Next::Wait;
        }
        self.successes_seen = 0;
        // Where everything fails, it is for the threshold to open the breaker.
        if round.counts.successes == 0 {
            return Next::NewRound;
        }
        let next = self.watch_latency(round, usual).or_else(|| self.watch_errors(round, usual));
        next.unwrap_or(Next::NewRound)
    }

    fn has_stalled(&mut self, round: &Round, usual: &Usual) -> bool {
        let load = round.ended;
        let seen = std::mem::replace(&mut self.successes_seen, round.counts.successes);
        let is_idle =
            load.piled_up_since(self.last_success) + load.piled_up_since(self.last_well) == 0;
        if round.counts.successes > seen || is_idle {
            self.last_success = load;
        }
        load.piled_up_since(self.last_success) >= ENOUGH_CALLS
            && load.lag_since(self.last_success) >= usual.stall_after()
    }

    fn watch_latency(&mut self, round: &Round, usual: &mut Usual) -> Option<Next> {
        let load = round.ended;
        if !usual.is_slow(round) {
            (self.last_well, self.slow) = (load, None);
            return None;
        }
        let (lag, piled_up) = (load.lag_since(self.last_well), load.piled_up_since(self.last_well));
        let slow = *self.slow.insert(SlowSpell::extend(self.slow, round, lag, usual));
        let is_failing = usual.has_errors(round, 4.0)
            && round.error_rate() >= usual.error_rate + ERRORS_WHILE_SLOW;
        if is_failing || slow.is_queueing(round, lag, piled_up, usual) {
            return Some(limit_for_latency(&slow, round.latency(), load, usual));
        }
        if slow.has_settled(round) {
            usual.adopt_latency(&slow.whole());
        }
        None
    }

    fn watch_errors(&mut self, round: &Round, usual: &mut Usual) -> Option<Next> {
        let errors = round.after(self.errors.take());
        let has_lasted = errors.length() >= usual.longest_blip();
        let is_slight = errors.error_rate() < usual.error_rate + LEAST_EXTRA_ERRORS;
        if !usual.has_errors(&errors, 1.5) || (has_lasted && is_slight) {
            usual.learn(&errors, self.slow.is_none());
            return None;
        }
        self.errors = Some(errors);
        // A blip is over before a limit could help, so the errors must be both old and current.
        let is_current =
            errors.counts.failures >= round.counts.failures + 5 && usual.has_errors(round, 1.5);
        (has_lasted && is_current && usual.has_errors(&errors, 5.0)).then(|| {
            let search = Search::for_errors(&errors);
            let (limit, failures, calls) =
                (search.limit(), errors.counts.failures, errors.judged());
            Next::Search(search.into(), Reason::LimitedByErrors { limit, failures, calls })
        })
    }

    pub(super) fn on_closing(&mut self, load: Load, relapse: Option<u64>, usual: &Usual) -> Next {
        match (std::mem::replace(self, Self::new(load)).slow, relapse) {
            // Calls were slow until they all timed out, which is how an unnoticed queue ends.
            (Some(slow), _) if slow.whole().counts.successes >= ENOUGH_CALLS => {
                limit_for_latency(&slow, slow.whole().latency(), load, usual)
            }
            (_, Some(in_flight)) => {
                let search = Search::after_relapse(in_flight, load);
                let reason = Reason::LimitedByRelapse { limit: search.limit() };
                Next::Search(search.into(), reason)
            }
            _ => Next::NewRound,
        }
    }
}

fn limit_for_latency(slow: &SlowSpell, latency: u64, load: Load, usual: &Usual) -> Next {
    let search = Search::for_latency(slow.whole().goodput(), latency, load, usual);
    let times_usual = latency / usual.latency().max(1);
    let reason = Reason::LimitedByLatency { limit: search.limit(), times_usual };
    Next::Search(search.into(), reason)
}
