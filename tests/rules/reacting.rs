//! With no options: callers who retry, sleep or loop do no harm, and hide no outage.

use crate::common::{script::play, *};
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, Outcome, State, circuit_breaker};
use std::time::Duration;

/// Makes these calls in turn, `step` apart, and gives the time until one is refused.
fn time_to_open(
    (sandbox, breaker): (&Sandbox, &Breaker),
    step: Duration,
    outcomes: impl IntoIterator<Item = Outcome>,
) -> Option<Duration> {
    let is_refused = |outcome| {
        sandbox.advance(step);
        !attempt(breaker, outcome)
    };
    outcomes.into_iter().position(is_refused).map(|calls| step * calls as u32)
}

fn failures(count: usize) -> Vec<Outcome> {
    vec![Outcome::Failure; count]
}

/// Ten seconds of the usual successes, with nine failures after each.
fn poison_loop() -> Vec<Outcome> {
    [vec![Outcome::Success], failures(9)].concat().repeat(1000)
}

#[test]
fn a_poison_loop_neither_opens_it_nor_hides_an_outage() {
    let (sandbox, breaker) = seasoned(Config::builder());
    assert_eq!(time_to_open((&sandbox, &breaker), MILLI, poison_loop()), None);
    let took = time_to_open((&sandbox, &breaker), MILLI, failures(10_000)).unwrap();
    assert!(took <= 250 * MILLI, "{took:?}");
}

#[test]
fn a_flood_after_a_quiet_night_opens_it_in_ten_seconds() {
    let (sandbox, breaker) = sandboxed(Config::builder());
    time_to_open((&sandbox, &breaker), 60 * SECOND, [Outcome::Success; 500]);
    let took = time_to_open((&sandbox, &breaker), MILLI, failures(60_000)).unwrap();
    assert!(took <= 10_010 * MILLI, "{took:?}");
}

#[test]
fn a_frozen_clock_or_a_tight_loop_opens_it() {
    for step in [Duration::ZERO, 200 * NANO] {
        let (sandbox, breaker) = seasoned(Config::builder());
        assert!(time_to_open((&sandbox, &breaker), step, failures(10)).is_some());
    }
}

#[test]
fn a_clump_is_forgotten_within_the_hour() {
    let (sandbox, breaker) = sandboxed(Config::builder());
    for _hour in 0..24 {
        time_to_open((&sandbox, &breaker), 20 * MILLI, failures(100));
        (0..360).for_each(|_| {
            sandbox.advance(10 * SECOND);
            attempt(&breaker, Outcome::Success);
        });
    }
    let took = time_to_open((&sandbox, &breaker), 10 * SECOND, failures(30));
    assert!(took.is_some_and(|took| took <= 150 * SECOND), "{took:?}");
}

#[test]
fn ten_minutes_of_refused_connections_cost_at_most_900_calls() {
    let (sandbox, breaker) = seasoned(Config::builder());
    for _ in 0..60_000 {
        let mut call = Box::pin(fail_after_waiting(&breaker, Fault::Down));
        let is_sent = poll_once(&mut call).is_pending();
        sandbox.advance(MILLI / 20);
        assert!(!is_sent || poll_once(&mut call).is_ready());
        sandbox.advance(10 * MILLI - MILLI / 20);
    }
    let sent = breaker.snapshot().failures;
    assert!((300..=900).contains(&sent), "{sent}");
}

#[circuit_breaker(breaker = breaker, failure_if = Fault::is_technical)]
async fn fail_after_waiting(breaker: &Breaker, fault: Fault) -> Reply {
    if fault != Fault::Declined {
        futures_util::pending!();
    }
    Err(fault)
}

#[test]
fn calls_that_are_declined_locally_do_not_hide_a_hang() {
    let (sandbox, breaker) = seasoned(Config::builder());
    let mut hung = std::collections::VecDeque::new();
    for _ in 0..3000 {
        sandbox.advance(10 * MILLI);
        assert!(poll_once(&mut Box::pin(fail_after_waiting(&breaker, Fault::Declined))).is_ready());
        let mut call = Box::pin(fail_after_waiting(&breaker, Fault::Down));
        hung.push_back(poll_once(&mut call).is_pending().then_some(call));
        if hung.len() > 100 {
            hung.pop_front();
        }
    }
    let sent = breaker.snapshot().failures;
    assert!(sent < 300, "{sent}");
}

#[test]
fn a_worker_that_sleeps_is_back_about_as_soon_as_one_that_keeps_calling() {
    let lag = |outage: Duration, sleeps: bool| {
        let (sandbox, breaker) = seasoned(Config::builder());
        let mut now = Duration::ZERO;
        loop {
            let mut step = 10 * MILLI;
            match breaker.acquire() {
                Ok(_) if now >= outage => return now - outage,
                Ok(permit) => permit.record(Outcome::Failure),
                Err(refusal) if sleeps => step = refusal.retry_after().unwrap(),
                Err(_) => {}
            }
            sandbox.advance(step);
            now += step;
        }
    };
    let [calling, sleeping] =
        [false, true].map(|sleeps| (5..45).map(|it| lag(it * SECOND, sleeps)).sum::<Duration>());
    assert!(sleeping < 2 * calling, "{sleeping:?} against {calling:?}");
}

#[test]
fn every_refusal_has_a_wait_but_that_of_a_standing_force() {
    let (sandbox, breaker) = sandboxed(fixed().ramp_up("10s").max_in_flight(1));
    let refusal = || std::iter::repeat_with(|| breaker.acquire()).find_map(Result::err).unwrap();
    let has_wait = |state| {
        let refusal = refusal();
        refusal.state() == state && refusal.retry_after().is_some_and(|it| !it.is_zero())
    };
    let slot = breaker.acquire().unwrap();
    assert!(has_wait(State::Closed));
    drop(slot);
    fail(&breaker, 3);
    assert!(has_wait(State::Open));
    sandbox.advance(30 * SECOND);
    let probe = breaker.acquire().unwrap();
    assert!(has_wait(State::HalfOpen));
    probe.record(Outcome::Success);
    assert!(has_wait(State::RampingUp));
    breaker.force_open_for(600 * SECOND);
    assert_eq!(refusal().retry_after(), Some(600 * SECOND));
    breaker.force_open();
    assert_eq!(refusal().retry_after(), None);
}

#[test]
fn the_wait_honours_the_latest_time_that_was_asked_for() {
    let wait = |config, story| play(config, story).retry_after;
    assert_eq!(wait(Config::builder(), "2x retry_after 60s; fail"), Some(60 * SECOND));
    let late = "begin a; 3x fail; wait 10s; end a retry_after 60s";
    assert_eq!(wait(fixed(), late), Some(60 * SECOND));
    assert_eq!(wait(fixed(), "retry_after 60s; ok; 3x fail"), Some(30 * SECOND));
    assert_eq!(wait(fixed().max_open_for("1m"), "3x retry_after 4m"), Some(60 * SECOND));
}
