//! With a limit in force: finding the most calls that are served well, and following that.
//!
//! Each round, the limit is cut if calls queued or failed, and otherwise raised if any was refused. It
//! steers by the round's fastest call, which is slow only if the queue never emptied.

use super::round::{ENOUGH_CALLS, Load, Round};
use super::trial::{ErrorTrial, QueueTrial};
use super::{Next, usual::Usual};
use crate::config::{MILLI, Nanos, SECOND};
use crate::machine::Moment;

/// It aims for a fastest call that takes this many usual latencies, and waits in a short queue.
const TARGET: f64 = 1.3;
/// That queue keeps the dependency busy. It has this many calls, but takes this long at most.
const QUEUE: (f64, Nanos) = (10.0, 200 * MILLI);
/// Latency lags behind the limit, so taking more than this share of the room at once would overshoot.
const RAISE: f64 = 0.75;
/// Errors give no warning as latency does. So after them the limit rises by this share in a round, and
/// that share grows by this factor.
const STEP_AFTER_ERRORS: (f64, f64) = (0.02, 1.5);
/// A round has errors from this many standard deviations above the usual.
const DEVIATIONS: f64 = 3.5;
/// A cut for errors leaves this share of the calls that succeeded. A cut that leaves less than this share
/// of the limit is not judged until the calls from before it have ended.
const MILD_CUT: f64 = 0.9;
/// No round cuts deeper than to this share.
const DEEPEST_CUT: f64 = 0.5;
/// The first limit for errors is this share of what was served at once, where errors from load must stop.
const FIRST_CUT_FOR_ERRORS: f64 = 0.75;
/// The limit is lifted once it has refused nothing for this much longer than a blip.
const LIFT_AFTER: Nanos = 5 * SECOND;

#[derive(Debug)]
pub(super) struct Search {
    limit: f64,
    /// The load at the last deep cut, until the calls that were then in flight have ended.
    draining: Option<Load>,
    queue: Option<QueueTrial>,
    errors: Option<ErrorTrial>,
    /// The most by which one round may raise the limit, as a share of it.
    step: f64,
    last_refusal: Moment,
}

impl Search {
    fn new(limit: f64, load: Load) -> Self {
        Self {
            limit: limit.max(1.0),
            draining: Some(load),
            queue: None,
            errors: None,
            step: 1.0,
            last_refusal: load.now,
        }
    }

    /// By Little's law, the calls in flight are the goodput times the latency.
    pub(super) fn for_queue(goodput: f64, latency: Nanos, load: Load, usual: &Usual) -> Self {
        let queue = Some(QueueTrial { limit: f64::INFINITY, latency });
        Self { queue, ..Self::new(goodput * target(goodput, usual), load) }
    }

    pub(super) fn for_errors(round: &Round) -> Self {
        let served_at_once = round.goodput() * round.latency() as f64;
        // Where calls come in batches, that mean is far below what the dependency really meets.
        let peak = round.counts.most_in_flight as f64;
        let limit = (FIRST_CUT_FOR_ERRORS * served_at_once).max(DEEPEST_CUT * peak).max(1.0);
        let errors = Some(ErrorTrial::first(limit, *round));
        Self { errors, step: STEP_AFTER_ERRORS.0, ..Self::new(limit, round.ended) }
    }

    pub(super) fn after_relapse(in_flight: u64, load: Load) -> Self {
        Self { draining: None, ..Self::new(DEEPEST_CUT * in_flight as f64, load) }
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit.round() as u64
    }

    pub(super) fn on_closing(&mut self, load: Load, has_relapsed: bool) -> Next {
        if has_relapsed {
            self.limit = (DEEPEST_CUT * self.limit).max(1.0);
        }
        (self.draining, self.errors, self.last_refusal) = (None, None, load.now);
        Next::NewRound
    }

    pub(super) fn review(&mut self, round: &Round, usual: &mut Usual) -> Next {
        let load = round.ended;
        if round.has_refused() {
            self.last_refusal = load.now;
        }
        if load.now.since(self.last_refusal) >= LIFT_AFTER + usual.longest_blip()
            && !usual.is_held_up(round)
        {
            return Next::Lift;
        }
        if load.ended_since(round.began) == 0 {
            let has_stalled = round.has_refused() && round.length() >= usual.stall_after();
            return if has_stalled { Next::Stall(round.began.now) } else { Next::Wait };
        }
        if self.draining.is_some() {
            self.draining.take_if(|cut| load.ended_since(*cut) >= cut.in_flight);
            return Next::NewRound;
        }
        if let Some(rate) = self.errors.and_then(|trial| trial.refutation(self.limit, round, usual))
        {
            usual.adopt_error_rate(rate);
            return Next::GiveUpOnErrors;
        }
        // A round that is shorter than a batch would find a queue that never empties.
        let enough = ENOUGH_CALLS.max(2 * round.counts.most_in_flight);
        if round.judged() < enough || round.length() < round.latency().max(usual.latency()) {
            return Next::Wait;
        }
        let is_undecided = |trial: &mut ErrorTrial| trial.is_undecided(self.limit, round, usual);
        if round.counts.successes == 0 || self.errors.as_mut().is_some_and(is_undecided) {
            return Next::NewRound;
        }
        self.adjust(round, usual)
    }

    fn adjust(&mut self, round: &Round, usual: &mut Usual) -> Next {
        // This many more calls would bring the fastest one to its target.
        let room = round.goodput() * (target(round.goodput(), usual) - round.floor() as f64);
        let before = QueueTrial { limit: self.limit, latency: round.latency() };
        if room >= 0.0 {
            self.queue = None;
        } else if self.queue.get_or_insert(before).is_refuted(self.limit, round) {
            usual.adopt_latency(round);
            return Next::Lift;
        }
        if usual.has_errors(round, DEVIATIONS) {
            self.errors.get_or_insert(ErrorTrial::new(self.limit, *round));
            self.step = STEP_AFTER_ERRORS.0;
            self.cut(MILD_CUT * (1.0 - round.error_rate()), round.ended);
        } else if room < 0.0 {
            self.cut(1.0 + room / self.limit, round.ended);
        } else if round.has_refused() {
            self.errors.take_if(|trial| trial.is_over(self.limit));
            self.limit += (RAISE * room).min(self.step * self.limit);
            self.step = (self.step * STEP_AFTER_ERRORS.1).min(1.0);
        }
        Next::NewRound
    }

    fn cut(&mut self, share: f64, load: Load) {
        self.limit = (self.limit * share.max(DEEPEST_CUT)).max(1.0);
        self.draining = (share < MILD_CUT).then_some(load);
    }
}

/// The latency to aim for in the fastest call, in nanoseconds.
fn target(goodput: f64, usual: &Usual) -> f64 {
    TARGET * usual.latency() as f64 + (QUEUE.0 / goodput).min(QUEUE.1 as f64)
}
