//! The automatic `threshold`: open when failures outnumber successes by more than is usual.
//!
//! It watches one number, the *excess*: failures less successes, never below zero. That is what
//! being open would have saved, and it climbs only while most calls fail. The breaker opens when the
//! excess reaches the *bar*, which follows from what it has learned of this dependency.

use crate::config::{BASIS_POINTS, Nanos, SECOND};
use crate::machine::{Moment, Reason, average::Average};

/// The lowest bar.
const LOWEST: f64 = 3.0;
/// A streak of independent failures reaches the bar by chance about once in e to this power.
const SURPRISE: f64 = 11.0;
/// An error rate above this is never taken as usual, so that there always is a bar.
const WORST_USUAL_RATE: f64 = 0.45;
/// A peak halves once both this time and this many calls have passed.
const PEAK_HALF_LIFE: (Nanos, u64) = (60 * SECOND, 1000);

#[derive(Debug)]
pub(super) struct Automatic {
    streak: Streak,
    /// Failures for each call, outside outages.
    error_rate: Average,
    /// Nanoseconds from one call to the next. They have been added up to `spaced_until`.
    spacing: Average,
    spaced_until: Moment,
    /// The highest recent excess that turned out to be no outage.
    peak: Peak,
}

/// The calls since the excess was last zero. It is not yet known whether they are usual.
#[derive(Clone, Copy, Debug, Default)]
struct Streak {
    failures: u64,
    successes: u64,
    highest_excess: u64,
}

#[derive(Clone, Copy, Debug)]
struct Peak {
    excess: f64,
    at: Moment,
    successes_since: u64,
}

impl Peak {
    fn faded(self, now: Moment) -> f64 {
        let by_time = now.since(self.at) as f64 / PEAK_HALF_LIFE.0 as f64;
        let by_calls = self.successes_since as f64 / PEAK_HALF_LIFE.1 as f64;
        self.excess * (-by_time.min(by_calls)).exp2()
    }
}

impl Automatic {
    pub(super) fn new(now: Moment) -> Self {
        Self {
            streak: Streak::default(),
            // A few good calls prove little, so it starts out expecting a poor dependency.
            error_rate: Average::assuming(0.3, 5.0),
            spacing: Average::default(),
            spaced_until: now,
            peak: Peak { excess: 0.0, at: now, successes_since: 0 },
        }
    }

    pub(super) fn excess(&self) -> u64 {
        self.streak.failures - self.streak.successes
    }

    pub(super) fn record_successes(&mut self, count: u64) {
        let in_streak = count.min(self.excess());
        self.streak.successes += in_streak;
        self.peak.successes_since += in_streak;
        if in_streak > 0 && self.excess() == 0 {
            self.accept_streak();
        }
        self.error_rate.add(count - in_streak, 0);
        self.peak.successes_since += count - in_streak;
        self.spacing.add(count, 0);
    }

    pub(super) fn record_failure(&mut self, now: Moment) {
        self.spacing.add(1, now.since(self.spaced_until));
        self.spaced_until = now;
        self.spacing.close_batch();
        self.error_rate.close_batch();
        self.streak.failures += 1;
        self.streak.highest_excess = self.streak.highest_excess.max(self.excess());
    }

    /// The streak was no outage, so it becomes part of what is usual.
    pub(super) fn accept_streak(&mut self) {
        let Streak { failures, successes, highest_excess } = std::mem::take(&mut self.streak);
        self.error_rate.add(failures + successes, failures);
        let (excess, at) = (highest_excess as f64, self.spaced_until);
        // A single failure is by far the commonest streak, and is too low to matter.
        if highest_excess > 1 && excess >= self.peak.faded(at) {
            self.peak = Peak { excess, at, successes_since: 0 };
        }
    }

    /// Forgets the streak, and the time for which no calls were judged.
    pub(super) fn restart(&mut self, now: Moment) {
        self.streak = Streak::default();
        self.spaced_until = now;
    }

    pub(super) fn usual_error_rate(&self) -> f64 {
        self.error_rate.mean().unwrap_or(0.0)
    }

    fn calls_per_second(&self, now: Moment) -> f64 {
        let mut spacing = self.spacing;
        spacing.add(0, now.since(self.spaced_until));
        spacing.mean().map_or(0.0, |spacing| SECOND as f64 / spacing)
    }

    /// `pending` is how many calls in flight may yet succeed.
    pub(super) fn bar(&self, pending: u64, now: Moment) -> u64 {
        let usual = self.usual_error_rate().min(WORST_USUAL_RATE);
        let odds = usual / (1.0 - usual);
        // The excess is a random walk, which climbs to n with a chance of `odds` to the power n.
        let chance = (SURPRISE / -odds.ln()).max(LOWEST);
        // Failures often come back first, so each call in flight excuses its share of them.
        let head_start = odds * pending as f64;
        // Opening by mistake refuses at least the calls of the shortest wait, a tenth of a second.
        // The more calls are at stake, the more evidence it is worth waiting for. The rate is capped
        // because one burst of calls makes it look boundless.
        let stake = (pending as f64 + self.calls_per_second(now).min(1000.0) / 10.0).sqrt();
        // Failures that come in clumps are not independent, but they have been seen before.
        let clumps = 2.5 * self.peak.faded(now);
        (chance + head_start + stake).max(clumps).round() as u64
    }

    pub(super) fn breach(&self, pending: u64, now: Moment) -> Option<Reason> {
        let Streak { failures, successes, .. } = self.streak;
        let bar = (self.excess() as f64 >= LOWEST).then(|| self.bar(pending, now))?;
        (self.excess() >= bar).then(|| Reason::MostCallsFailed {
            failures,
            calls: failures + successes,
            usual_per_10_000: (self.usual_error_rate() * BASIS_POINTS as f64).round() as u64,
            bar,
        })
    }
}
