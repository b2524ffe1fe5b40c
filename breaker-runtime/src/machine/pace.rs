//! The usual time between successes.
//!
//! A healthy sync call reads no clock. So successes are timed in batches: the last of each batch goes to
//! the machine, about once a second in a busy service.

use super::Moment;
use crate::config::{Nanos, SECOND};

/// How many successes the mean remembers.
const MEMORY: u64 = 200;
/// Once it has seen this many, no batch is smaller.
const SMALLEST_BATCH: u64 = 16;
pub(crate) const LARGEST_BATCH: u64 = 1 << 20;
/// One batch counts as at most this many times slower than usual, since it may span a pause or a hang.
const MOST_SLOWING: f64 = 3.0;

#[derive(Debug)]
pub(super) struct Pace {
    /// In nanoseconds.
    spacing: Option<f64>,
    /// How many successes that rests on.
    seen: u64,
    /// The current batch: when it began, its successes so far, and how many it is to have.
    since: Moment,
    successes: u64,
    size: u64,
}

impl Pace {
    pub(super) fn new(now: Moment) -> Self {
        Self { spacing: None, seen: 0, since: now, successes: 0, size: 1 }
    }

    pub(super) fn spacing(&self) -> Option<f64> {
        self.spacing
    }

    pub(super) fn add(&mut self, successes: u64) {
        self.successes += successes;
    }

    /// How many more successes may be added before the one that ends the batch.
    pub(super) fn room(&self) -> u64 {
        self.size.saturating_sub(self.successes + 1)
    }

    /// A success has ended just now. Says whether it has ended a batch.
    pub(super) fn end_batch_if_full(&mut self, now: Moment) -> bool {
        if self.successes < self.size {
            return false;
        }
        let mut latest = now.since(self.since) as f64 / self.successes as f64;
        let usual = self.spacing.unwrap_or(latest);
        if self.seen >= SMALLEST_BATCH {
            latest = latest.min(MOST_SLOWING * usual.max(1.0));
        }
        self.seen = (self.seen + self.successes).min(MEMORY.max(self.successes));
        let spacing = usual + (latest - usual) * self.successes as f64 / self.seen as f64;
        let size = ((SECOND as f64 / spacing) as u64).clamp(SMALLEST_BATCH, LARGEST_BATCH);
        *self = Self {
            spacing: Some(spacing),
            seen: self.seen,
            since: now,
            successes: 0,
            size: size.min(self.seen.max(2 * self.successes)),
        };
        true
    }

    /// Leaves out a time in which no calls were judged.
    pub(super) fn skip(&mut self, time: Nanos) {
        self.since = self.since.plus(time);
    }
}
