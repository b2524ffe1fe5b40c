//! With no limit in force: noticing that one might help.

use super::round::{ENOUGH_CALLS, Load, Round};
use super::{Next, search::Search, usual::Usual};
use crate::config::{MILLI, Nanos};
use crate::machine::{Moment, Reason};

/// A queue is growing once its wait has grown by this factor and by this time. A shorter wait is not worth
/// refusing calls for.
const WAIT_GROWTH: (u64, Nanos) = (2, 150 * MILLI);
/// The calls in flight must also have grown by this factor, and to this number. The fastest of a few calls
/// can double by chance.
const PILE_GROWTH: (f64, u64) = (1.5, 15);
/// Errors must rise by this share of all calls before it is worth refusing any to cure them.
const LEAST_EXTRA_ERRORS: f64 = 0.1;
/// They are watched from this many standard deviations above the usual, and acted on from this many.
const DEVIATIONS: (f64, f64) = (1.5, 5.0);

#[derive(Debug)]
pub(super) struct Watch {
    /// The load when a call last succeeded, or none had piled up.
    last_success: Load,
    /// The load when half of a stall had passed since then.
    half_stalled: Option<Load>,
    /// The successes of the current round, as of the last review.
    successes_seen: u64,
    held_up: Option<HeldUp>,
    /// The rounds since errors rose.
    errors: Option<Round>,
    /// Until then, errors are learned as usual and no cut is tried on them.
    ignores_errors_until: Moment,
}

/// A run of rounds in which even the fastest call was slow.
///
/// At first, a dependency that is merely slower looks like one that is queueing. But its fastest call gets
/// no slower after that, while in a queue each call waits longer than the one before.
#[derive(Clone, Copy, Debug)]
struct HeldUp {
    first: Round,
    all: Round,
}

impl HeldUp {
    fn is_growing(&self, last: &Round) -> bool {
        let (wait, pile) = (self.first.floor(), self.first.ended.in_flight as f64);
        last.floor() >= wait.saturating_mul(WAIT_GROWTH.0).max(wait + WAIT_GROWTH.1)
            && last.ended.in_flight >= PILE_GROWTH.1.max((PILE_GROWTH.0 * pile) as u64)
    }

    fn limit(&self, latency: Nanos, load: Load, usual: &Usual) -> Next {
        let search = Search::for_queue(self.all.goodput(), latency, load, usual);
        let times_usual = latency / usual.latency().max(1);
        let reason = Reason::LimitedByLatency { limit: search.limit(), times_usual };
        Next::Search(search.into(), reason)
    }
}

impl Watch {
    pub(super) fn new(load: Load, ignores_errors_until: Moment) -> Self {
        Self {
            last_success: load,
            half_stalled: None,
            successes_seen: 0,
            held_up: None,
            errors: None,
            ignores_errors_until,
        }
    }

    pub(super) fn review(&mut self, round: &Round, usual: &mut Usual) -> Next {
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
        let next = self.watch_queue(round, usual).or_else(|| self.watch_errors(round, usual));
        next.unwrap_or(Next::NewRound)
    }

    /// Calls must pile up in both halves of the time. A fixed number of long polls can wait for ever.
    fn has_stalled(&mut self, round: &Round, usual: &Usual) -> bool {
        let (load, successes) = (round.ended, round.counts.successes);
        let seen = std::mem::replace(&mut self.successes_seen, successes);
        if successes > seen || load.piled_up_since(self.last_success) == 0 {
            (self.last_success, self.half_stalled) = (load, None);
        }
        let since = self.half_stalled.unwrap_or(self.last_success);
        let is_half = load.now.since(since.now) >= usual.stall_after() / 2
            && load.piled_up_since(since) >= ENOUGH_CALLS.max(load.ended_since(since));
        is_half && self.half_stalled.replace(load).is_some()
    }

    fn watch_queue(&mut self, round: &Round, usual: &mut Usual) -> Option<Next> {
        self.held_up = usual.is_held_up(round).then(|| match self.held_up {
            Some(HeldUp { first, all }) => HeldUp { first, all: round.after(Some(all)) },
            None => HeldUp { first: *round, all: *round },
        });
        usual.learn_latency(round);
        let queue = self.held_up.filter(|it| it.is_growing(round))?;
        Some(queue.limit(round.latency(), round.ended, usual))
    }

    fn watch_errors(&mut self, round: &Round, usual: &mut Usual) -> Option<Next> {
        let errors = round.after(self.errors.take());
        let has_lasted = errors.length() >= usual.longest_blip();
        let is_left_alone = errors.error_rate() < usual.error_rate() + LEAST_EXTRA_ERRORS
            || round.ended.now < self.ignores_errors_until;
        if !usual.has_errors(&errors, DEVIATIONS.0) || (has_lasted && is_left_alone) {
            usual.learn_errors(&errors);
            return None;
        }
        self.errors = Some(errors);
        // A blip is over before a limit could help, so the errors must be both old and current.
        let (failures, calls) = (errors.counts.failures, errors.judged());
        let are_old = has_lasted && failures - round.counts.failures >= ENOUGH_CALLS / 2;
        let are_current = usual.has_errors(round, DEVIATIONS.0);
        (are_old && are_current && usual.has_errors(&errors, DEVIATIONS.1)).then(|| {
            let search = Search::for_errors(&errors);
            let reason = Reason::LimitedByErrors { limit: search.limit(), failures, calls };
            Next::Search(search.into(), reason)
        })
    }

    /// `relapse` is the calls in flight when the breaker opened, if that was right after it had closed.
    pub(super) fn on_closing(&mut self, load: Load, relapse: Option<u64>, usual: &Usual) -> Next {
        let before = std::mem::replace(self, Self::new(load, self.ignores_errors_until));
        match (before.held_up, relapse) {
            // Calls were held up until they all timed out, which is how an unnoticed queue ends.
            (Some(queue), _) if queue.all.counts.successes >= ENOUGH_CALLS => {
                queue.limit(queue.all.latency(), load, usual)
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
