//! An application's error type, and short ways to drive a breaker. None of it needs a sandbox.

#![allow(dead_code, reason = "each test binary uses its own part")]

use breaker_runtime::{Breaker, Outcome, Rejected, Snapshot, State, TimedOut};
use std::task::{Context, Poll, Waker};
use std::{pin::Pin, time::Duration};

pub const NANO: Duration = Duration::from_nanos(1);
pub const MILLI: Duration = Duration::from_millis(1);
pub const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Down,
    Declined,
    Refused(State),
    TimedOut,
}

pub type Reply<T = u32> = Result<T, Fault>;

impl Fault {
    pub fn is_technical(&self) -> bool {
        *self != Self::Declined
    }
}

impl From<Rejected> for Fault {
    fn from(rejected: Rejected) -> Self {
        Self::Refused(rejected.state())
    }
}

impl From<TimedOut> for Fault {
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

/// Makes `calls` calls, each of which must be admitted.
#[track_caller]
pub fn record(breaker: &Breaker, outcome: Outcome, calls: u32) {
    for _ in 0..calls {
        breaker.acquire().expect("the call should be admitted").record(outcome);
    }
}

#[track_caller]
pub fn fail(breaker: &Breaker, calls: u32) {
    record(breaker, Outcome::Failure, calls);
}

#[track_caller]
pub fn succeed(breaker: &Breaker, calls: u32) {
    record(breaker, Outcome::Success, calls);
}

#[track_caller]
pub fn snapshot(name: &str) -> Snapshot {
    breaker_runtime::find(name).expect("one breaker should have this name").snapshot()
}

/// Successes, failures, ignored, cancelled and rejected.
pub fn totals(snapshot: &Snapshot) -> [u64; 5] {
    let Snapshot { successes, failures, ignored, cancelled, rejected, .. } = *snapshot;
    [successes, failures, ignored, cancelled, rejected]
}

pub fn poll_once<F: Future>(future: &mut Pin<Box<F>>) -> Poll<F::Output> {
    future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

/// A future that has been admitted and is now waiting.
#[track_caller]
pub fn in_flight<F: Future>(future: F) -> Pin<Box<F>> {
    let mut future = Box::pin(future);
    assert!(poll_once(&mut future).is_pending(), "the call should be waiting");
    future
}
