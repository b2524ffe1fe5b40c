//! The automatic `hung_after`: which dropped calls are failures.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, State};
use std::time::Duration;
use std::{future::pending, sync::Arc};
use tokio::time::{sleep, timeout};

/// Starts this many calls at once, and drops them all after `wait`.
fn drop_after(sandbox: &Sandbox, breaker: &Breaker, calls: usize, wait: Duration) {
    let calls: Vec<_> =
        (0..calls).map(|_| in_flight(breaker.call_async(pending::<Reply>()))).collect();
    sandbox.advance(wait);
    drop(calls);
}

#[test]
fn a_drop_fails_from_half_again_the_slowest_recent_success_and_100_ms() {
    for (slowest, limit) in [(10 * MILLI, 100 * MILLI), (2 * SECOND, 3 * SECOND)] {
        let (sandbox, breaker) = sandboxed(Config::builder());
        for took in [slowest / 4, slowest, slowest / 2] {
            let permit = breaker.acquire().unwrap();
            sandbox.advance(took);
            permit.record(breaker_runtime::Outcome::Success);
        }
        drop_after(&sandbox, &breaker, 1, limit - NANO);
        drop_after(&sandbox, &breaker, 1, limit);
        assert_eq!(totals(&breaker.snapshot()), [3, 1, 0, 1, 0]);
    }
}

#[test]
fn with_no_success_yet_one_burst_of_drops_does_not_open_it() {
    let (sandbox, breaker) = sandboxed(Config::builder());
    drop_after(&sandbox, &breaker, 5000, 60 * SECOND);
    assert_eq!((breaker.state(), breaker.snapshot().cancelled), (State::Closed, 5000));
}

#[test]
fn with_no_success_yet_a_series_of_drops_opens_it_within_fifty_calls() {
    for (at_once, wait) in [(1, 50 * MILLI), (1, 800 * MILLI), (5, SECOND), (20, 30 * SECOND)] {
        let (sandbox, breaker) = sandboxed(Config::builder());
        let mut calls = 0;
        while breaker.state() == State::Closed && calls <= 50 {
            drop_after(&sandbox, &breaker, at_once, wait);
            calls += at_once;
        }
        assert!((20..=50).contains(&calls), "{calls} calls");
    }
}

/// Starts a call every 20 ms for a minute. `plan` gives its latency and its caller's patience.
async fn a_minute_of(breaker: &Arc<Breaker>, mut plan: impl FnMut() -> (Duration, Duration)) {
    for _ in 0..3000 {
        let (breaker, (latency, patience)) = (Arc::clone(breaker), plan());
        let body = async move {
            sleep(latency).await;
            Reply::Ok(1)
        };
        tokio::spawn(async move { timeout(patience, breaker.call_async(body)).await });
        sleep(20 * MILLI).await;
    }
}

#[tokio::test(start_paused = true)]
async fn users_who_leave_a_slow_endpoint_never_open_it() {
    let _sandbox = Sandbox::following_tokio();
    let (breaker, mut rng) = (Breaker::new("slow", Config::default()), fastrand::Rng::with_seed(1));
    let plan = || {
        let patience = if rng.u8(0..5) == 0 { rng.u32(1000..3000) } else { 60_000 };
        (rng.u32(3000..10_000) * MILLI, patience * MILLI)
    };
    a_minute_of(&breaker, plan).await;
    let end = breaker.snapshot();
    assert!(end.cancelled > 500 && (end.failures, end.rejected) == (0, 0), "{end:?}");
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_hangs_under_the_callers_deadlines_opens_it() {
    // The slowest success is well under the deadline, or too near it to tell any one drop by.
    for slowest in [30 * MILLI, 700 * MILLI] {
        let _sandbox = Sandbox::following_tokio();
        let breaker = Breaker::new("hanging", Config::default());
        let mut latencies = [slowest].into_iter().chain([20 * MILLI; 99]).cycle();
        a_minute_of(&breaker, || (latencies.next().unwrap(), 800 * MILLI)).await;
        a_minute_of(&breaker, || (3600 * SECOND, 800 * MILLI)).await;
        assert!(breaker.snapshot().rejected > 2800, "{:?}", breaker.snapshot());
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_success_is_forgotten_after_a_minute_or_so() {
    let sandbox = Sandbox::following_tokio();
    let breaker = Breaker::new("warming up", Config::default());
    let mut first = Some(5 * SECOND);
    for expected_failures in [0, 1] {
        a_minute_of(&breaker, || (first.take().unwrap_or(MILLI), 60 * SECOND)).await;
        drop_after(&sandbox, &breaker, 1, SECOND);
        assert_eq!(breaker.snapshot().failures, expected_failures);
    }
}
