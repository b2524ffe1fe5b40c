//! The automatic `threshold`: open when most calls fail, and the usual successes have gone.
//!
//! It watches two numbers. The *excess* is failures less successes, which is what being open would have
//! saved. The *missing* successes tell an outage from failures that come on top of the usual traffic, as
//! those of a retry loop do. Opening on those would lose every success, and save nobody.

use super::Context;
use crate::config::{BASIS_POINTS, Nanos, SECOND};
use crate::machine::{Moment, Reason, average::Average};

/// The lowest bar.
const LOWEST: f64 = 3.0;
/// A streak of independent failures reaches the bar by chance about once in e to this power.
const SURPRISE: f64 = 11.0;
/// A higher usual error rate raises the bar no further, so that there always is one.
const WORST_USUAL_RATE: f64 = 0.45;
/// Successes have gone if none comes in this many times the usual time between them, or in this time.
const LONGEST_SILENCE: (f64, Nanos) = (20.0, 10 * SECOND);
/// A streak that reaches this excess while the successes go on is taken as usual.
const LONGEST_STREAK: u64 = 28;
/// The bar stays this many times above a clump of failures, and that halves in this time.
const ABOVE_A_CLUMP: (f64, Nanos) = (2.5, 60 * SECOND);
/// No network answers this fast. Failures that follow each other so closely come from a test.
const INSTANT: Nanos = 10_000;

#[derive(Debug)]
pub(super) struct Automatic {
    streak: Streak,
    /// Failures for each call, outside outages.
    error_rate: Average,
    /// The highest recent excess that turned out to be no outage, and when that was.
    clump: (f64, Moment),
}

/// The calls since the excess was last zero. It is not yet known whether they are usual.
#[derive(Clone, Copy, Debug, Default)]
struct Streak {
    failures: u64,
    successes: u64,
    highest_excess: u64,
    /// It grows by one for each usual time between successes, and falls by two for each success. So it
    /// climbs only while fewer than half of them come.
    missing: f64,
    /// Successes have no time of their own, and are dated at the next failure.
    undated_successes: u64,
    last_failure: Moment,
    /// When the last success was dated, or else when the streak began.
    silent_since: Moment,
    /// Failures in a row that took no time, and came with none between them.
    instant_failures: u64,
}

impl Streak {
    fn excess(&self) -> u64 {
        self.failures - self.successes
    }
}

impl Automatic {
    pub(super) fn new(now: Moment) -> Self {
        Self {
            streak: Streak::default(),
            // A few good calls prove little, so it starts out expecting a poor dependency.
            error_rate: Average::assuming(0.3, 5.0),
            clump: (0.0, now),
        }
    }

    pub(super) fn excess(&self) -> u64 {
        self.streak.excess()
    }

    pub(super) fn record_successes(&mut self, count: u64) {
        let in_streak = count.min(self.excess());
        self.streak.successes += in_streak;
        self.streak.undated_successes += in_streak;
        if in_streak > 0 && self.excess() == 0 {
            self.accept_clump();
        }
        self.error_rate.add(count - in_streak, 0);
    }

    pub(super) fn close_batch(&mut self) {
        self.error_rate.close_batch();
    }

    /// `asks_to_stop` says that it came with a `RetryAfter`.
    pub(super) fn record_failure(&mut self, asks_to_stop: bool, context: Context) {
        let (now, streak) = (context.now, &mut self.streak);
        if streak.failures == 0 {
            (streak.last_failure, streak.silent_since) = (now, now);
        }
        let is_instant = now.since(streak.last_failure).max(context.took) < INSTANT;
        let successes = self.date_successes(asks_to_stop, context);
        let streak = &mut self.streak;
        streak.instant_failures = if is_instant { streak.instant_failures + 1 } else { 0 };
        streak.failures += 1;
        streak.highest_excess = streak.highest_excess.max(streak.excess());
        self.error_rate.close_batch();
        if successes > 0
            && self.excess() >= LONGEST_STREAK
            && self.streak.missing <= self.excess() as f64 / 4.0
        {
            self.accept_streak();
        }
    }

    /// Sets the successes since the last failure against those that were due, and gives their number.
    pub(super) fn date_successes(&mut self, asks_to_stop: bool, context: Context) -> u64 {
        let (now, streak) = (context.now, &mut self.streak);
        let gap = now.since(std::mem::replace(&mut streak.last_failure, now));
        let successes = std::mem::take(&mut streak.undated_successes);
        if successes > 0 {
            (streak.silent_since, streak.instant_failures) = (now, 0);
        }
        let due = context.spacing.map_or(1.0, |spacing| gap as f64 / spacing.max(1.0));
        let due = if asks_to_stop { due.max(1.0) } else { due };
        streak.missing = (streak.missing + due - 2.0 * successes as f64).max(0.0);
        successes
    }

    /// The streak was no outage, so it becomes part of what is usual.
    fn accept_streak(&mut self) {
        let Streak { failures, successes, .. } = std::mem::take(&mut self.streak);
        self.error_rate.add(failures + successes, failures);
    }

    /// The same for one that has ended by itself, and so may come again.
    pub(super) fn accept_clump(&mut self) {
        let (excess, at) = (self.streak.highest_excess as f64, self.streak.last_failure);
        // A single failure is by far the commonest streak, and is too low to matter.
        if excess > 1.0 && excess >= self.faded_clump(at) {
            self.clump = (excess, at);
        }
        self.accept_streak();
    }

    fn faded_clump(&self, now: Moment) -> f64 {
        self.clump.0 * (-(now.since(self.clump.1) as f64) / ABOVE_A_CLUMP.1 as f64).exp2()
    }

    pub(super) fn forget_streak(&mut self) {
        self.streak = Streak::default();
    }

    pub(super) fn usual_error_rate(&self) -> f64 {
        self.error_rate.mean().unwrap_or(0.0)
    }

    pub(super) fn bar(&self, context: Context) -> u64 {
        let usual = self.usual_error_rate().min(WORST_USUAL_RATE);
        let odds = usual / (1.0 - usual);
        // The excess is a random walk, which climbs to n with a chance of `odds` to the power n.
        let chance = (SURPRISE / -odds.ln()).max(LOWEST);
        // Opening by mistake refuses at least the calls of the first wait, a tenth of a second. The more
        // calls are at stake, the more evidence it is worth waiting for. The rate is capped because one
        // burst of calls makes it look boundless.
        let rate = context.spacing.map_or(0.0, |it| SECOND as f64 / it).min(1000.0);
        let stake = (rate / 10.0).sqrt();
        // Failures that come in clumps are not independent, but they have been seen before.
        let clumps = ABOVE_A_CLUMP.0 * self.faded_clump(context.now);
        (chance + stake).max(clumps).max(context.pending).round() as u64
    }

    /// They have if they account for half of the excess, or if there are none at all. The second shows
    /// an outage even in a flood of failures.
    fn have_successes_gone(&self, context: Context) -> bool {
        let Streak { missing, instant_failures, silent_since, .. } = self.streak;
        let long_silence = context.spacing.map_or(0.0, |it| it * LONGEST_SILENCE.0) as Nanos;
        missing.max(instant_failures as f64) >= self.excess() as f64 / 2.0
            || context.now.since(silent_since) >= long_silence.min(LONGEST_SILENCE.1)
    }

    pub(super) fn breach(&self, context: Context) -> Option<Reason> {
        let Streak { failures, successes, .. } = self.streak;
        let may_open = self.excess() as f64 >= LOWEST && self.have_successes_gone(context);
        let bar = may_open.then(|| self.bar(context))?;
        (self.excess() >= bar).then(|| Reason::MostCallsFailed {
            failures,
            calls: failures + successes,
            usual_per_10_000: (self.usual_error_rate() * BASIS_POINTS as f64).round() as u64,
            bar,
        })
    }
}
