//! The account of one outage.

use super::failure::{Failure, FailureRecord};
use super::{Moment, Reason, Totals, rounded};
use std::{fmt, time::Duration};

/// One outage, from a breaker's first opening, through all its probes, until it closes. If most
/// calls then fail and it opens again within a minute, the same outage goes on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outage {
    /// The time since the first opening.
    pub duration: Duration,
    /// Why it first opened.
    pub reason: Reason,
    /// The last failure before that. It is `None` if the breaker only followed its fleet.
    pub cause: Option<Failure>,
    /// Calls that were refused.
    pub rejected: u64,
    /// Calls that ran only because of `shadow`.
    pub would_reject: u64,
    /// Probes that failed or were slow.
    pub probes_failed: u64,
}

impl fmt::Display for Outage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it lasted {}, began with {}", rounded(self.duration), self.reason)?;
        self.cause.iter().try_for_each(|cause| write!(f, " ({cause})"))?;
        write!(
            f,
            " and refused {} call{}",
            self.rejected,
            if self.rejected == 1 { "" } else { "s" }
        )?;
        match self.would_reject {
            0 => Ok(()),
            more => write!(f, ", and would have refused {more} more outside shadow mode"),
        }
    }
}

/// How things stood when an outage began.
#[derive(Debug)]
pub(super) struct Onset {
    pub(super) at: Moment,
    pub(super) reason: Reason,
    pub(super) cause: Option<FailureRecord>,
    pub(super) totals: Totals,
}

impl Onset {
    pub(super) fn as_of(&self, now: Moment, totals: &Totals) -> Outage {
        let since = totals.since(&self.totals);
        Outage {
            duration: Duration::from_nanos(now.since(self.at)),
            reason: self.reason,
            cause: self.cause.as_ref().map(|cause| cause.as_of(now)),
            rejected: since.rejected,
            would_reject: since.would_reject,
            probes_failed: since.probes_failed,
        }
    }
}
