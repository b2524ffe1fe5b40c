//! The work that is guarded, and the peers that guard it too.

use breaker_runtime::{Rejected, TimedOut};
use failsafe::{StateMachine, backoff, failure_policy};
use recloser::Recloser;
use std::{future::poll_fn, hint::black_box, mem::replace, task::Poll, time::Duration};

/// Long enough that nothing half-opens during a run.
pub const HOUR: Duration = Duration::from_secs(3600);

/// Passed as `fail_mask`: which calls fail.
pub const NEVER: u64 = u64::MAX;
pub const ONE_IN_64: u64 = 63;
pub const ALWAYS: u64 = 0;

#[derive(Debug)]
pub struct Failed;

/// An application's error type, which keeps our refusal whole.
#[derive(Debug)]
pub enum Error {
    Failed,
    Rejected(Rejected),
    TimedOut,
    RefusedByPeer,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("error sending request: connection refused")
    }
}

impl From<failsafe::Error<Failed>> for Error {
    #[inline]
    fn from(error: failsafe::Error<Failed>) -> Self {
        match error {
            failsafe::Error::Inner(Failed) => Self::Failed,
            failsafe::Error::Rejected => Self::RefusedByPeer,
        }
    }
}

impl From<recloser::Error<Failed>> for Error {
    #[inline]
    fn from(error: recloser::Error<Failed>) -> Self {
        match error {
            recloser::Error::Inner(Failed) => Self::Failed,
            recloser::Error::Rejected => Self::RefusedByPeer,
        }
    }
}

impl From<Failed> for Error {
    #[inline]
    fn from(_: Failed) -> Self {
        Self::Failed
    }
}

impl From<Rejected> for Error {
    #[inline]
    fn from(rejected: Rejected) -> Self {
        Self::Rejected(rejected)
    }
}

impl From<TimedOut> for Error {
    #[inline]
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

#[inline(never)]
pub fn work(i: u64, fail_mask: u64) -> Result<u64, Failed> {
    if i & fail_mask == fail_mask { Err(Failed) } else { Ok(black_box(i)) }
}

type Wait = backoff::Constant;

pub fn failsafe_in_a_row(
    failures: u32,
    wait: Duration,
) -> StateMachine<failure_policy::ConsecutiveFailures<Wait>, ()> {
    let policy = failure_policy::consecutive_failures(failures, backoff::constant(wait));
    failsafe::Config::new().failure_policy(policy).build()
}

/// Opens at 50% over `window`, on at least 20 calls.
pub fn failsafe_over_time(
    window: Duration,
    wait: Duration,
) -> StateMachine<failure_policy::SuccessRateOverTimeWindow<Wait>, ()> {
    let policy =
        failure_policy::success_rate_over_time_window(0.5, 20, window, backoff::constant(wait));
    failsafe::Config::new().failure_policy(policy).build()
}

/// Opens at 50% of the last `calls`, which is the only rule that recloser has.
pub fn recloser_over(calls: usize, wait: Duration) -> Recloser {
    Recloser::custom().error_rate(0.5).closed_len(calls).half_open_len(1).open_wait(wait).build()
}

/// Scatters call numbers over `0..count`, so that two threads do not walk in step.
#[inline]
pub fn scatter(i: u64, count: usize) -> usize {
    (((i.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * count as u64) >> 32) as usize
}

pub fn hosts(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("host-{n}.example.com")).collect()
}

/// The function that the attribute is put on.
#[inline(always)]
pub fn body(i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

/// Returns `Pending` once, as a call over a network does. It wakes nobody; see `Subject::spun`.
pub async fn wait_once() {
    let mut has_waited = false;
    poll_fn(|_| if replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}
