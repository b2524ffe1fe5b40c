//! Opening, and how long the breaker and its callers then wait.

use super::recovery::{Backoff, FIRST_WAIT, Traffic, longest_wait};
use super::{Machine, Moment, Onset, Phase, Reason, Role, Ticket};
use crate::config::{Amount, BASIS_POINTS, MILLI, Nanos, SECOND};

/// The longest `RetryAfter` that is honoured, unless `max_open_for` is given.
const LONGEST_RETRY_AFTER: Nanos = 5 * 60 * SECOND;
/// The bounds on what a caller is told to wait where no wait is under way.
const BRIEF_WAIT: (Nanos, Nanos) = (10 * MILLI, SECOND);

impl Machine {
    /// How long it would wait if it opened now, before `RetryAfter` and `jitter`.
    pub(crate) fn next_wait(&self) -> Nanos {
        self.backoff.wait(&self.rules, self.is_new())
    }

    /// What is left of the wait, while open.
    pub(crate) fn wait_left(&self) -> Option<Nanos> {
        match self.phase {
            Phase::Open { until, .. } => Some(until.max(self.held_until()).since(self.now)),
            _ => None,
        }
    }

    /// No probe may go before this, at the word of the dependency or of the fleet.
    pub(super) fn held_until(&self) -> Moment {
        self.asked_until.max(self.hold.end())
    }

    /// The time to wait for a call that is in flight: a probe, or one that holds a slot.
    pub(super) fn brief_wait(&self) -> Nanos {
        self.latency.usual().map_or(FIRST_WAIT, |it| it.clamp(BRIEF_WAIT.0, BRIEF_WAIT.1))
    }

    /// It is heard even from a call of an earlier period, for as long as the outage lasts.
    pub(super) fn hear_retry_after(&mut self, ticket: Ticket, wait: Nanos) {
        self.forget_an_old_retry_after();
        let is_in_outage = matches!(self.phase, Phase::Open { .. } | Phase::HalfOpen(_));
        if self.decides(ticket) || (is_in_outage && !ticket.stamp.is(Role::Extra)) {
            let wait = wait.min(self.rules.max_open_for.unwrap_or(LONGEST_RETRY_AFTER));
            self.asked_until = self.asked_until.max(self.now.plus(wait));
        }
    }

    /// Successes have since made up for the failure that asked to wait.
    pub(super) fn forget_an_old_retry_after(&mut self) {
        if self.asked_until > self.now
            && self.is_judging()
            && !self.trip.has_recent_failures(&self.rules)
        {
            self.asked_until = Moment(0);
        }
    }

    pub(super) fn update_wait(&mut self) {
        let took = self.last_failure.as_ref().map(|it| it.took).filter(|&took| took > 0);
        let usual = self.latency.usual().filter(|&usual| usual > 0);
        // A caller who waits stands for one who calls again as soon as a call would have ended.
        let of_waiters = self.queue.as_ref().map(|_| self.brief_wait() as f64);
        self.backoff.update_interval(Traffic {
            now: self.now,
            calls: self.totals.calls(),
            spacing: self.pace.spacing().into_iter().chain(of_waiters).reduce(f64::min),
            failure_cost: took.zip(usual).map(|(took, usual)| took as f64 / usual as f64),
        });
    }

    pub(super) fn open(&mut self, reason: Reason) {
        if self.is_judging() {
            self.tell_limiter_of_opening();
            let is_relapse = !self.is_new() && self.trip.most_calls_failed_since_closing();
            let relapse = self.backoff.relapsed(self.now).filter(|_| is_relapse);
            self.onset = self.last_onset.take().filter(|_| relapse.is_some());
            self.backoff = relapse.unwrap_or_else(|| Backoff::begin(self.now, self.totals.calls()));
        }
        self.update_wait();
        let wait = self.next_wait().max(self.asked_until.since(self.now));
        let spread = u128::from(wait) * u128::from(self.rules.jitter.unwrap_or(0))
            / u128::from(BASIS_POINTS);
        let jitter = self.rng.u64(0..=spread as u64);
        self.open_for(wait + jitter, reason);
    }

    pub(super) fn open_for(&mut self, wait: Nanos, reason: Reason) {
        self.totals.opened += 1;
        self.queue.iter_mut().for_each(|queue| queue.rejected_before = self.totals.rejected);
        if self.onset.is_none() {
            let cause = self.last_failure.clone().filter(|_| reason.follows_a_failure());
            self.onset = Some(Box::new(Onset { at: self.now, reason, cause, totals: self.totals }));
        }
        // A caller who came back right on time would win every probe, even if only its own call fails.
        let mut margin = 0;
        if self.rules.open_for == Amount::Auto && !self.is_new() {
            let most = self.next_wait() / 2;
            margin = self.rng.u64(0..=most).min(longest_wait(&self.rules).saturating_sub(wait));
        }
        self.begin_period(
            Phase::Open { since: self.now, until: self.now.plus(wait), margin },
            reason,
        );
    }
}
