//! The last N calls, exactly, at two bits a call.

use super::{Sample, WindowCounts};

const BLOCK: u64 = u64::BITS as u64;

/// The samples of 64 consecutive calls.
#[derive(Clone, Copy, Debug, Default)]
struct Block {
    failed: u64,
    slow: u64,
}

#[derive(Debug)]
pub(in crate::machine::trip) struct Ring {
    blocks: Box<[Block]>,
    size: u64,
    /// The place of the oldest call, which the next one overwrites.
    next: u64,
    pub(super) counts: WindowCounts,
}

impl Ring {
    pub(super) fn new(size: u64) -> Self {
        let blocks = vec![Block::default(); size.div_ceil(BLOCK) as usize].into();
        Self { blocks, size, next: 0, counts: WindowCounts::default() }
    }

    pub(super) fn push(&mut self, sample: Sample) {
        let place = self.next;
        self.push_successes(1);
        let block = &mut self.blocks[(place / BLOCK) as usize];
        block.failed |= u64::from(sample.failed) << (place % BLOCK);
        block.slow |= u64::from(sample.slow) << (place % BLOCK);
        self.counts.failed += u64::from(sample.failed);
        self.counts.slow += u64::from(sample.slow);
    }

    /// Clears a whole block at a time, and goes round the ring at most once however large `count` is.
    pub(super) fn push_successes(&mut self, count: u64) {
        let mut left = count.min(self.size);
        self.counts.calls = self.size.min(self.counts.calls + left);
        while left > 0 {
            let offset = self.next % BLOCK;
            let run = left.min(BLOCK - offset).min(self.size - self.next);
            let places = (u64::MAX >> (BLOCK - run)) << offset;
            let block = &mut self.blocks[(self.next / BLOCK) as usize];
            self.counts.failed -= clear(&mut block.failed, places);
            self.counts.slow -= clear(&mut block.slow, places);
            self.next += run;
            if self.next == self.size {
                self.next = 0;
            }
            left -= run;
        }
    }
}

/// Clears `places` in `bits` and says how many were set.
fn clear(bits: &mut u64, places: u64) -> u64 {
    let set = *bits & places;
    if set == 0 {
        // The usual case. Not writing leaves the cache line shared between cores.
        return 0;
    }
    *bits -= set;
    u64::from(set.count_ones())
}
