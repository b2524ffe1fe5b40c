//! Plays an episode against a guard, on a virtual clock. Every guard meets the very same calls.

use crate::dice;
use crate::episode::{Episode, Family};
use std::{cmp::Reverse, collections::BinaryHeap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Success,
    Failure,
    Dropped,
}

pub trait Guard {
    fn admit(&mut self, call: u64, now: f64) -> bool;
    fn finish(&mut self, call: u64, now: f64, end: End);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub served: f64,
    pub failed: f64,
}

impl Tally {
    /// Good calls lost plus `weight` times the bad calls sent, beyond those of `ideal`.
    pub fn mistakes(self, ideal: Self, weight: f64) -> f64 {
        (ideal.served - self.served + weight * (self.failed - ideal.failed)).max(0.0)
    }
}

/// With no guard, plays the ideal: it knows the provider's error rate and backlog, sends a call
/// when that is more likely to succeed than not, and knows nothing of the single call's luck.
pub fn play(episode: &Episode, mut guard: Option<&mut dyn Guard>) -> Tally {
    let mut rng = fastrand::Rng::with_seed(episode.seed);
    let mut pending = BinaryHeap::<Reverse<(u64, u64, End)>>::new();
    let (mut now, mut busy_until, mut tally) = (0.0, 0.0_f64, Tally::default());
    for call in 0.. {
        if call % episode.batch == 0 {
            now += dice::gap(&mut rng, episode.rate_at(now) / episode.batch as f64);
        }
        if now > episode.end {
            break;
        }
        while let Some(&Reverse((at, call, end))) =
            pending.peek().filter(|it| it.0.0 as f64 <= now * 1e9)
        {
            pending.pop();
            guard.iter_mut().for_each(|guard| guard.finish(call, at as f64 / 1e9, end));
        }
        let spread = (rng.f64() + rng.f64() + rng.f64() - 1.5) * episode.spread;
        let (work, luck, mood, patience) =
            (episode.latency_at(now) * spread.exp(), rng.f64(), rng.f64(), rng.f64());
        let backlog = (busy_until - now).max(0.0);
        let is_throttled = episode.family == Family::Throttled && backlog > 0.5;
        let is_late = backlog + work > episode.timeout;
        let is_sent = match &mut guard {
            Some(guard) => guard.admit(call, now),
            None => episode.errors(now) < 0.5 && !is_throttled && backlog < episode.timeout / 2.0,
        };
        if !is_sent {
            continue;
        }
        let (takes, end) = if episode.hangs(now) {
            (
                episode.timeout,
                if episode.family == Family::Hang { End::Failure } else { End::Dropped },
            )
        } else if luck < episode.errors(now) || is_throttled {
            (work * episode.failure_speed, End::Failure)
        } else {
            busy_until = now + backlog + 1.0 / episode.throughput(now);
            match () {
                () if is_late => (episode.timeout, End::Failure),
                () if mood < episode.leaving => (work * patience, End::Dropped),
                () => (backlog + work, End::Success),
            }
        };
        tally.served += f64::from(end == End::Success);
        tally.failed += f64::from(end == End::Failure || episode.hangs(now));
        pending.push(Reverse((((now + takes) * 1e9) as u64, call, end)));
    }
    tally
}
