//! Admission that rises in a line from 10% to 100%.
//!
//! Each arriving call adds the current share to a credit, and is admitted if that reaches 100%. This
//! spreads admissions evenly, with no randomness.

use crate::config::{BASIS_POINTS, Nanos};
use crate::machine::Moment;

const FIRST_SHARE: u64 = BASIS_POINTS / 10;
/// After this many calls, each thread may keep a credit of its own. Up to one call's worth then lies
/// idle with each thread, which no longer matters.
const BUSY_AFTER_CALLS: u64 = 1000;
const FRACTION_BITS: u32 = 50;

#[derive(Debug)]
pub(in crate::machine) struct Ramp {
    since: Moment,
    credit: u64,
    calls: u64,
}

/// The share as a function of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slope {
    pub(crate) since: Moment,
    pub(crate) until: Moment,
    /// In basis points a nanosecond, with [`FRACTION_BITS`] bits after the point.
    pub(crate) rise: u64,
}

impl Slope {
    /// No ramp at all, but a time at which calls must ask the machine again.
    pub(in crate::machine) fn level_until(until: Moment) -> Self {
        Self { since: until, until, rise: 0 }
    }

    #[inline]
    pub(crate) fn is_level(self) -> bool {
        self.rise == 0
    }

    /// Whether a call that arrives now is admitted, and the credit that is left.
    #[inline]
    pub(crate) fn admits(self, credit: u64, now: Moment) -> (bool, u64) {
        let risen = (u128::from(now.since(self.since)) * u128::from(self.rise)) >> FRACTION_BITS;
        let credit = credit + FIRST_SHARE + risen as u64;
        if credit >= BASIS_POINTS { (true, credit - BASIS_POINTS) } else { (false, credit) }
    }
}

impl Ramp {
    /// Starts with enough credit for the first caller to get through.
    pub(in crate::machine) fn new(now: Moment) -> Self {
        Self { since: now, credit: BASIS_POINTS - FIRST_SHARE, calls: 0 }
    }

    pub(in crate::machine) fn is_over(&self, length: Nanos, now: Moment) -> bool {
        now.since(self.since) >= length
    }

    pub(in crate::machine) fn is_busy(&self) -> bool {
        self.calls >= BUSY_AFTER_CALLS
    }

    pub(in crate::machine) fn slope(&self, length: Nanos) -> Slope {
        // Rounding up keeps a share that is a whole number from coming out just below it.
        let rise = ((BASIS_POINTS - FIRST_SHARE) << FRACTION_BITS).div_ceil(length);
        Slope { since: self.since, until: self.since.plus(length), rise }
    }

    /// Must not be called once the ramp is over.
    pub(in crate::machine) fn admits(&mut self, length: Nanos, now: Moment) -> bool {
        let (is_admitted, credit) = self.slope(length).admits(self.credit, now);
        (self.credit, self.calls) = (credit, self.calls + 1);
        is_admitted
    }
}
