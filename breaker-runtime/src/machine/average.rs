//! A mean over roughly the last few hundred calls.

/// How many calls an [`Average`] remembers.
const MEMORY: f64 = 200.0;

/// A moving average that takes calls in batches.
///
/// Calls gather in an open batch, and older ones fade only when that batch is
/// [closed](Self::close_batch). So the value does not depend on how the fast path happened to group
/// the calls, or on how often somebody read the breaker.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Average {
    calls: f64,
    sum: f64,
    batch_calls: u64,
    batch_sum: u64,
}

impl Average {
    /// Starts as if it had seen this many calls with this mean.
    pub(super) fn assuming(mean: f64, calls: f64) -> Self {
        Self { calls, sum: mean * calls, ..Self::default() }
    }

    pub(super) fn add(&mut self, calls: u64, sum: u64) {
        self.batch_calls += calls;
        self.batch_sum = self.batch_sum.saturating_add(sum);
    }

    pub(super) fn close_batch(&mut self) {
        let (calls, sum) = (self.batch_calls as f64, self.batch_sum as f64);
        // The older calls keep what the batch leaves of the memory.
        let old_share = ((MEMORY - calls).max(0.0) / self.calls).min(1.0);
        *self = Self {
            calls: self.calls * old_share + calls,
            sum: self.sum * old_share + sum,
            ..Self::default()
        };
    }

    /// `None` until it has seen a call.
    pub(super) fn mean(mut self) -> Option<f64> {
        self.close_batch();
        (self.calls > 0.0).then(|| self.sum / self.calls)
    }
}
