//! The calls of a span of time, in ten buckets that age out one by one.

use super::{Sample, WindowCounts};
use crate::config::Nanos;
use crate::machine::Moment;

const BUCKETS: usize = 10;

#[derive(Debug)]
pub(in crate::machine::trip) struct Buckets {
    /// Newest first.
    buckets: [WindowCounts; BUCKETS],
    width: Nanos,
    /// When the newest bucket stops taking calls.
    pub(super) end: Moment,
    pub(super) counts: WindowCounts,
}

impl Buckets {
    pub(super) fn new(span: Nanos, now: Moment) -> Self {
        let width = span / BUCKETS as u64;
        Self {
            buckets: Default::default(),
            width,
            end: now.plus(width),
            counts: WindowCounts::default(),
        }
    }

    pub(super) fn push(&mut self, sample: Sample) {
        self.buckets[0].add(sample);
        self.counts.add(sample);
    }

    pub(super) fn push_successes(&mut self, count: u64) {
        self.buckets[0].calls += count;
        self.counts.calls += count;
    }

    pub(super) fn advance(&mut self, now: Moment) {
        if now < self.end {
            return;
        }
        let elapsed = now.since(self.end) / self.width + 1;
        self.end = self.end.plus(elapsed.saturating_mul(self.width));
        for _ in 0..elapsed.min(BUCKETS as u64) {
            self.buckets.rotate_right(1);
            let oldest = std::mem::take(&mut self.buckets[0]);
            self.counts.calls -= oldest.calls;
            self.counts.failed -= oldest.failed;
            self.counts.slow -= oldest.slow;
        }
    }
}
