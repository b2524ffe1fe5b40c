//! What a call can do without the lock. Where a method says that it could not, the call takes a step.

use super::tallies::{Count, Tally};
use super::{Engine, gate::Word};
use crate::config::Nanos;
use crate::machine::{Moment, Refusal, Role, Stamp, State, Ticket, Within};
use std::time::Duration;

impl Engine {
    /// Admits a call, if that takes no clock either.
    #[inline(always)]
    pub(crate) fn admit_untimed(&self) -> Option<Ticket> {
        self.gate.read().untimed_ticket()
    }

    /// Counts a call that arrives while the breaker is open. Under `shadow` it runs all the same.
    #[inline(always)]
    pub(crate) fn turn_away_if_open(&self) -> Option<Result<Ticket, Refusal>> {
        let word = self.gate.read();
        let (refusal, tally) =
            (self.gate.refusal(word, &self.environment)?, self.counters.tally()?);
        if word.is_open_in_shadow() {
            tally.add(Count::ShadowAdmitted, 1);
            return Some(Ok(Ticket::untimed(shadow_stamp())));
        }
        tally.add(Count::Rejected, 1);
        Some(Err(refusal))
    }

    /// Every other decision that needs no lock.
    #[inline(always)]
    pub(crate) fn admit(&self, within: impl Fn() -> Within) -> Option<Result<Ticket, Refusal>> {
        let (word, tally) = (self.gate.read(), self.counters.tally()?);
        let Some(stamp) = word.stamp() else {
            let (state, until) = word.rare_refusal()?;
            if state == State::HalfOpen && within() == Within::Trial {
                return None;
            }
            self.environment.coarse_now_if_before(until)?;
            return Some(self.turn_away(Refusal::by_state(state, 0), tally));
        };
        let mut role = Role::Ordinary;
        if let Some(slope) = self.gate.ramp(word) {
            let now = self.environment.coarse_now_if_before(slope.until)?;
            if !slope.is_level() {
                if within() == Within::Trial {
                    return None;
                }
                if !tally.spend_credit(|credit| slope.admits(credit, now)) {
                    return Some(self.turn_away(Refusal::by_state(State::RampingUp, 0), tally));
                }
                role = Role::Ramp;
            }
        }
        let mut ticket = self.ticket(stamp.in_role(role), word.is_timed());
        if let Some(limit) = self.gate.limit(word).filter(|_| within() == Within::Nothing) {
            if limit.review.is_some_and(|due| ticket.started >= due) {
                return None;
            }
            if !self.slots.try_take(limit.slots) {
                let state = if role == Role::Ramp { State::RampingUp } else { State::Closed };
                return Some(self.turn_away(Refusal::by_limit(state), tally));
            }
            ticket = ticket.with_slot(true);
        }
        Some(Ok(count_in_flight(ticket, tally)))
    }

    /// Counts a call that is not admitted. Under `shadow` it runs all the same.
    #[inline(always)]
    fn turn_away(&self, refusal: Refusal, tally: Tally<'_>) -> Result<Ticket, Refusal> {
        if !self.gate.is_shadow() || refusal.state == State::ForcedOpen {
            tally.add(Count::Rejected, 1);
            return Err(refusal);
        }
        tally.add(Count::ShadowAdmitted, 1);
        let ticket = self.ticket(shadow_stamp(), self.gate.slow_call() != Nanos::MAX);
        Ok(count_in_flight(ticket, tally))
    }

    #[inline(always)]
    fn ticket(&self, stamp: Stamp, is_timed: bool) -> Ticket {
        if is_timed { Ticket::timed(stamp, self.environment.now()) } else { Ticket::untimed(stamp) }
    }

    /// See [`Machine::admit`](crate::machine::Machine::admit).
    pub(crate) fn take_slot(&self, limit: u64) -> bool {
        self.slots.try_take(limit)
    }

    #[inline(always)]
    pub(crate) fn give_back_slot(&self, stamp: Stamp) {
        if stamp.holds_slot() {
            self.slots.give_back();
        }
    }

    /// Notes that a call has returned `Pending` for the first time.
    #[inline(always)]
    pub(crate) fn begin_waiting(&self, ticket: &mut Ticket) {
        if ticket.started == Moment::NEVER {
            self.counters.any_tally().add_in_flight(1);
        }
        ticket.begin_waiting(self.wait_clock());
    }

    /// Forgets the time that a call has taken so far. A probe's start is the machine's to change.
    #[inline]
    pub(crate) fn restart_clocks(&self, ticket: &mut Ticket) {
        if ticket.started != Moment::NEVER && !ticket.stamp.is(Role::Probe) {
            ticket.started = self.environment.now();
        }
        if ticket.waiting_since != Moment::NEVER {
            ticket.waiting_since = self.wait_clock();
        }
    }

    /// The coarse clock is cheaper, and will do for what is only learned.
    #[inline(always)]
    fn wait_clock(&self) -> Moment {
        match self.gate.times_waits_exactly() {
            true => self.environment.now(),
            false => self.environment.coarse_now(),
        }
    }

    #[inline(always)]
    pub(crate) fn count_fallback(&self) {
        self.counters.any_tally().add(Count::Fallbacks, 1);
    }

    /// Counts a success, if that takes no clock and no shared write either.
    #[inline(always)]
    pub(crate) fn succeed_untimed(&self, stamp: Stamp) -> bool {
        self.gate.read().is_exactly(stamp) && self.counters.count_own_success(stamp).is_some()
    }

    /// The same under a time window, for a key, or under `shadow`, if the call was not timed.
    #[inline(always)]
    pub(crate) fn succeed_unflagged(&self, stamp: Stamp) -> bool {
        if stamp == shadow_stamp() {
            self.end_in_shadow(Ticket::untimed(stamp), Count::ShadowSuccesses);
            return true;
        }
        let word = self.gate.read();
        word.is_exactly_but_for_expiry(stamp)
            && self.gate.is_unexpired(word, &self.environment)
            && self.counters.count_success(stamp).is_some()
    }

    /// Counts a success that is of the current period, not slow, and within the window's bucket.
    /// One that is a business error is never slow, and teaches no latency.
    #[inline(always)]
    pub(crate) fn succeed(&self, ticket: Ticket, is_business_error: bool) -> bool {
        let took = (!is_business_error).then(|| self.time(ticket)).flatten();
        // A call that began before `slow_call` was given cannot be slow.
        let is_slow = |(_, took)| ticket.started != Moment::NEVER && took > self.gate.slow_call();
        if took.is_some_and(is_slow) {
            return false;
        }
        if ticket.stamp.is(Role::Shadow) {
            self.end_in_shadow(ticket, Count::ShadowSuccesses);
            return true;
        }
        let (word, stamp) = (self.gate.read(), ticket.stamp.in_role(Role::Ordinary));
        if !(is_counted_under(word, ticket) && self.gate.is_unexpired(word, &self.environment)) {
            return false;
        }
        let Some(tally) = self.counters.count_success(stamp) else { return false };
        tally.end_timed(ticket, took);
        self.give_back_slot(ticket.stamp);
        true
    }

    /// Counts the error of a call that ran only because of `shadow`.
    #[inline(always)]
    pub(crate) fn fail_in_shadow(&self, ticket: Ticket) -> bool {
        let is_shadow = ticket.stamp.is(Role::Shadow);
        if is_shadow {
            self.end_in_shadow(ticket, Count::ShadowErrors);
        }
        is_shadow
    }

    #[inline(always)]
    fn end_in_shadow(&self, ticket: Ticket, count: Count) {
        let tally = self.counters.any_tally();
        tally.add(count, 1);
        tally.end_timed(ticket, None);
    }

    /// A timed call has had its answer, and is no longer in flight.
    #[inline]
    pub(crate) fn stop_timing(&self, ticket: Ticket, teaches_latency: bool) {
        let took = teaches_latency.then(|| self.time(ticket)).flatten();
        self.counters.any_tally().end_timed(ticket, took);
    }

    /// The time now, and how long a timed call has taken.
    #[inline(always)]
    fn time(&self, ticket: Ticket) -> Option<(Moment, Nanos)> {
        // Both ends are read from the same clock, so that its lag cancels out.
        let (since, now) = match (ticket.started, ticket.waiting_since) {
            (Moment::NEVER, Moment::NEVER) => return None,
            (Moment::NEVER, since) => (since, self.wait_clock()),
            (since, _) => (since, self.environment.now()),
        };
        Some((now, now.since(since)))
    }

    pub(crate) fn is_of_this_period(&self, ticket: Ticket) -> bool {
        is_counted_under(self.gate.read(), ticket)
    }

    #[inline]
    pub(crate) fn replaced_timeout(&self) -> Option<Duration> {
        self.gate.timeout().map(Duration::from_nanos)
    }

    /// Whether the gate admits calls.
    #[inline]
    pub(crate) fn is_healthy(&self) -> bool {
        self.gate.read().stamp().is_some()
    }
}

/// A call that runs only because of `shadow` decides nothing, so its period does not matter.
#[inline(always)]
fn shadow_stamp() -> Stamp {
    Stamp::new(0, Role::Shadow)
}

#[inline(always)]
fn is_counted_under(word: Word, ticket: Ticket) -> bool {
    (ticket.stamp.is(Role::Ordinary) || ticket.stamp.is(Role::Ramp))
        && word.stamp() == Some(ticket.stamp.in_role(Role::Ordinary))
}

#[inline(always)]
fn count_in_flight(ticket: Ticket, tally: Tally<'_>) -> Ticket {
    if ticket.started != Moment::NEVER {
        tally.add_in_flight(1);
    }
    ticket
}
