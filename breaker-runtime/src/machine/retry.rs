//! Whether a failed call may be repeated, and after what pause.

use super::{Ending, Machine, Moment, Outcome, nanos};
use crate::config::{Nanos, SECOND};
use std::collections::VecDeque;

/// In this time, retries are at most one for this many calls, and this many more.
const BUDGET_SPAN: Nanos = 10 * SECOND;
const CALLS_FOR_EACH_RETRY: u64 = 5;
const FREE_RETRIES: u64 = 10;
/// The span is kept in parts of this length.
const PART: Nanos = SECOND;
/// Pauses stop doubling here, and a `RetryAfter` that is longer ends the retries.
const LONGEST_PAUSE: Nanos = 60 * SECOND;

/// The recent calls and retries, oldest first.
#[derive(Debug, Default)]
pub(super) struct Budget(VecDeque<Part>);

#[derive(Debug)]
struct Part {
    since: Moment,
    /// The breaker's count of calls at that time.
    calls_before: u64,
    retries: u64,
}

impl Budget {
    fn mark(&mut self, now: Moment, calls: u64) -> &mut Part {
        let stale =
            self.0.iter().take_while(|it| now.since(it.since) >= BUDGET_SPAN + PART).count();
        self.0.drain(..stale);
        if self.0.back().is_none_or(|last| now.since(last.since) >= PART) {
            self.0.push_back(Part { since: now, calls_before: calls, retries: 0 });
        }
        self.0.back_mut().expect("a part has just been added if there was none")
    }

    /// The part that the span begins in gives its retries and none of its calls, so this never errs upwards.
    fn spend(&mut self, now: Moment, calls: u64) -> bool {
        self.mark(now, calls);
        let first = self.0.iter().find(|it| now.since(it.since) <= BUDGET_SPAN);
        let recent_calls = first.map_or(0, |it| calls.saturating_sub(it.calls_before));
        let retries: u64 = self.0.iter().map(|it| it.retries).sum();
        let has_room = retries < recent_calls / CALLS_FOR_EACH_RETRY + FREE_RETRIES;
        self.mark(now, calls).retries += u64::from(has_room);
        has_room
    }
}

/// A call's attempts so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempts {
    pub(crate) retries_left: u64,
    /// The next pause, before its jitter.
    pub(crate) backoff: Nanos,
    /// How the latest one ended, and whether it was a probe.
    pub(crate) ending: Ending,
    pub(crate) was_probe: bool,
}

impl Machine {
    /// The pause before the next attempt, if there is to be one. `may_queue` says that it would wait to be
    /// admitted.
    pub(crate) fn plan_retry(&mut self, attempts: &mut Attempts, may_queue: bool) -> Option<Nanos> {
        // It did the breaker's work, and the breaker's wait is its pause.
        if attempts.was_probe && may_queue && !self.lets_everyone_in() {
            return Some(0);
        }
        let asked = match attempts.ending {
            Ending::Finished(Outcome::RetryAfter(wait)) => nanos(wait),
            _ => 0,
        };
        attempts.retries_left =
            attempts.retries_left.checked_sub(1).filter(|_| asked <= LONGEST_PAUSE)?;
        let calls = self.first_attempts();
        if !self.budget.get_or_insert_default().spend(self.now, calls) {
            self.totals.retries_denied += 1;
            return None;
        }
        self.totals.retries += 1;
        let backoff = attempts.backoff;
        attempts.backoff = backoff.saturating_mul(2).min(LONGEST_PAUSE).max(backoff);
        // The jitter keeps calls that failed together from coming back together.
        Some(backoff.max(asked).saturating_add(self.rng.u64(0..=backoff / 2)))
    }

    /// Dates the calls so far. Only a breaker whose calls may be retried keeps a budget.
    pub(super) fn mark_budget(&mut self) {
        let calls = self.first_attempts();
        self.budget.iter_mut().for_each(|budget| _ = budget.mark(self.now, calls));
    }

    fn first_attempts(&self) -> u64 {
        (self.totals.calls() + self.in_flight() + self.waiting())
            .saturating_sub(self.totals.retries)
    }
}
