//! The automatic `max_in_flight`: no limit, until load is what hurts the dependency.
//!
//! ```text
//!              calls queue, or errors rise               nothing comes back
//!   Searching ◀─────────────────────────── Watching ───────────────────────▶ Stalled
//!       │                                   ▲    ▲                              │
//!       └───────────────────────────────────┘    └──────────────────────────────┘
//!         nothing is refused, or cuts do not help         a call succeeds
//! ```
//!
//! It takes the calls in *rounds*, each about as long as a call takes. There is no timer: a call
//! that arrives after `next_review` has the current round reviewed.

mod round;
mod search;
#[cfg(test)]
mod tests;
mod trial;
mod usual;
mod watch;

use super::{Moment, Reason};
use crate::config::{MILLI, Nanos, SECOND};
use round::Round;
pub(super) use round::{Counts, Load};
use search::Search;
use usual::Usual;
use watch::Watch;

/// Each review takes the lock, so they are at least this far apart. A round has about this many.
const BETWEEN_REVIEWS: Nanos = 25 * MILLI;
const REVIEWS_IN_A_ROUND: u64 = 4;
/// After a cut that cured no errors, none is tried for this long. That doubles each time, up to this.
const REST_FROM_ERRORS: (Nanos, Nanos) = (10 * SECOND, 600 * SECOND);
/// As with hung probes, the longer the calls hang, the more rarely another goes in: once in this part of
/// that time.
const STALL_SPACING: u64 = 8;

#[derive(Debug)]
pub(super) struct Limiter {
    mode: Mode,
    usual: Usual,
    /// What the calls of the current round have done so far.
    pub(super) counts: Counts,
    round_began: Load,
    pub(super) next_review: Moment,
    /// When the breaker last closed after an outage.
    closed_at: Option<Moment>,
    /// The calls in flight when the breaker opened, if that was right after it had closed.
    relapse: Option<u64>,
    ignores_errors_until: Moment,
    next_rest: Nanos,
}

#[derive(Debug)]
enum Mode {
    Watching(Box<Watch>),
    Searching(Box<Search>),
    /// Calls go in and none comes back. One more is let in now and then, to see if that is over.
    Stalled {
        limit: u64,
        since: Moment,
    },
}

/// What a review decides.
enum Next {
    /// The round has too few calls to judge, and goes on.
    Wait,
    NewRound,
    Search(Box<Search>, Reason),
    /// No call has come back since this moment.
    Stall(Moment),
    Lift,
    /// Lifts the limit, since it has not cured the errors.
    GiveUpOnErrors,
}

impl Limiter {
    pub(super) fn new(load: Load) -> Self {
        Self {
            mode: Mode::Watching(Box::new(Watch::new(load, load.now))),
            usual: Usual::default(),
            counts: Counts::NONE,
            round_began: load,
            next_review: load.now,
            closed_at: None,
            relapse: None,
            ignores_errors_until: load.now,
            next_rest: REST_FROM_ERRORS.0,
        }
    }

    pub(super) fn limit(&self) -> Option<u64> {
        match &self.mode {
            Mode::Watching(_) => None,
            Mode::Searching(search) => Some(search.limit()),
            Mode::Stalled { limit, .. } => Some(*limit),
        }
    }

    /// Gives the event to announce, if a limit was engaged or lifted.
    pub(super) fn review(&mut self, load: Load) -> Option<Reason> {
        let round = Round { counts: self.counts, began: self.round_began, ended: load };
        let next = match &mut self.mode {
            Mode::Watching(watch) => watch.review(&round, &mut self.usual),
            Mode::Searching(search) => search.review(&round, &mut self.usual),
            Mode::Stalled { .. } if round.counts.successes > 0 => Next::Lift,
            Mode::Stalled { since, .. }
                if round.length() < load.now.since(*since) / STALL_SPACING =>
            {
                Next::Wait
            }
            Mode::Stalled { limit, .. } => {
                *limit = load.in_flight + 1;
                Next::NewRound
            }
        };
        self.next_review =
            load.now.plus(BETWEEN_REVIEWS.max(self.usual.latency() / REVIEWS_IN_A_ROUND));
        self.apply(next, load)
    }

    pub(super) fn on_opening(&mut self, load: Load) {
        let is_soon =
            self.closed_at.is_some_and(|at| load.now.since(at) < self.usual.longest_blip());
        self.relapse = is_soon.then_some(load.in_flight);
    }

    /// The breaker has closed after an outage. If it had opened again as soon as the load was back,
    /// then closing without a lower limit would only repeat that.
    pub(super) fn on_closing(&mut self, load: Load) -> Option<Reason> {
        self.closed_at = Some(load.now);
        let relapse = self.relapse.take();
        let next = match &mut self.mode {
            Mode::Watching(watch) => watch.on_closing(load, relapse, &self.usual),
            Mode::Searching(search) => search.on_closing(load, relapse.is_some()),
            Mode::Stalled { .. } => Next::Lift,
        };
        self.apply(next, load)
    }

    fn apply(&mut self, next: Next, load: Load) -> Option<Reason> {
        if !matches!(next, Next::Wait) {
            (self.counts, self.round_began) = (Counts::NONE, load);
        }
        let limit = load.in_flight.max(1);
        let reason;
        (self.mode, reason) = match next {
            Next::Wait | Next::NewRound => return None,
            Next::Search(search, reason) => (Mode::Searching(search), reason),
            Next::Stall(since) => {
                (Mode::Stalled { limit, since }, Reason::LimitedByHangs { limit })
            }
            Next::Lift => (self.watch(load), Reason::LimitLifted),
            Next::GiveUpOnErrors => {
                self.ignores_errors_until = load.now.plus(self.next_rest);
                self.next_rest = (2 * self.next_rest).min(REST_FROM_ERRORS.1);
                (self.watch(load), Reason::LimitLifted)
            }
        };
        Some(reason)
    }

    fn watch(&self, load: Load) -> Mode {
        Mode::Watching(Box::new(Watch::new(load, self.ignores_errors_until)))
    }
}
