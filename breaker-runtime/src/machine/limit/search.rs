//! With a limit in force: finding the most calls that are served well, and following that.
//!
//! Each round, the limit is cut if calls were slow or failed, and otherwise raised if any was
//! refused. Cuts must prove that they help. If they do not, load was not the trouble.

use super::round::{ENOUGH_CALLS, Load, Round};
use super::{Next, usual::Usual};
use crate::config::{MILLI, Nanos, SECOND};
use crate::machine::Moment;

/// The effect of cuts is judged once the limit has fallen to this share of what it was.
const TELLING_CUT: f64 = 0.6;

#[derive(Debug)]
pub(super) struct Search {
    limit: f64,
    /// The load at the last deep cut, until the calls that were then in flight have ended.
    draining: Option<Load>,
    slow: Option<BeforeSlowCuts>,
    failing: Option<BeforeErrorCuts>,
    /// The limit at which errors last came, and the calls that have been served since.
    ceiling: Option<(f64, u64)>,
    served: u64,
    last_refusal: Moment,
    /// The fewest calls in flight that a review has found in this round.
    fewest_in_flight: u64,
}

/// How things stood before the current run of cuts for latency.
#[derive(Clone, Copy, Debug)]
struct BeforeSlowCuts {
    limit: f64,
    latency: Nanos,
    goodput: f64,
}

/// How things stood before the current run of cuts for errors, and the rounds since they told.
#[derive(Clone, Copy, Debug)]
struct BeforeErrorCuts {
    limit: f64,
    error_rate: f64,
    since: Option<Round>,
}

impl Search {
    fn new(limit: f64, load: Load) -> Self {
        Self {
            limit: limit.max(1.0),
            draining: Some(load),
            slow: None,
            failing: None,
            ceiling: None,
            served: 0,
            last_refusal: load.now,
            fewest_in_flight: u64::MAX,
        }
    }

    /// By Little's law, the calls in flight are the goodput times the latency.
    pub(super) fn for_latency(goodput: f64, latency: Nanos, load: Load, usual: &Usual) -> Self {
        let slow = Some(BeforeSlowCuts { limit: load.in_flight as f64, latency, goodput });
        Self { slow, ..Self::new(goodput * target_latency(goodput, usual), load) }
    }

    /// Starts a little under what was being served, where errors that come from load must stop.
    pub(super) fn for_errors(round: &Round) -> Self {
        let served_at_once = round.goodput() * round.latency() as f64;
        // Where calls come in batches, the mean is far below what the dependency really meets.
        let limit = (0.75 * served_at_once).max(0.3 * round.counts.most_in_flight as f64);
        let failing =
            BeforeErrorCuts { limit: f64::INFINITY, error_rate: round.error_rate(), since: None };
        Self { failing: Some(failing), ..Self::new(limit, round.ended) }
    }

    pub(super) fn after_relapse(in_flight: u64, load: Load) -> Self {
        Self { draining: None, ..Self::new(in_flight as f64 / 2.0, load) }
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit.round() as u64
    }

    pub(super) fn on_closing(&mut self, load: Load, has_relapsed: bool) -> Next {
        if has_relapsed {
            self.limit = (self.limit / 2.0).max(1.0);
        }
        (self.draining, self.failing, self.last_refusal) = (None, None, load.now);
        Next::NewRound
    }

    pub(super) fn review(&mut self, round: &Round, usual: &mut Usual) -> Next {
        let load = round.ended;
        self.fewest_in_flight = self.fewest_in_flight.min(load.in_flight);
        if round.has_refused() {
            self.last_refusal = load.now;
        }
        if load.now.since(self.last_refusal) >= 5 * SECOND + usual.longest_blip()
            && !usual.is_slow(round)
        {
            return Next::Lift;
        }
        if load.ended_since(round.began) == 0 {
            let has_stalled = round.has_refused() && round.length() / 2 >= usual.stall_after();
            return if has_stalled { Next::Stall(round.began.now) } else { Next::Wait };
        }
        if self.draining.is_some() {
            self.draining.take_if(|cut| load.ended_since(*cut) >= cut.in_flight);
            self.fewest_in_flight = u64::MAX;
            return Next::NewRound;
        }
        if round.judged() < ENOUGH_CALLS || round.length() < round.latency().max(usual.latency()) {
            return Next::Wait;
        }
        let next =
            if round.counts.successes > 0 { self.adjust(round, usual) } else { Next::NewRound };
        self.served += round.counts.successes;
        self.fewest_in_flight = u64::MAX;
        next
    }

    fn adjust(&mut self, round: &Round, usual: &mut Usual) -> Next {
        if let Some(next) = self.judge_error_cuts(round, usual) {
            return next;
        }
        let headroom = target_latency(round.goodput(), usual) / round.latency().max(1) as f64;
        // If a batch filled the limit and the dependency then ran dry, no queue is standing.
        let ran_dry = round.has_refused()
            && self.limit >= 8.0
            && (self.fewest_in_flight as f64) < 0.3 * self.limit;
        let has_errors = usual.has_errors(round, 3.5);
        if !ran_dry && headroom < if has_errors { 0.7 } else { 1.0 } {
            return self.cut_for_latency(round, headroom, usual);
        }
        if has_errors {
            let error_rate = round.error_rate();
            self.failing.get_or_insert(BeforeErrorCuts {
                limit: self.limit,
                error_rate,
                since: None,
            });
            self.ceiling = Some((self.limit, 0));
            return self.cut(0.9 * (1.0 - error_rate), round);
        }
        self.slow = None;
        self.failing.take_if(|before| self.limit >= 0.85 * before.limit);
        if round.has_refused() {
            // Latency lags behind the limit, so taking all the headroom at once would overshoot.
            self.raise(headroom.powf(0.75).clamp(if ran_dry { 1.3 } else { 1.0 }, 2.0), round);
        }
        Next::NewRound
    }

    /// Holds the limit still until it is clear whether cutting it has brought the errors down.
    fn judge_error_cuts(&mut self, round: &Round, usual: &mut Usual) -> Option<Next> {
        let before =
            self.failing.as_mut().filter(|it| self.limit <= (TELLING_CUT * it.limit).max(1.0))?;
        let since = *before.since.insert(round.after(before.since));
        let (calls, failures) = (since.judged() as f64, since.counts.failures as f64);
        let extra_if_no_help = (before.error_rate - usual.error_rate) * calls;
        if failures >= 3.0 && failures > usual.error_rate * calls + extra_if_no_help / 2.0 {
            usual.error_rate =
                before.error_rate.max(since.error_rate().min(1.5 * before.error_rate));
            return Some(Next::Lift);
        }
        if extra_if_no_help > 0.0 && extra_if_no_help < 5.0 {
            return Some(Next::NewRound);
        }
        self.failing = None;
        None
    }

    fn cut_for_latency(&mut self, round: &Round, headroom: f64, usual: &mut Usual) -> Next {
        let now = BeforeSlowCuts {
            limit: self.limit,
            latency: round.latency(),
            goodput: round.goodput(),
        };
        let before = *self.slow.get_or_insert(now);
        if self.limit > (TELLING_CUT * before.limit).max(1.0) {
            return self.cut(headroom, round);
        }
        // Cutting a queue lowers the latency and keeps the goodput. Here it did the opposite.
        let is_no_queue = now.latency as f64 > 0.85 * before.latency as f64
            && (now.goodput < 0.75 * before.goodput || self.limit() == 1);
        if !is_no_queue {
            self.slow = Some(now);
            return self.cut(headroom, round);
        }
        usual.adopt_latency(round);
        if self.served == 0 {
            // The very first cut did not help, so there never was a queue.
            usual.error_rate = usual.error_rate.max(round.error_rate());
            return Next::Lift;
        }
        (self.limit, self.slow) = (1.5 * before.limit.max(self.limit), None);
        Next::NewRound
    }

    fn cut(&mut self, factor: f64, round: &Round) -> Next {
        self.limit = (self.limit * factor.max(0.5)).max(1.0);
        self.draining = (factor < 0.9).then_some(round.ended);
        Next::NewRound
    }

    /// Errors give no warning as latency does. So the limit stays under where they last came, and
    /// tries going past that ever more rarely, as probes do in an outage.
    fn raise(&mut self, factor: f64, round: &Round) {
        let allowed = self.ceiling.as_mut().map_or(f64::INFINITY, |(ceiling, served_since)| {
            *served_since += round.counts.successes;
            let patience = 1.5 * (self.served as f64).sqrt() + 3.0 * *ceiling;
            let overdue = (*served_since as f64 / patience - 1.0).max(0.0);
            (0.9 * *ceiling).min(*ceiling - 1.0) + (1.0 + *ceiling / 10.0) * overdue * overdue
        });
        self.limit = (self.limit * factor).min(allowed.max(self.limit));
    }
}

/// The latency to aim for, in nanoseconds: the usual one, and enough of a queue to keep the
/// dependency busy.
fn target_latency(goodput: f64, usual: &Usual) -> f64 {
    let ten_calls = (10.0 / goodput).min((200 * MILLI) as f64);
    1.7 * usual.latency() as f64 + ten_calls
}
