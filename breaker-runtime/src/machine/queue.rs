//! Callers who wait to be admitted: in order, and those of low priority last.
//!
//! Only the first of them ever asks. The machine says when its turn comes, and the engine wakes it then.

use super::{Arrival, Machine, Moment, Phase, Refusal, Ticket};
use crate::config::{MILLI, Nanos};
use std::collections::BTreeMap;

/// This many waiters go at once when the breaker closes.
const FIRST_RELEASED: i64 = 2;
/// An answer is in good time if it takes no more than this many usual latencies, and this much more.
const GOOD_TIME: (u64, Nanos) = (2, 10 * MILLI);

/// A waiter's place. The first is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    is_low_priority: bool,
    number: u64,
}

/// It exists from the first waiter until the breaker is closed and nobody waits.
#[derive(Debug)]
pub(super) struct Queue {
    /// Each waiter, and when it came.
    waiters: BTreeMap<Place, (Arrival, Moment)>,
    joined: u64,
    last_released: Moment,
    release: Option<Release>,
    /// The total of refusals when the breaker last opened.
    pub(super) rejected_before: u64,
}

/// The pace at which waiters are let in after the breaker has closed.
///
/// Each call that ends makes room for another, and an answer in good time for two. So the calls in flight
/// double with each latency, until the dependency begins to queue them.
#[derive(Debug)]
struct Release {
    room: i64,
    /// The usual latency when it closed, and the shortest since. The dependency may have come back slower.
    usual: Nanos,
    fastest: Nanos,
}

impl Machine {
    pub(crate) fn waiting(&self) -> u64 {
        self.queue.as_ref().map_or(0, |queue| queue.waiters.len() as u64)
    }

    /// [`admit`](Self::admit) for a call that would sooner wait than be refused.
    pub(crate) fn admit_or_join(
        &mut self,
        arrival: Arrival,
        take_slot: impl FnOnce(u64) -> bool,
    ) -> Result<Ticket, Place> {
        if self.lets_everyone_in() {
            return self.admit(arrival, take_slot).map_err(|_| self.join(arrival));
        }
        let is_ahead = |place: Place| place.is_low_priority <= arrival.is_low_priority;
        if self.first_waiter().is_some_and(is_ahead) || self.yields_until(arrival) > self.now {
            if let (Phase::RampingUp(ramp), Some(length)) = (&mut self.phase, self.rules.ramp_up) {
                ramp.arrive(length, self.now, arrival.is_low_priority);
            }
            return Err(self.join(arrival));
        }
        self.try_admit(arrival, take_slot).map_err(|_| self.join(arrival))
    }

    pub(crate) fn join(&mut self, arrival: Arrival) -> Place {
        let queue = self.queue.get_or_insert_with(|| {
            Box::new(Queue {
                waiters: BTreeMap::new(),
                joined: 0,
                last_released: self.now,
                release: None,
                rejected_before: self.totals.rejected,
            })
        });
        queue.joined += 1;
        let place = Place { is_low_priority: arrival.is_low_priority, number: queue.joined };
        queue.waiters.insert(place, (Arrival { has_queued: true, ..arrival }, self.now));
        place
    }

    pub(crate) fn first_waiter(&self) -> Option<Place> {
        self.queue.as_ref()?.waiters.keys().next().copied()
    }

    /// The earliest time at which this waiter may be admitted, unless something changes.
    pub(crate) fn turn(&mut self, place: Place) -> Moment {
        let Some(queue) = self.queue.as_ref().filter(|_| self.first_waiter() == Some(place)) else {
            return Moment::NEVER;
        };
        let (arrival, since) = queue.waiters[&place];
        if self.lets_everyone_in() {
            return self.now;
        }
        if let Some(refusing) = self.refusing() {
            return refusing.until;
        }
        let is_paced = queue
            .release
            .as_ref()
            .is_some_and(|release| release.room <= 0 && self.is_judging())
            || matches!(&self.phase, Phase::RampingUp(ramp) if !ramp.has_room(arrival.is_low_priority));
        // One goes now and then whatever the pace, since the calls that are out may never end.
        let paced = if is_paced {
            queue.last_released.max(since).plus(self.brief_wait())
        } else {
            self.now
        };
        paced.max(self.yields_until(arrival)).max(self.slot_expected(arrival))
    }

    /// Admits the waiter, or says when it should ask again.
    pub(crate) fn take_turn(
        &mut self,
        place: Place,
        take_slot: impl FnOnce(u64) -> bool,
    ) -> Result<Ticket, Moment> {
        let arrival = self.due(place)?;
        let ticket = match self.lets_everyone_in() {
            true => self.admit(arrival, take_slot),
            false => self.try_admit(arrival, take_slot),
        };
        // Another thread has just taken the slot. Its return will be noticed.
        ticket.map_err(|_| Moment::NEVER).inspect(|_| self.release(place))
    }

    /// [`take_turn`](Self::take_turn) for a waiter that takes nothing, and may make its call later.
    pub(crate) fn pass_turn(&mut self, place: Place) -> Result<(), Moment> {
        self.due(place)?;
        if let Phase::RampingUp(ramp) = &mut self.phase {
            ramp.make_room();
        }
        self.release(place);
        Ok(())
    }

    fn due(&mut self, place: Place) -> Result<Arrival, Moment> {
        self.review_limit();
        let turn = self.turn(place);
        let waiter = self.queue.as_ref().filter(|_| turn <= self.now).map(|it| it.waiters[&place]);
        waiter.map(|(arrival, _)| arrival).ok_or(turn)
    }

    fn release(&mut self, place: Place) {
        self.queue.iter_mut().for_each(|queue| queue.last_released = self.now);
        self.leave(place);
    }

    pub(crate) fn leave(&mut self, place: Place) {
        self.queue.iter_mut().for_each(|queue| _ = queue.waiters.remove(&place));
        self.drop_an_idle_queue();
    }

    /// The waiter's time is up.
    pub(crate) fn give_up(&mut self, place: Place) -> Result<Ticket, Refusal> {
        self.leave(place);
        let refusal =
            self.refusing().map_or_else(|| self.brief_refusal(), |it| it.refusal(self.now));
        self.refuse(
            Arrival { is_low_priority: place.is_low_priority, ..Arrival::default() },
            refusal,
        )
    }

    /// A call that has failed before leaves the probe to others for half a wait, if others are being refused.
    /// It may be a bad request, and would win every probe by waiting for it.
    fn yields_until(&self, arrival: Arrival) -> Moment {
        match (&self.phase, &self.queue) {
            (Phase::HalfOpen(probes), Some(queue))
                if arrival.is_repeat && self.totals.rejected > queue.rejected_before =>
            {
                probes.last_active.plus(self.next_wait() / 2)
            }
            _ => self.now,
        }
    }

    fn drop_an_idle_queue(&mut self) {
        if self.waiting() == 0 && self.is_judging() {
            self.queue = None;
        }
    }

    /// The breaker has just closed.
    pub(super) fn begin_release(&mut self) {
        self.drop_an_idle_queue();
        let usual = self.latency.usual().unwrap_or(0);
        if let Some(queue) = &mut self.queue {
            queue.release = Some(Release { room: FIRST_RELEASED, usual, fastest: Nanos::MAX });
        }
    }

    /// Calls that never waited take room too, or their successes would let every waiter in at once.
    pub(super) fn take_release_room(&mut self) {
        self.queue.iter_mut().flat_map(|it| &mut it.release).for_each(|release| release.room -= 1);
    }

    /// A call has ended or had its answer. `answered_in` is its latency, if it went well.
    pub(super) fn return_release_room(&mut self, answered_in: Option<Nanos>) {
        let Some(release) = self.queue.as_mut().and_then(|it| it.release.as_mut()) else { return };
        release.fastest = release.fastest.min(answered_in.unwrap_or(Nanos::MAX));
        let good_time = release
            .usual
            .max(release.fastest)
            .saturating_mul(GOOD_TIME.0)
            .saturating_add(GOOD_TIME.1);
        release.room += 1 + i64::from(answered_in.is_some_and(|took| took <= good_time));
    }
}
