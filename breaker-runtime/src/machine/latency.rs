//! How long successes take, and so whether a dropped call had hung.

use super::{Moment, average::Average};
use crate::config::{MILLI, Nanos};

/// A drop this early is never a hang on its own, however quick the successes are.
const SHORTEST_HANG: Nanos = 100 * MILLI;
/// A drop this early says nothing even as part of a series.
const SHORTEST_IN_SERIES: Nanos = 10 * MILLI;
/// This many drops with no success between them make a series.
const SERIES: u64 = 20;

/// The slowest success in one 16-second span, as the span's number above its microseconds.
///
/// A later span compares as greater, so keeping the maximum also forgets what is old. Threads can
/// therefore keep their own, and have them merged in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slowest(pub(crate) u64);

impl Slowest {
    /// How many spans are kept, which makes about a minute.
    pub(crate) const KEPT: usize = 4;
    const SPAN_BITS: u32 = 34;
    const MICROS_MASK: u64 = (1 << 34) - 1;

    #[inline]
    pub(crate) fn new(ended: Moment, latency: Nanos) -> Self {
        Self((ended.0 >> Self::SPAN_BITS << 34) + (latency / 1000).min(Self::MICROS_MASK))
    }

    /// Which of the kept spans this one replaces.
    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 >> 34) as usize % Self::KEPT
    }

    fn latency(self) -> Nanos {
        (self.0 & Self::MICROS_MASK) * 1000
    }
}

/// How long some answers took.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latencies {
    pub(crate) calls: u64,
    pub(crate) total: Nanos,
    /// Each is at its own [`index`](Slowest::index).
    pub(crate) slowest: [Slowest; Slowest::KEPT],
}

impl Latencies {
    pub(super) fn one(ended: Moment, latency: Nanos) -> Self {
        let mut one = Self { calls: 1, total: latency, ..Self::default() };
        let slowest = Slowest::new(ended, latency);
        one.slowest[slowest.index()] = slowest;
        one
    }
}

/// What a dropped call says about the dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dropped {
    /// Nothing: its caller left early.
    Early,
    /// It had waited clearly longer than any recent success.
    Hung,
    /// It is the latest of this many drops in a row, with no answer between them.
    InSeries(u64),
}

#[derive(Debug, Default)]
pub(super) struct Latency {
    usual: Average,
    slowest: [Slowest; Slowest::KEPT],
    series: Option<Series>,
}

/// The drops since the last success.
#[derive(Clone, Copy, Debug)]
struct Series {
    drops: u64,
    first_drop: Moment,
    last_drop: Moment,
    /// Whether a call began after the first drop and was dropped too. Until then, they could all be
    /// one burst, such as an aborted fan-out.
    has_recurred: bool,
}

impl Latency {
    /// Any answer ends a series of drops, even one that was not timed.
    pub(super) fn record_answers(&mut self, latencies: Latencies) {
        self.series = None;
        self.usual.add(latencies.calls, latencies.total);
        for (kept, slowest) in self.slowest.iter_mut().zip(latencies.slowest) {
            *kept = slowest.max(*kept);
        }
    }

    /// When a call was last dropped, if none has been answered since.
    pub(super) fn last_unanswered(&self) -> Option<Moment> {
        self.series.map(|series| series.last_drop)
    }

    pub(super) fn close_batch(&mut self) {
        self.usual.close_batch();
    }

    pub(super) fn usual(&self) -> Option<Nanos> {
        self.usual.mean().map(|mean| mean as Nanos)
    }

    /// How long a call must have waited for its drop to count as a hang.
    pub(super) fn hung_after(&self) -> Option<Nanos> {
        let slowest = self.slowest.iter().map(|it| it.latency()).max();
        self.usual().and(slowest).map(|slowest| clearly_longer_than(slowest).max(SHORTEST_HANG))
    }

    /// `in_flight` is how many other calls are still waiting.
    pub(super) fn judge_drop(&mut self, since: Moment, now: Moment, in_flight: u64) -> Dropped {
        let waited = now.since(since);
        if self.hung_after().is_some_and(|limit| waited >= limit) {
            return Dropped::Hung;
        }
        // The rule above is blind where no success has been timed, and where one recent success was
        // slower than the callers' deadline. A series of drops covers both.
        if waited < clearly_longer_than(self.usual().unwrap_or(0)).max(SHORTEST_IN_SERIES) {
            return Dropped::Early;
        }
        let series = self.series.get_or_insert(Series {
            drops: 0,
            first_drop: now,
            last_drop: now,
            has_recurred: false,
        });
        (series.drops, series.last_drop) = (series.drops + 1, now);
        series.has_recurred |= since >= series.first_drop;
        // While most callers are still waiting, the dependency may only be slow.
        if series.has_recurred && series.drops >= SERIES.max(in_flight) {
            return Dropped::InSeries(series.drops);
        }
        Dropped::Early
    }
}

fn clearly_longer_than(latency: Nanos) -> Nanos {
    latency.saturating_add(latency / 2)
}
