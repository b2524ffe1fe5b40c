//! The automatic policy under random traffic.
//!
//! It has two references. The rules that the guide states are checked after every step, on plain
//! lists of calls. And a twin that is read after every step must decide exactly as one that is
//! seldom read, whose fast path therefore reports calls in large batches.

use super::call;
use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, KeyedBreaker, Outcome, Snapshot, State, keyed_breaker};
use fastrand::Rng;
use std::{sync::Arc, time::Duration};
use tokio::sync::oneshot;

/// What the guide's rules need to remember.
#[derive(Default)]
struct Reference {
    admitted: u64,
    /// It changes whenever the breaker opens or closes.
    period: u64,
    /// For each call that was judged since the breaker closed, whether it failed.
    judged: Vec<bool>,
}

impl Reference {
    /// The most by which failures outnumber successes among the last n calls, for any n.
    fn excess(&self) -> u64 {
        let totals = self.judged.iter().rev().scan(0, |total, &failed| {
            *total += if failed { 1 } else { -1 };
            Some(*total)
        });
        totals.max().unwrap_or(0_i64).try_into().unwrap_or(0)
    }

    /// Checks what a call that was admitted in `period` did by ending.
    fn check(&mut self, period: u64, before: &Snapshot, after: &Snapshot) {
        let (failed, is_new) = (after.failures > before.failures, self.admitted <= 20);
        let is_judged = failed || after.successes > before.successes;
        if period != self.period || !is_judged {
            assert_eq!(
                (after.state, after.excess_failures),
                (before.state, before.excess_failures)
            );
        } else if before.state == State::Closed {
            self.judged.push(failed);
            // A long streak among the usual successes is accepted as usual.
            if after.excess_failures == 0 && self.excess() >= 28 {
                self.judged.clear();
            }
            assert_eq!(after.excess_failures, self.excess());
            let has_opened = after.state == State::Open;
            if is_new {
                assert_eq!(has_opened, self.judged.ends_with(&[true; 3]));
            } else {
                assert!(!has_opened || (failed && self.excess() >= 3) || self.follows_a_series());
            }
        }
        if after.state != before.state {
            self.period += 1;
            self.judged.clear();
            let shortest = if is_new { SECOND } else { MILLI };
            assert!(after.retry_after.is_none_or(|wait| (shortest..=30 * SECOND).contains(&wait)));
        }
    }

    fn follows_a_series(&self) -> bool {
        self.judged.iter().all(|&failed| failed)
    }
}

fn run(seed: u64, make: impl Fn() -> Arc<Breaker>) {
    let mut rng = Rng::with_seed(seed);
    let sandbox = Sandbox::new();
    let (watched, unwatched) = (make(), make());
    let (mut reference, mut in_flight, mut errors) = (Reference::default(), Vec::new(), 0.0);
    let longest_step = rng.choice([1, 20, 3000]).unwrap();
    // Both machines start now, and not at their first call.
    assert_eq!(watched.snapshot(), unwatched.snapshot());
    for _ in 0..3000 {
        match rng.u32(0..300) {
            0..110 => {
                let twins = [&watched, &unwatched].map(|breaker| {
                    let (answer, outcome) = oneshot::channel();
                    let mut future = Box::pin(call(breaker, outcome));
                    poll_once(&mut future).is_pending().then_some((future, answer))
                });
                assert_eq!(twins[0].is_some(), twins[1].is_some(), "seed {seed}");
                if let [Some(first), Some(second)] = twins {
                    reference.admitted += 1;
                    in_flight.push((reference.period, [first, second]));
                }
            }
            110..230 if !in_flight.is_empty() => {
                let (period, twins) = in_flight.swap_remove(rng.usize(..in_flight.len()));
                let outcome = if rng.f64() < errors { Outcome::Failure } else { Outcome::Success };
                let (before, is_dropped) = (watched.snapshot(), rng.u8(0..20) == 0);
                for (future, answer) in twins.into_iter().filter(|_| !is_dropped) {
                    answer.send(outcome).unwrap();
                    pollster::block_on(future);
                }
                reference.check(period, &before, &watched.snapshot());
            }
            230..296 => sandbox.advance(Duration::from_millis(rng.u64(0..=longest_step))),
            296..299 => errors = rng.choice([0.0, 0.05, 0.3, 0.8, 1.0]).unwrap(),
            _ => {
                assert_eq!(watched.snapshot(), unwatched.snapshot(), "seed {seed}");
                assert_eq!(watched.snapshot().in_flight, in_flight.len() as u64);
            }
        }
    }
}

#[test]
fn with_per_thread_counters_it_keeps_the_stated_rules() {
    (0..200).for_each(|seed| run(seed, || Breaker::new("model", Config::default())));
}

#[test]
fn with_shared_counters_it_keeps_the_stated_rules() {
    static KEYED: &KeyedBreaker = keyed_breaker!();
    (200..300).for_each(|seed| run(seed, || KEYED.get(&fastrand::u128(..))));
}
