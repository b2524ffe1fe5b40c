//! What a call can do without the lock. Where a method says that it could not, the call takes a step.
//!
//! Nothing here decides. It does what the gate says, and counts.

use super::Engine;
use super::sums::{Adder, Sum};
use crate::machine::{Arrival, Ending, Flow, Moment, Nest, Refusal, Role, Stamp, Ticket, Within};

impl Engine {
    /// Admits a call, if that takes no clock and no slot.
    #[inline(always)]
    pub(crate) fn admit_plain(&self) -> Option<Ticket> {
        let stamp = self.gate.word().without(Stamp::EXPIRES);
        let never = Moment::NEVER;
        stamp.is_plain().then_some(Ticket { stamp, started: never, waiting_since: never })
    }

    #[inline(always)]
    pub(crate) fn admit(&self, arrival: Arrival) -> Option<Ticket> {
        let Arrival { within, is_low_priority, .. } = arrival;
        let stamp = self.gate.stamp()?.without(Stamp::EXPIRES);
        if within == Within::Call {
            return Some(Ticket::new(stamp.for_inner_call(), || self.environment.now()));
        }
        let ticket = Ticket::new(stamp.within(within), || self.environment.now());
        let (limit, adder) = (self.gate.limit(), self.counters.adder_if_registered()?);
        let is_review_due = ticket.is_observed() && ticket.started >= limit.review;
        if is_review_due || (is_low_priority && limit.slots != u64::MAX) {
            return None;
        }
        if ticket.stamp.has(Stamp::HOLDS_SLOT) && !self.slots.try_take(limit.slots) {
            return None;
        }
        if ticket.is_in_flight() {
            adder.add(Sum::InFlight, 1);
        }
        Some(ticket)
    }

    #[inline(always)]
    pub(crate) fn refuse(&self) -> Option<Refusal> {
        let refusing = self.gate.refusing()?;
        let now = self.environment.coarse_now_if_before(refusing.until)?;
        self.counters.adder_if_registered()?.add(Sum::Rejected, 1);
        Some(refusing.refusal(now))
    }

    /// See [`Machine::admit`](crate::machine::Machine::admit).
    pub(crate) fn take_slot(&self, limit: u64) -> bool {
        self.slots.try_take(limit)
    }

    /// Gives back the slot of `ticket`, unless `rest` is the ticket with which the call goes on, and
    /// that keeps the slot.
    #[inline(always)]
    pub(crate) fn give_back_slot(&self, ticket: Ticket, rest: Option<Ticket>) {
        let holds_slot = |it: Ticket| it.stamp.has(Stamp::HOLDS_SLOT);
        if holds_slot(ticket) && !rest.is_some_and(holds_slot) && self.slots.give_back() {
            self.wake_a_waiter();
        }
    }

    /// Notes that a call has returned `Pending` for the first time.
    #[inline(always)]
    pub(crate) fn begin_waiting(&self, ticket: &mut Ticket) {
        let was_in_flight = ticket.is_in_flight();
        ticket.begin_waiting(self.wait_clock());
        if ticket.is_in_flight() && !was_in_flight {
            self.counters.adder().add(Sum::InFlight, 1);
        }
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
    pub(crate) fn wait_clock(&self) -> Moment {
        match self.gate.times_waits_exactly() {
            true => self.environment.now(),
            false => self.environment.coarse_now(),
        }
    }

    #[inline(always)]
    pub(crate) fn count_fallback(&self) {
        self.counters.adder().add(Sum::Fallbacks, 1);
    }

    /// Counts the success of a call whose stamp has no flags, if that takes no clock and no shared
    /// write either.
    #[inline(always)]
    pub(crate) fn count_plain_success(&self, stamp: Stamp) -> bool {
        self.gate.word() == stamp && self.counters.count_own_success(stamp).is_some()
    }

    /// Counts a call that has ended well, in any of the ways that [`Ending::is_success`] covers.
    #[inline(always)]
    pub(crate) fn count_success(&self, ticket: Ticket, ending: Ending) -> bool {
        let may_be_local = ending == Ending::BusinessError && !ticket.stamp.has(Stamp::HAS_WAITED);
        if !self.may_count(ticket) || (may_be_local && self.gate.has_local_errors()) {
            return false;
        }
        let Some(adder) = self.counters.count_success(ticket.stamp.period()) else { return false };
        self.stop_timing(ticket, adder, ending == Ending::SUCCESS);
        self.give_back_slot(ticket, None);
        true
    }

    /// Counts the answer to a call that goes on as a stream.
    #[inline]
    pub(crate) fn count_answer(&self, ticket: Ticket) -> bool {
        let may_count = self.may_count(ticket);
        if may_count {
            let adder = self.counters.adder();
            adder.add(Sum::Answers, 1);
            self.stop_timing(ticket, adder, true);
        }
        may_count
    }

    /// Counts a stream that has ended by itself.
    #[inline]
    pub(crate) fn count_ended_stream(&self, ticket: Ticket, flow: &Flow) -> bool {
        let is_counted = flow.is_within(self.gate.longest_silence())
            && self.count_success(ticket, Ending::SUCCESS);
        if is_counted {
            self.counters.adder().add(Sum::EndedStreams, 1);
        }
        is_counted
    }

    /// Whether the success of an inner call leaves everything as it is.
    #[inline]
    pub(crate) fn may_pass_over(&self, inner: Ticket, nest: &Nest) -> bool {
        self.environment.has_fast_path()
            && self.is_quick(inner)
            && !nest.has_gone_on(self.environment.coarse_now())
    }

    /// Whether the gate's word covers this call's success.
    #[inline(always)]
    fn may_count(&self, ticket: Ticket) -> bool {
        let Some(word) = self.gate.stamp() else { return false };
        let is_unexpired = || self.environment.coarse_now_if_before(self.gate.expiry()).is_some();
        ticket.stamp.is(Role::Ordinary)
            && ticket.stamp.period() == word.period()
            && (!word.has(Stamp::EXPIRES) || is_unexpired())
            && self.is_quick(ticket)
    }

    #[inline(always)]
    fn is_quick(&self, ticket: Ticket) -> bool {
        !ticket.stamp.has(Stamp::TIMED)
            || self.gate.slow_call() == u64::MAX
            || self.environment.now().since(ticket.started) <= self.gate.slow_call()
    }

    #[inline(always)]
    fn stop_timing(&self, ticket: Ticket, adder: Adder<'_>, teaches_latency: bool) {
        let Some(since) = ticket.latency_from() else { return };
        if !teaches_latency {
            return adder.add(Sum::InFlight, -1);
        }
        // Both ends are read from the same clock, so that its lag cancels out.
        let now = if ticket.is_observed() { self.environment.now() } else { self.wait_clock() };
        adder.add_latency(now, now.since(since));
        if ticket.is_observed() {
            self.slots.note_latency(now.since(since));
        }
    }

    /// Whether the gate admits calls.
    #[inline]
    pub(crate) fn is_healthy(&self) -> bool {
        self.gate.stamp().is_some()
    }

    /// Whether it refuses them.
    #[inline]
    pub(crate) fn is_refusing(&self) -> bool {
        self.gate
            .refusing()
            .is_some_and(|it| self.environment.coarse_now_if_before(it.until).is_some())
    }

    /// Whether it admits them, and has a slot for one more.
    pub(crate) fn has_room(&self) -> bool {
        self.is_healthy() && self.slots.held() < self.gate.limit().slots
    }

    /// Whether there are events that no thread is delivering.
    #[inline(always)]
    pub(crate) fn is_behind(&self) -> bool {
        self.gate.is_behind()
    }
}
