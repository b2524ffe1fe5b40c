//! A ramp-up and an open shadow breaker under many calls.

use crate::common::*;
use breaker_runtime::{Breaker, ConfigBuilder, KeyedBreaker, Outcome, State, testing::Sandbox};
use std::{future::pending, sync::Arc};

/// Runs `test` on a breaker with counters for each thread, and on a key's, which has shared ones.
fn on_both_kinds(config: ConfigBuilder, test: impl Fn(&Sandbox, &Arc<Breaker>)) {
    let (sandbox, breaker) = sandboxed(config.clone());
    test(&sandbox, &breaker);
    test(&sandbox, &KeyedBreaker::new("keyed", config.build().unwrap()).get("key"));
}

fn admitted(breaker: &Breaker, calls: usize) -> usize {
    (0..calls).filter(|_| attempt(breaker, Outcome::Success)).count()
}

fn begin_a_busy_ramp(breaker: &Breaker) {
    fail(breaker, 3);
    breaker.probe_now();
    succeed(breaker, 1);
    assert_eq!(admitted(breaker, 1000), 100);
}

#[test]
fn a_busy_ramp_admits_its_share_until_its_end() {
    on_both_kinds(fixed().ramp_up("90s"), |sandbox, breaker| {
        begin_a_busy_ramp(breaker);
        for share in [1, 4, 7] {
            assert_eq!(admitted(breaker, 10_000), share * 1000);
            sandbox.advance(30 * SECOND);
        }
        assert_eq!((admitted(breaker, 100), breaker.state()), (100, State::Closed));
        assert_eq!(totals(&breaker.snapshot()), [12_201, 3, 0, 0, 18_900]);
    });
}

#[test]
fn a_busy_ramp_never_refuses_its_own_inner_calls_and_opens_on_failures_in_a_row() {
    on_both_kinds(fixed().ramp_up("1h"), |_, breaker| {
        begin_a_busy_ramp(breaker);
        let nested = || breaker.call(|| Reply::Ok(admitted(breaker, 5)));
        assert_eq!((0..100).flat_map(|_| nested()).collect::<Vec<_>>(), [5; 10]);
        let next = |outcome| while !attempt(breaker, outcome) {};
        let (bad, good) = (Outcome::Failure, Outcome::Success);
        [bad, bad, good, bad, bad].into_iter().for_each(next);
        assert_eq!(breaker.state(), State::RampingUp);
        next(Outcome::Failure);
        assert_eq!(breaker.state(), State::Open);
    });
}

#[test]
fn a_busy_ramp_keeps_to_the_limit() {
    on_both_kinds(fixed().ramp_up("1h").max_in_flight(2), |_, breaker| {
        begin_a_busy_ramp(breaker);
        let (held, refused): (Vec<_>, Vec<_>) =
            (0..100).map(|_| breaker.acquire()).partition(Result::is_ok);
        assert_eq!(held.len(), 2);
        assert!(refused.into_iter().all(|it| it.unwrap_err().state() == State::RampingUp));
    });
}

#[test]
fn an_open_shadow_breaker_counts_every_ending_and_probes_on_time() {
    for config in [fixed(), fixed().slow_call("10s")] {
        on_both_kinds(config.shadow(true), |sandbox, breaker| {
            fail(breaker, 3 + 4);
            succeed(breaker, 5);
            record(breaker, Outcome::Ignored, 6);
            let waiting = in_flight(breaker.call_async(pending::<Reply>()));
            assert_eq!(breaker.snapshot().in_flight, 1);
            drop(waiting);
            let it = breaker.snapshot();
            assert_eq!(
                (totals(&it), it.errors, it.would_reject, it.in_flight),
                ([5, 7, 6, 1, 0], 7, 16, 0)
            );

            sandbox.advance(30 * SECOND - NANO);
            succeed(breaker, 1);
            sandbox.advance(NANO);
            let probe = breaker.acquire().unwrap();
            succeed(breaker, 2);
            assert_eq!((breaker.state(), breaker.snapshot().would_reject), (State::HalfOpen, 19));
            probe.record(Outcome::Success);
            assert_eq!(breaker.state(), State::Closed);
        });
    }
}

#[test]
fn a_slow_call_through_an_open_shadow_breaker_is_still_too_slow() {
    on_both_kinds(fixed().slow_call("1s").shadow(true), |sandbox, breaker| {
        fail(breaker, 3);
        for (time, too_slow) in [(SECOND, 0), (SECOND + NANO, 1)] {
            let permit = breaker.acquire().unwrap();
            sandbox.advance(time);
            permit.record(Outcome::Success);
            assert_eq!(breaker.snapshot().too_slow, too_slow);
        }
    });
}

#[test]
fn a_shadow_breaker_refuses_under_a_timed_force() {
    on_both_kinds(fixed().shadow(true), |_, breaker| {
        breaker.force_open_for(SECOND);
        assert_eq!(admitted(breaker, 5), 0);
    });
}

#[test]
fn the_inner_calls_of_one_that_a_ramp_would_have_refused_decide_nothing() {
    on_both_kinds(fixed().ramp_up("1h").shadow(true), |_, breaker| {
        fail(breaker, 3);
        breaker.probe_now();
        succeed(breaker, 1500);
        // The ramp admits every tenth call, so two of these count.
        (0..20).for_each(|_| _ = breaker.call(|| Reply::Ok(attempt(breaker, Outcome::Failure))));
        let it = breaker.snapshot();
        assert_eq!((it.state, it.failures, it.consecutive_failures), (State::RampingUp, 3 + 20, 2));
    });
}
