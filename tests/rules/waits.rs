//! The automatic `open_for` and `probe_timeout`.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, Outcome, State};
use std::{pin::Pin, task::Poll, time::Duration};

const STEP: Duration = Duration::from_millis(10);

/// Fails a call every `step` for `length`, and gives the wait that followed each failed probe.
fn outage(sandbox: &Sandbox, breaker: &Breaker, step: Duration, length: Duration) -> Vec<Duration> {
    let wait_after_call = |_| {
        sandbox.advance(step);
        attempt(breaker, Outcome::Failure).then(|| breaker.snapshot().retry_after)?
    };
    (0..length.div_duration_f64(step) as u64).filter_map(wait_after_call).collect()
}

fn time_to_close(sandbox: &Sandbox, breaker: &Breaker) -> Duration {
    let is_still_open = |_: &u32| {
        sandbox.advance(STEP);
        attempt(breaker, Outcome::Success);
        breaker.state() != State::Closed
    };
    STEP * (1 + (0..100_000).take_while(is_still_open).count() as u32)
}

#[test]
fn it_is_back_within_half_a_second_of_a_short_restart() {
    for tenths in 1..=20 {
        let (sandbox, breaker) = seasoned(Config::builder());
        outage(&sandbox, &breaker, STEP, tenths * 100 * MILLI);
        assert!(time_to_close(&sandbox, &breaker) <= 500 * MILLI);
    }
}

#[test]
fn ten_dead_minutes_cost_few_probes_and_a_wait_of_under_six_seconds() {
    let (sandbox, breaker) = seasoned(Config::builder());
    let waits = outage(&sandbox, &breaker, STEP, 600 * SECOND);
    assert!(waits.len() <= 400 && waits.is_sorted(), "{} probes", waits.len());
    assert!(waits[0] == 100 * MILLI && waits[waits.len() - 1] < 6 * SECOND);

    // The next outage starts afresh.
    time_to_close(&sandbox, &breaker);
    succeed(&breaker, 100);
    assert_eq!(outage(&sandbox, &breaker, STEP, SECOND)[0], 100 * MILLI);
}

#[test]
fn the_wait_stops_at_thirty_seconds_or_at_max_open_for() {
    for (cap, longest) in [("off", 30 * SECOND), ("2m", 120 * SECOND), ("50ms", 50 * MILLI)] {
        let (sandbox, breaker) = sandboxed(Config::builder().max_open_for(cap));
        let waits = outage(&sandbox, &breaker, 10 * SECOND, 7200 * SECOND);
        assert_eq!(waits.into_iter().max(), Some(longest));
    }
}

#[test]
fn a_pause_in_the_traffic_does_not_make_the_next_wait_long() {
    let (sandbox, breaker) = seasoned(Config::builder());
    outage(&sandbox, &breaker, STEP, 100 * MILLI);
    sandbox.advance(3600 * SECOND);
    assert!(outage(&sandbox, &breaker, STEP, STEP)[0] <= 2 * SECOND);
}

#[test]
fn retry_after_and_jitter_still_lengthen_it() {
    let (_sandbox, breaker) = sandboxed(Config::builder().jitter("50%"));
    record(&breaker, Outcome::RetryAfter(60 * SECOND), 3);
    let wait = breaker.snapshot().retry_after.unwrap();
    assert!(wait > 60 * SECOND && wait <= 90 * SECOND);
}

#[test]
fn each_relapse_asks_for_one_more_good_probe_unless_successes_is_given() {
    for (config, expected) in
        [(Config::builder(), [1, 2, 3, 4, 5, 5]), (Config::builder().successes(1), [1; 6])]
    {
        let (_sandbox, breaker) = seasoned(config);
        let probes_needed = [(); 6].map(|()| {
            while attempt(&breaker, Outcome::Failure) {}
            breaker.probe_now();
            (1..).find(|_| attempt(&breaker, Outcome::Success) && breaker.state() == State::Closed)
        });
        assert_eq!(probes_needed, expected.map(Some));
    }
}

/// Opens it, and then lets every admitted call hang, for `length`. A call ends as it is told at the end.
fn hang<'a>(
    (sandbox, breaker): (&Sandbox, &'a Breaker),
    (step, length): (Duration, Duration),
    reply: &'a std::cell::RefCell<Option<Reply>>,
) -> Vec<Pin<Box<impl Future<Output = Reply> + use<'a>>>> {
    while breaker.state() == State::Closed {
        fail(breaker, 1);
    }
    let call = |_| {
        sandbox.advance(step);
        let body = std::future::poll_fn(|_| reply.take().map_or(Poll::Pending, Poll::Ready));
        let mut call = Box::pin(breaker.call_async(body));
        poll_once(&mut call).is_pending().then_some(call)
    };
    (0..length.div_duration_f64(step) as u64).filter_map(call).collect()
}

#[test]
fn a_probe_that_hangs_does_not_delay_recovery() {
    let ((sandbox, breaker), reply) = (seasoned(Config::builder()), None.into());
    let hung = hang((&sandbox, &breaker), (STEP, 2 * SECOND), &reply);
    assert!(hung.len() > 1 && time_to_close(&sandbox, &breaker) <= 500 * MILLI);
}

#[test]
fn a_probe_that_may_hold_a_thread_is_replaced_only_after_the_longest_wait() {
    let (sandbox, breaker) = seasoned(Config::builder());
    while attempt(&breaker, Outcome::Failure) {}
    let call = |_| {
        sandbox.advance(STEP);
        breaker.acquire().ok()
    };
    assert_eq!((0..5000).filter_map(call).collect::<Vec<_>>().len(), 2);
}

#[test]
fn the_late_failure_of_a_hung_probe_does_not_discard_a_later_good_one() {
    let ((sandbox, breaker), reply) = (seasoned(Config::builder()), None.into());
    let hung = hang((&sandbox, &breaker), (STEP, SECOND), &reply);
    for (left, mut call) in (0..hung.len()).rev().zip(hung) {
        reply.replace(Some(if left == 0 { Ok(1) } else { Err(Fault::Down) }));
        assert!(poll_once(&mut call).is_ready());
    }
    assert_eq!(breaker.state(), State::Closed);
}

#[test]
fn probes_that_never_end_do_not_pile_up() {
    let ((sandbox, breaker), reply) = (seasoned(Config::builder()), None.into());
    let hung = hang((&sandbox, &breaker), (STEP, 600 * SECOND), &reply);
    assert!(hung.len() <= 64, "{}", hung.len());
    let more = hang((&sandbox, &breaker), (3600 * SECOND, 365 * 24 * 3600 * SECOND), &reply);
    assert!(hung.len() + more.len() <= 160);
}
