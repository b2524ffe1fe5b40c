//! What the machine does about `max_in_flight`. The engine counts the slots, and tells it how many
//! are held.

use super::limit::{Counts, Limiter, Load};
use super::{Arrival, Machine, Moment, Phase, Reason, State};
use crate::config::{Amount, Nanos, SECOND};

const REVIEW_FOR_WAITERS: Nanos = SECOND;

impl Machine {
    pub(crate) fn record_slots(&mut self, held: u64, peak: u64) {
        self.slots_held = held;
        self.count_for_limit(|counts| counts.most_in_flight = counts.most_in_flight.max(peak));
    }

    pub(crate) fn record_fastest(&mut self, latency: Nanos) {
        self.count_for_limit(|counts| counts.fastest = counts.fastest.min(latency));
    }

    /// The limit that is in force now.
    pub(super) fn limit(&self) -> Option<u64> {
        match (self.rules.max_in_flight?, &self.phase) {
            _ if self.state() == State::ForcedClosed => None,
            (Amount::Fixed(limit), _) => Some(limit),
            // Probes are few already, and must not be kept out by calls that hang.
            (Amount::Auto, Phase::HalfOpen(_)) => None,
            (Amount::Auto, _) => self.limiter.as_ref()?.limit(),
        }
    }

    /// Takes a slot for the call, if the limit has one for its priority.
    pub(super) fn find_slot(
        &mut self,
        arrival: Arrival,
        take_slot: impl FnOnce(u64) -> bool,
    ) -> bool {
        let Some(limit) = self.limit() else { return take_slot(u64::MAX) };
        if arrival.is_low_priority {
            return take_slot(self.room_for_low_priority(limit));
        }
        let has_slot = take_slot(limit);
        if !has_slot {
            self.reserve.grow(limit);
        }
        has_slot
    }

    fn room_for_low_priority(&mut self, limit: u64) -> u64 {
        self.reserve.update(self.totals.calls() + self.slots_held, self.now);
        self.reserve.leaves(limit, self.now)
    }

    /// When a waiter should look for a slot, if none comes back before then.
    pub(super) fn slot_expected(&mut self, arrival: Arrival) -> Moment {
        let Some(limit) = self.limit() else { return self.now };
        let (mut room, mut lapse) = (limit, None);
        if arrival.is_low_priority {
            (room, lapse) = (self.room_for_low_priority(limit), self.reserve.end(self.now));
        }
        if self.slots_held < room {
            return self.now;
        }
        // An automatic limit is reviewed only when somebody asks, and the calls that are out may never end.
        let review = self.next_review().map(|due| due.max(self.now).plus(REVIEW_FOR_WAITERS));
        lapse.into_iter().chain(review).min().unwrap_or(Moment::NEVER)
    }

    /// With no limit in force, the fast path admits calls of any priority, and so none is counted.
    pub(super) fn note_priority(&mut self, arrival: Arrival) {
        self.reserve.low_priority_calls +=
            u64::from(arrival.is_low_priority && self.limit().is_some());
    }

    /// When an arriving call must next ask the machine, so that it can review an automatic limit.
    pub(super) fn next_review(&self) -> Option<Moment> {
        let limiter = self.limiter.as_ref().filter(|_| matches!(self.phase, Phase::Closed));
        limiter.map(|limiter| limiter.next_review)
    }

    pub(super) fn review_limit(&mut self) {
        if self.next_review().is_some_and(|due| self.now >= due) {
            self.with_limiter(Limiter::review);
        }
    }

    pub(super) fn tell_limiter_of_opening(&mut self) {
        self.with_limiter(|limiter, load| {
            limiter.on_opening(load);
            None
        });
    }

    pub(super) fn tell_limiter_of_closing(&mut self) {
        self.with_limiter(Limiter::on_closing);
    }

    /// Makes or drops the limiter to match the options. `forget` also replaces one that exists.
    pub(super) fn set_up_limiter(&mut self, forget: bool) {
        let is_automatic = self.rules.max_in_flight == Some(Amount::Auto);
        let dropped = self.limiter.take_if(|_| forget || !is_automatic);
        if dropped.is_some_and(|limiter| limiter.limit().is_some()) {
            self.notify(Reason::LimitLifted);
        }
        if is_automatic && self.limiter.is_none() {
            self.limiter = Some(Box::new(Limiter::new(self.load())));
        }
    }

    pub(super) fn count_for_limit(&mut self, count: impl FnOnce(&mut Counts)) {
        if let Some(limiter) = &mut self.limiter {
            count(&mut limiter.counts);
        }
    }

    fn with_limiter(&mut self, act: impl FnOnce(&mut Limiter, Load) -> Option<Reason>) {
        let load = self.load();
        if let Some(reason) = self.limiter.as_mut().and_then(|limiter| act(limiter, load)) {
            self.notify(reason);
        }
    }

    fn load(&self) -> Load {
        // What `shadow` lets through counts as refused, since that is what it stands for.
        let refused = self.totals.rejected + self.totals.would_reject;
        let ended = self.totals.calls().saturating_sub(refused);
        Load {
            now: self.now,
            in_flight: self.slots_held,
            ended,
            refused,
            has_waiters: self.waiting() > 0,
        }
    }
}
