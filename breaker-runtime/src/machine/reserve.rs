//! The slots that `low_priority` calls leave free for the others.
//!
//! Calls arrive unevenly, so some room must stand ready. The reserve grows when another call is refused,
//! and shrinks as they are served.

use super::Moment;
use crate::config::{Nanos, SECOND};

/// It settles where one of this many other calls is refused.
const CALLS_FOR_EACH_REFUSAL: f64 = 40.0;
/// It moves by one slot, or by this share of itself if that is more.
const STEP: f64 = 0.25;
/// Nothing is kept once no other call has come for this long.
const KEPT_FOR: Nanos = 10 * SECOND;

#[derive(Debug, Default)]
pub(super) struct Reserve {
    slots: f64,
    kept_until: Moment,
    /// The fast path does not count admissions. So the other calls are all calls less these.
    pub(super) low_priority_calls: u64,
    other_calls: u64,
}

impl Reserve {
    fn step(&self) -> f64 {
        (STEP * self.slots).max(1.0)
    }

    /// `calls` is how many have arrived so far, of any priority.
    pub(super) fn update(&mut self, calls: u64, now: Moment) {
        let new = calls.saturating_sub(self.low_priority_calls + self.other_calls);
        if new > 0 {
            self.other_calls += new;
            self.slots = (self.slots - self.step() * new as f64 / CALLS_FOR_EACH_REFUSAL).max(0.0);
            self.kept_until = now.plus(KEPT_FOR);
        }
    }

    pub(super) fn grow(&mut self, limit: u64) {
        self.slots = (self.slots + self.step()).min(limit as f64);
    }

    /// When it lapses, if it is kept now.
    pub(super) fn end(&self, now: Moment) -> Option<Moment> {
        Some(self.kept_until).filter(|&end| now < end)
    }

    /// The part of `limit` that a call of low priority may use.
    pub(super) fn leaves(&self, limit: u64, now: Moment) -> u64 {
        let slots = (self.slots.round() as u64).max(u64::from(limit > 1));
        limit.saturating_sub(self.end(now).map_or(0, |_| slots))
    }
}
