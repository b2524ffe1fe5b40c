//! The automatic `threshold`.

use crate::common::{script::play, *};
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, KeyedBreaker, Outcome, State, keyed_breaker};
use fastrand::Rng;
use std::sync::mpsc;

/// Makes calls 5 ms apart, of which this share fails, and gives how many were refused.
fn traffic(sandbox: &Sandbox, breaker: &Breaker, calls: usize, errors: f64) -> usize {
    let mut rng = Rng::with_seed(7);
    let is_refused = |_: &usize| {
        sandbox.advance(5 * MILLI);
        !attempt(breaker, if rng.f64() < errors { Outcome::Failure } else { Outcome::Success })
    };
    (0..calls).filter(is_refused).count()
}

fn failures_to_open(breaker: &Breaker) -> usize {
    (0..1000).take_while(|_| attempt(breaker, Outcome::Failure)).count()
}

#[test]
fn a_new_breaker_opens_on_three_in_a_row_waits_a_second_and_closes_on_one_probe() {
    let story = "3x fail; is open; wait 999999999ns; refused; wait 1ns; ok; is closed;
        3x fail; wait 1s; ok; is closed; 3x fail; is open";
    play(Config::builder(), story);
    let end = play(Config::builder(), "fail; fail; ok; fail; is closed");
    assert_eq!((end.consecutive_failures, end.opening_bar, end.usual_error_rate), (1, None, None));
}

#[test]
fn no_other_mix_of_twenty_calls_opens_a_new_breaker() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let (_sandbox, breaker) = sandboxed(Config::builder());
        let mut in_a_row = 0;
        for _ in 0..20 {
            in_a_row = if rng.f64() < 0.4 { in_a_row + 1 } else { 0 };
            record(&breaker, if in_a_row > 0 { Outcome::Failure } else { Outcome::Success }, 1);
            assert_eq!(breaker.state() == State::Open, in_a_row == 3);
            if in_a_row == 3 {
                break;
            }
        }
    }
}

#[test]
fn it_is_new_for_exactly_twenty_calls() {
    play(Config::builder(), "17x ok; 3x fail; is open");
    play(Config::builder(), "18x ok; 3x fail; is closed");
}

#[test]
fn a_steady_minority_of_errors_costs_under_one_call_in_a_thousand() {
    for errors in [0.05, 0.15, 0.25, 1.0 / 3.0, 0.4] {
        let (sandbox, breaker) = seasoned(Config::builder());
        let refused = traffic(&sandbox, &breaker, 100_000, errors);
        assert!(refused < 100, "{refused} refused at {errors}");
    }
}

#[test]
fn the_bar_follows_what_is_usual() {
    let bars = [0.0, 0.05, 0.3].map(|errors| {
        let (sandbox, breaker) = seasoned(Config::builder());
        traffic(&sandbox, &breaker, 5000, errors);
        let learned = breaker.snapshot().usual_error_rate.unwrap();
        assert!((learned - errors).abs() < 0.05, "{learned} for {errors}");
        failures_to_open(&breaker)
    });
    assert!(bars[0] <= 8 && bars.is_sorted_by(|a, b| a < b) && bars[2] <= 30, "{bars:?}");
}

#[test]
fn most_calls_failing_opens_it_and_keeps_it_open() {
    for (errors, least) in [(0.8, 18_000), (0.9, 19_000)] {
        let (sandbox, breaker) = seasoned(Config::builder());
        traffic(&sandbox, &breaker, 1000, 0.0);
        let refused = traffic(&sandbox, &breaker, 20_000, errors);
        assert!(refused > least, "{refused} refused at {errors}");
    }
}

#[test]
fn the_snapshot_and_the_reason_give_the_figures() {
    let (sandbox, breaker) = seasoned(Config::builder());
    let (sender, reasons) = mpsc::channel();
    breaker.subscribe(move |event| sender.send(event.reason.to_string()).unwrap()).detach();
    for call in 0..1000 {
        sandbox.advance(10 * MILLI);
        record(&breaker, if call % 50 == 0 { Outcome::Failure } else { Outcome::Success }, 1);
    }
    let learned = breaker.snapshot();
    assert_eq!((learned.usual_latency, learned.opening_bar), (Some(10 * MILLI), Some(6)));
    for outcome in [Outcome::Failure, Outcome::Failure, Outcome::Success] {
        record(&breaker, outcome, 1);
    }
    assert_eq!(breaker.snapshot().excess_failures, 1);
    assert_eq!(failures_to_open(&breaker), 5);
    let expected = "7 of the last 8 calls failed, where 1.95% usually do";
    assert_eq!(reasons.try_recv().unwrap(), expected);
}

#[test]
fn quick_failures_are_not_judged_before_the_slower_successes_of_their_batch() {
    let (sandbox, breaker) = sandboxed(Config::builder());
    let mut batch: Vec<_> = (0..200).map(|_| breaker.acquire().unwrap()).collect();
    batch.drain(..40).for_each(|permit| permit.record(Outcome::Failure));
    sandbox.advance(SECOND);
    batch.into_iter().for_each(|permit| permit.record(Outcome::Success));
    assert_eq!(breaker.snapshot().opened, 0);
}

#[test]
fn a_false_alarm_raises_the_bar_for_a_while() {
    let (sandbox, breaker) = seasoned(Config::builder());
    let at_first = failures_to_open(&breaker);
    sandbox.advance(100 * MILLI);
    succeed(&breaker, 1);
    traffic(&sandbox, &breaker, 300, 0.0);
    assert!(breaker.snapshot().opening_bar.unwrap() >= 2 * at_first as u64);
    traffic(&sandbox, &breaker, 60_000, 0.0);
    assert!(failures_to_open(&breaker) <= at_first + 2);
}

#[test]
fn an_outage_is_not_learned_as_usual() {
    let (sandbox, breaker) = seasoned(Config::builder());
    traffic(&sandbox, &breaker, 10_000, 1.0);
    traffic(&sandbox, &breaker, 1000, 0.0);
    assert!(breaker.snapshot().usual_error_rate < Some(1e-6));
}

#[test]
fn each_key_learns_for_itself() {
    static SHARDS: &KeyedBreaker = keyed_breaker!();
    let sandbox = Sandbox::new();
    let bars = [("clean", 0.0), ("noisy", 0.3)].map(|(key, errors)| {
        succeed(&SHARDS.get(key), 21);
        traffic(&sandbox, &SHARDS.get(key), 5000, errors);
        SHARDS.get(key).snapshot().opening_bar.unwrap()
    });
    assert!(2 * bars[0] < bars[1], "{bars:?}");
}

#[test]
fn it_works_in_shadow_with_slow_calls_and_with_a_ramp() {
    let slow = "200x ok taking 10ms; 10x ok taking 2s";
    let end = play(Config::builder().slow_call("1s").shadow(true), slow);
    assert_eq!((end.opened > 0, end.rejected), (true, 0));
    play(
        Config::builder().ramp_up("1s"),
        "3x fail; wait 1s; ok; is ramping up; wait 1s; is closed",
    );
}

#[test]
fn a_sandbox_repeats_itself_even_with_jitter() {
    let run = || {
        let (sandbox, breaker) = seasoned(Config::builder().jitter("50%"));
        traffic(&sandbox, &breaker, 5000, 0.8);
        breaker.snapshot()
    };
    assert_eq!(run(), run());
}
