//! Forces that are given for a time.

use crate::common::*;
use breaker_runtime::State::{Closed, ForcedClosed, ForcedOpen, Open};
use breaker_runtime::{Config, KeyedBreaker, Outcome, Reason, testing::Sandbox};
use std::time::Duration;

const MINUTE: Duration = Duration::from_secs(60);

#[test]
fn a_force_open_ends_at_its_time_and_not_a_tick_before() {
    let (sandbox, breaker) = sandboxed(fixed());
    let (_subscription, heard) = listen(|reason| reason == Reason::ForceEnded);
    breaker.force_open_for(MINUTE);
    sandbox.advance(MINUTE - NANO);
    assert_eq!(breaker.snapshot().force_ends_in, Some(NANO));
    assert!((0..3).all(|_| !attempt(&breaker, Outcome::Success)));
    sandbox.advance(NANO);
    assert!(attempt(&breaker, Outcome::Success));
    assert_eq!(heard(), ["under test: the force ran out"]);
    assert_eq!((breaker.state(), totals(&breaker.snapshot())), (Closed, [1, 0, 0, 0, 3]));
}

#[test]
fn after_a_force_closed_failures_count_again() {
    let (sandbox, breaker) = sandboxed(fixed());
    let (_subscription, heard) = listen(|reason| reason == Reason::ForceEnded);
    breaker.force_closed_for(MINUTE);
    fail(&breaker, 10);
    succeed(&breaker, 10);
    sandbox.advance(MINUTE);
    fail(&breaker, 3);
    assert_eq!((breaker.state(), heard().len()), (Open, 1));
}

#[test]
fn after_a_force_closed_the_limit_is_back_though_no_call_has_ended() {
    let (sandbox, breaker) = sandboxed(fixed().max_in_flight(2));
    breaker.force_closed_for(MINUTE);
    let _hanging = [(); 5].map(|()| breaker.acquire().unwrap());
    sandbox.advance(MINUTE);
    assert!(breaker.acquire().is_err());
}

#[test]
fn the_latest_force_counts_and_a_new_end_is_announced() {
    let (sandbox, breaker) = sandboxed(fixed());
    let (_subscription, heard) = listen(|reason| reason == Reason::Forced);
    breaker.force_open_for(MINUTE);
    breaker.force_open();
    sandbox.advance(2 * MINUTE);
    assert_eq!((breaker.state(), breaker.snapshot().force_ends_in), (ForcedOpen, None));
    breaker.force_open_for(MINUTE);
    sandbox.advance(MINUTE);
    assert_eq!((breaker.state(), heard().len()), (Closed, 3));
    breaker.force_open_for(Duration::ZERO);
    assert!(attempt(&breaker, Outcome::Success));
    breaker.force_open_for(Duration::MAX);
    assert!(!attempt(&breaker, Outcome::Success));
}

#[test]
fn a_force_on_all_keys_ends_at_the_same_time_for_a_later_key() {
    let sandbox = Sandbox::new();
    let hosts = KeyedBreaker::new("timed hosts", Config::default());
    hosts.force_open_for(MINUTE);
    sandbox.advance(MINUTE / 2);
    assert_eq!(hosts.get("late").snapshot().force_ends_in, Some(MINUTE / 2));
    sandbox.advance(MINUTE / 2);
    assert_eq!(["late", "later"].map(|key| hosts.get(key).state()), [Closed; 2]);
}

#[test]
fn when_a_keys_own_force_ends_the_force_on_all_keys_is_back_at_once() {
    let sandbox = Sandbox::new();
    let hosts = KeyedBreaker::new("timed hosts", fixed().build().unwrap());
    hosts.force_open();
    let exempt = hosts.get("exempt");
    exempt.force_closed_for(MINUTE);
    succeed(&exempt, 2);
    assert_eq!(exempt.state(), ForcedClosed);
    sandbox.advance(MINUTE);
    assert!(!attempt(&exempt, Outcome::Success));
    assert_eq!(exempt.state(), ForcedOpen);
}

#[test]
fn a_keys_standing_force_outlasts_a_timed_one_on_all_keys() {
    let sandbox = Sandbox::new();
    let hosts = KeyedBreaker::with_max_keys("timed hosts", Config::default(), 1).unwrap();
    let (_subscription, heard) = listen(|reason| reason == Reason::ForceEnded);
    hosts.get("banned").force_open();
    hosts.force_closed_for(MINUTE);
    assert!(["banned", "a", "b"].iter().all(|key| attempt(&hosts.get(key), Outcome::Success)));
    sandbox.advance(MINUTE);
    assert_eq!(hosts.get("new").state(), Closed);
    assert_eq!(heard(), ["timed hosts: the force ran out"]);
    assert_eq!(hosts.get("banned").state(), ForcedOpen);
}
