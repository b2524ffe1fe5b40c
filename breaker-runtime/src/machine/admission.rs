//! What the machine does when a call arrives.

use super::{Force, Machine, Moment, Phase, Position, Refusal, Refusing, Role, Stamp, State};
use super::{Ticket, Within};
use crate::config::Amount;

/// What is known of a call as it arrives.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arrival {
    pub(crate) within: Within,
    pub(crate) is_low_priority: bool,
    /// Whether it has `retries`, and whether this is one of them.
    pub(crate) may_retry: bool,
    pub(crate) is_repeat: bool,
    /// It has waited its turn.
    pub(crate) has_queued: bool,
}

impl Machine {
    /// `take_slot` takes a slot if fewer than its argument are held. It is called only under
    /// `max_in_flight`, and only for a call that nothing else refuses.
    pub(crate) fn admit(
        &mut self,
        arrival: Arrival,
        take_slot: impl FnOnce(u64) -> bool,
    ) -> Result<Ticket, Refusal> {
        self.try_admit(arrival, take_slot).or_else(|refusal| self.refuse(arrival, refusal))
    }

    /// A refusal is not counted yet.
    pub(super) fn try_admit(
        &mut self,
        arrival: Arrival,
        take_slot: impl FnOnce(u64) -> bool,
    ) -> Result<Ticket, Refusal> {
        let role = self.role_for(arrival)?;
        if role == Role::Inner {
            return Ok(self.ticket(self.stamp(Role::Inner).for_inner_call()));
        }
        self.review_limit();
        let stamp = self.stamp(role).within(arrival.within);
        if stamp.has(Stamp::HOLDS_SLOT) && !self.find_slot(arrival, take_slot) {
            return Err(Refusal::by_limit(self.state(), self.brief_wait()));
        }
        if arrival.may_retry && self.is_new() {
            self.budget.get_or_insert_default();
            self.mark_budget();
        }
        if role == Role::Probe {
            self.begin_probe();
        }
        self.admitted += u64::from(role != Role::Extra);
        self.note_priority(arrival);
        self.take_release_room();
        Ok(self.ticket(stamp))
    }

    pub(super) fn refuse(&mut self, arrival: Arrival, refusal: Refusal) -> Result<Ticket, Refusal> {
        self.note_priority(arrival);
        if refusal.reason() == super::RejectedReason::MaxInFlight {
            self.note_crowding();
        }
        if self.lets_everyone_in() {
            self.totals.would_reject += 1;
            return Ok(self.ticket(self.stamp(Role::Extra).without(Stamp::HOLDS_SLOT)));
        }
        self.totals.rejected += 1;
        self.totals.rejected_low_priority += u64::from(arrival.is_low_priority);
        Err(refusal)
    }

    pub(super) fn lets_everyone_in(&self) -> bool {
        self.rules.shadow && self.state() != State::ForcedOpen
    }

    /// Whether an outage or a force could have a call refused now.
    pub(crate) fn may_refuse(&self) -> bool {
        match self.state() {
            State::Open | State::HalfOpen => !self.rules.shadow,
            state => state == State::ForcedOpen,
        }
    }

    /// The role in which the state allows a call now.
    fn role_for(&mut self, arrival: Arrival) -> Result<Role, Refusal> {
        let Arrival { within, is_low_priority, .. } = arrival;
        let is_let_through = within.is_let_through() && self.state() != State::ForcedOpen;
        if let Some(refusing) = self.refusing().filter(|_| !is_let_through) {
            return Err(refusing.refusal(self.now));
        }
        match &mut self.phase {
            _ if within == Within::Call => Ok(Role::Inner),
            Phase::Closed | Phase::Forced(_) => Ok(Role::Ordinary),
            Phase::Open { .. } => Ok(Role::Extra),
            Phase::HalfOpen(_) => Ok(Role::Probe),
            Phase::RampingUp(ramp) => {
                let length = self.rules.ramp_up.expect("a ramp ends when its option is turned off");
                if is_let_through {
                    return Ok(Role::Ramp);
                }
                if !arrival.has_queued {
                    ramp.arrive(length, self.now, is_low_priority);
                    if !ramp.has_room(is_low_priority) {
                        return Err(Refusal::by_state(State::RampingUp, self.brief_wait()));
                    }
                }
                ramp.take_room(self.now);
                Ok(Role::Ramp)
            }
        }
    }

    /// If the state admits no call now, for how long that holds.
    pub(super) fn refusing(&self) -> Option<Refusing> {
        let (until, retry_at, longest_wait) = match self.phase {
            Phase::Open { since, until, margin } => {
                let until = until.max(self.held_until());
                (until, until.plus(margin), until.plus(margin).since(since))
            }
            Phase::HalfOpen(_) if self.now < self.held_until() => {
                (self.held_until(), self.held_until(), self.held_until().since(self.now))
            }
            // The probe's verdict is likely to come long before its slot times out.
            Phase::HalfOpen(_) => (self.probes_full_until()?, Moment::NEVER, self.brief_wait()),
            Phase::Forced(Force { position: Position::Open, since, until, .. }) => {
                (until, until, if until == Moment::NEVER { 0 } else { until.since(since) })
            }
            _ => return None,
        };
        Some(Refusing { state: self.state(), until, retry_at, longest_wait })
    }

    /// The stamp for a call that is admitted now, and is not made by another.
    pub(super) fn stamp(&self, role: Role) -> Stamp {
        let is_observed = role == Role::Probe
            || self.must_see_every_call()
            || self.rules.max_in_flight == Some(Amount::Auto);
        let timing = match is_observed {
            true => Stamp::TIMED | Stamp::OBSERVED,
            false => self.rules.slow_call.map_or(0, |_| Stamp::TIMED),
        };
        let slot = match self.rules.max_in_flight {
            None => 0,
            Some(Amount::Auto) => Stamp::HOLDS_SLOT,
            Some(Amount::Fixed(_)) => Stamp::HOLDS_SLOT | Stamp::KEEPS_SLOT,
        };
        Stamp::new(self.period, role).with(timing | slot)
    }

    /// A new breaker counts the calls that it admits. And failures often come back sooner than
    /// successes, so until the first success it must know of every call in flight, even the sync ones.
    /// While callers wait, any call that ends may be the turn of one.
    pub(super) fn must_see_every_call(&self) -> bool {
        self.is_new()
            || self.waiting() > 0
            || (self.is_judging() && !self.trip.has_succeeded_since_closing())
    }

    fn ticket(&mut self, stamp: Stamp) -> Ticket {
        let ticket = Ticket::new(stamp, || self.now);
        self.in_flight += i64::from(ticket.is_in_flight());
        ticket
    }
}
