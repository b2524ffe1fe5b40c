//! Whether an instance would have any use for a probe lease, judged by the calls that it refuses.

use crate::config::Nanos;
use crate::machine::Moment;

/// This is about as long as a lease lasts. Two calls in this time suggest that a lease would be used.
const RECENT: Nanos = 1_500_000_000;

#[derive(Debug, Default)]
pub(super) struct Demand {
    rejected: u64,
    /// When the last two refusals were noticed, the older first.
    latest: [Option<Moment>; 2],
    /// Whether there has been a caller since its last lease ended.
    pub(super) exists: bool,
}

impl Demand {
    pub(super) fn observe(&mut self, rejected: u64, now: Moment) {
        for _ in 0..(rejected - self.rejected).min(2) {
            self.latest = [self.latest[1], Some(now)];
            self.exists = true;
        }
        self.rejected = rejected;
    }

    pub(super) fn is_busy(&self, now: Moment) -> bool {
        self.latest[0].is_some_and(|older| now.since(older) < RECENT)
    }
}
