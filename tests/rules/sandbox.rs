//! A sandbox keeps one test's breakers and clock from every other's.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Outcome, State, breaker};
use std::thread;

static SHARED: &Breaker = breaker!(threshold = 1, open_for = "30s");

#[test]
fn each_sandbox_has_fresh_copies_and_the_real_breaker_is_untouched() {
    let outer = Sandbox::new();
    fail(SHARED, 1);
    assert_eq!(thread::spawn(|| SHARED.state()).join().unwrap(), State::Closed);

    let inner = Sandbox::new();
    assert_eq!(SHARED.state(), State::Closed);
    inner.advance(60 * SECOND);
    drop(inner);
    assert_eq!(SHARED.state(), State::Open);

    drop(outer);
    assert_eq!(totals(&SHARED.snapshot()), [0; 5]);
}

#[test]
fn a_permit_stays_with_the_sandbox_that_gave_it() {
    let _sandbox = Sandbox::new();
    let permit = SHARED.acquire().unwrap();
    thread::spawn(|| permit.record(Outcome::Failure)).join().unwrap();
    assert_eq!(SHARED.state(), State::Open);
}

#[tokio::test(start_paused = true)]
async fn it_can_follow_tokios_paused_clock() {
    let sandbox = Sandbox::following_tokio();
    fail(SHARED, 1);
    tokio::time::sleep(20 * SECOND).await;
    sandbox.advance(4 * SECOND);
    assert_eq!(SHARED.snapshot().retry_after, Some(6 * SECOND));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn it_can_hold_a_whole_runtime() {
    let sandbox = Sandbox::for_this_runtime();
    tokio::spawn(async { fail(SHARED, 1) }).await.unwrap();
    assert_eq!(tokio::task::spawn_blocking(|| SHARED.state()).await.unwrap(), State::Open);
    assert_eq!(thread::spawn(|| SHARED.state()).join().unwrap(), State::Closed);
    drop(sandbox);
    assert_eq!(tokio::spawn(async { SHARED.state() }).await.unwrap(), State::Closed);
}
