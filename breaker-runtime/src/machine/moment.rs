//! Time as the machine sees it: a number that it is handed.

use crate::config::{MILLI, Nanos};
use std::time::Duration;

/// Nanoseconds on a monotonic clock. All arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(pub(crate) u64);

impl Moment {
    /// Marks a call that was not timed. It is later than any other moment, so the time since it
    /// is always zero.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn plus(self, span: Nanos) -> Self {
        Self(self.0.saturating_add(span))
    }

    #[inline]
    pub(crate) fn since(self, earlier: Self) -> Nanos {
        self.0.saturating_sub(earlier.0)
    }
}

/// A duration in nanoseconds. One of over 584 years saturates.
pub(crate) fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(Nanos::MAX)
}

/// A duration for people to read: up to the next millisecond, or past a minute to the second.
pub(crate) fn rounded(duration: Duration) -> humantime::FormattedDuration {
    humantime::format_duration(match duration.as_secs() {
        seconds @ 60.. => Duration::from_secs(seconds),
        _ => Duration::from_millis(nanos(duration).div_ceil(MILLI)),
    })
}
