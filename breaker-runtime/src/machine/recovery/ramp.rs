//! Admission that rises in a line from 10% to 100%.
//!
//! Each arriving call adds the current share to a credit, and is admitted if that reaches 100%. This
//! spreads admissions evenly, with no randomness.

use crate::config::{BASIS_POINTS, Nanos};
use crate::machine::Moment;

const FIRST_SHARE: u64 = BASIS_POINTS / 10;
/// The admissions that `low_priority` calls leave in the credit, once any other call has come.
const RESERVE: u64 = 3;

#[derive(Debug)]
pub(in crate::machine) struct Ramp {
    since: Moment,
    credit: u64,
    has_other_calls: bool,
    last_admitted: Moment,
}

impl Ramp {
    /// Starts with enough credit for the first caller to get through.
    pub(in crate::machine) fn new(now: Moment) -> Self {
        Self {
            since: now,
            credit: BASIS_POINTS - FIRST_SHARE,
            has_other_calls: false,
            last_admitted: now,
        }
    }

    pub(in crate::machine) fn is_over(&self, length: Nanos, now: Moment) -> bool {
        now.since(self.since) >= length
    }

    fn share(&self, length: Nanos, now: Moment) -> u64 {
        let rise = u128::from(BASIS_POINTS - FIRST_SHARE) * u128::from(now.since(self.since));
        FIRST_SHARE + (rise / u128::from(length)) as u64
    }

    /// Where calls hold back and are not refused: when those that it would refuse would have gone by, if
    /// they came this many nanoseconds apart.
    pub(in crate::machine) fn next_due(&self, length: Nanos, now: Moment, spacing: f64) -> Moment {
        let refused_for_each = BASIS_POINTS as f64 / self.share(length, now) as f64 - 1.0;
        self.last_admitted.plus((spacing * refused_for_each) as Nanos)
    }

    /// Must not be called once the ramp is over.
    pub(in crate::machine) fn arrive(&mut self, length: Nanos, now: Moment, is_low_priority: bool) {
        self.credit += self.share(length, now);
        self.has_other_calls |= !is_low_priority;
    }

    pub(in crate::machine) fn has_room(&self, is_low_priority: bool) -> bool {
        self.credit / BASIS_POINTS
            > if is_low_priority && self.has_other_calls { RESERVE } else { 0 }
    }

    pub(in crate::machine) fn take_room(&mut self, now: Moment) {
        self.last_admitted = now;
        self.credit = self.credit.checked_sub(BASIS_POINTS).unwrap_or(self.credit);
    }

    /// Makes sure that the next call is admitted.
    pub(in crate::machine) fn make_room(&mut self) {
        self.credit = self.credit.max(BASIS_POINTS - FIRST_SHARE);
    }
}
