//! The real clock, which is the subject here.

use crate::common::*;
use breaker_runtime::{Breaker, Config, State};
use std::{future::pending, thread::sleep};

#[test]
fn the_wait_is_never_cut_short() {
    let wait = 120 * MILLI;
    let config = Config::builder().threshold(1).open_for(wait).build().unwrap();
    let breaker = Breaker::new("real clock", config);
    let before = std::time::Instant::now();
    fail(&breaker, 1);
    let after = std::time::Instant::now();
    loop {
        let is_due = after.elapsed() >= wait;
        let Err(refusal) = breaker.acquire() else { break };
        assert!(!is_due, "refused after the wait was over");
        let left = refusal.retry_after().unwrap();
        assert!(left <= wait && before.elapsed() + left >= wait, "{left:?} left");
        sleep(MILLI);
    }
    assert!(before.elapsed() >= wait);
}

#[test]
fn a_slow_call_and_a_hung_one_fail() {
    let config = Config::builder().threshold(2).slow_call("10ms").hung_after("10ms");
    let breaker = Breaker::new("slow", config.build().unwrap());
    let slow = || {
        sleep(20 * MILLI);
        Reply::Ok(1)
    };
    assert_eq!(breaker.call(slow), Ok(1));
    let hung = in_flight(breaker.call_async(pending::<Reply>()));
    sleep(20 * MILLI);
    drop(hung);
    assert_eq!((breaker.state(), totals(&breaker.snapshot())), (State::Open, [0, 2, 0, 0, 0]));
}

#[test]
fn calls_age_out_of_a_time_window() {
    let config = Config::builder().failure_rate("50%").window("50ms");
    let breaker = Breaker::new("window", config.build().unwrap());
    succeed(&breaker, 1000);
    sleep(60 * MILLI);
    let snapshot = breaker.snapshot();
    assert_eq!((snapshot.successes, snapshot.calls_in_window), (1000, 0));
}
