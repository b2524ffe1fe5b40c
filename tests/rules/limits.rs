//! A fixed `max_in_flight`.

use crate::common::{script::play, *};
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{
    Breaker, Config, ConfigBuilder, KeyedBreaker, RejectedReason, State, breaker, circuit_breaker,
    keyed_breaker,
};
use std::{future::pending, panic::catch_unwind};

fn limit(calls: u32) -> ConfigBuilder {
    fixed().max_in_flight(calls)
}

#[test]
fn a_call_over_the_limit_is_refused_and_changes_nothing() {
    let story = "2x fail; begin a; begin b; 100x refused; is closed; drop a; begin c; refused;
        end b fail; is open";
    assert_eq!(totals(&play(limit(2), story)), [0, 3, 0, 1, 101]);
}

#[test]
fn the_refusal_and_the_snapshot_say_why() {
    let (_sandbox, breaker) = sandboxed(limit(1));
    let _held = breaker.acquire().unwrap();
    let over = breaker.acquire().unwrap_err();
    assert_eq!(
        (over.reason(), over.retry_after()),
        (RejectedReason::MaxInFlight, Some(100 * MILLI))
    );
    assert_eq!(over.to_string(), r#"circuit breaker "under test" has too many calls in flight"#);
    let snapshot = breaker.snapshot();
    assert_eq!((snapshot.in_flight, snapshot.in_flight_limit), (1, Some(1)));

    breaker.force_open();
    assert_eq!(breaker.acquire().unwrap_err().reason(), RejectedReason::State);
}

static ONE: &Breaker = breaker!(max_in_flight = 1, threshold = 100);

#[tokio::test(start_paused = true)]
async fn the_slot_comes_back_on_every_way_out() {
    #[circuit_breaker(breaker = ONE, timeout = "1s", failure_if = Fault::is_technical)]
    async fn answer(reply: Option<Reply>) -> Reply {
        match reply {
            Some(reply) => reply,
            None => pending().await,
        }
    }

    let _sandbox = Sandbox::following_tokio();
    for _ in 0..10 {
        for reply in [Ok(1), Err(Fault::Down), Err(Fault::Declined)] {
            assert_eq!(answer(Some(reply.clone())).await, reply);
        }
        assert_eq!(answer(None).await, Err(Fault::TimedOut));
        drop(in_flight(answer(None)));
        assert!(catch_unwind(|| ONE.call(|| -> Reply { panic!("on purpose") })).is_err());
        let stale = ONE.acquire().unwrap();
        ONE.reset();
        drop(stale);
    }
    assert_eq!((ONE.snapshot().in_flight, ONE.snapshot().rejected), (0, 0));
}

#[test]
fn a_body_that_calls_its_own_breaker_takes_no_second_slot() {
    #[circuit_breaker(breaker = ONE, fallback = |_| Ok(0))]
    async fn nest(depth: u32) -> Reply {
        let inner = if depth > 0 { Box::pin(nest(depth - 1)).await? } else { pending().await };
        Ok(inner)
    }

    let _sandbox = Sandbox::new();
    assert_eq!(ONE.call(|| ONE.call(|| ONE.call(|| Reply::Ok(7)))), Ok(7));
    let _waiting = in_flight(nest(3));
    assert_eq!(ONE.snapshot().in_flight, 1);
    assert_eq!(pollster::block_on(nest(0)), Ok(0), "another caller gets the fallback");
}

#[test]
fn a_probe_needs_a_slot_and_is_not_used_up_by_finding_none() {
    let story = "begin a; reset; drop a; 3x fail; wait 30s; ok; is closed";
    play(limit(1), story);
    let story = "begin a; 3x fail; wait 30s; begin b; refused; end b ignored; begin c; refused;
        drop a; end c ok; is closed";
    play(limit(2).probes(5), story);
}

#[test]
fn shadow_and_force_closed_let_it_through() {
    let end = play(limit(1).shadow(true), "begin a; 5x fail; is closed; end a ok; ok");
    assert_eq!((end.would_reject, end.rejected), (5, 0));
    play(limit(1), "force_closed; begin a; begin b; reset; refused; drop a; refused; drop b; ok");
}

#[test]
fn a_new_limit_counts_the_slots_that_are_held() {
    let (_sandbox, breaker) = sandboxed(fixed());
    let from_before = breaker.acquire().unwrap();
    breaker.reconfigure(limit(3).build().unwrap());
    let mut held: Vec<_> = (0..3).map(|_| breaker.acquire().unwrap()).collect();
    drop(from_before);
    breaker.reconfigure(limit(2).build().unwrap());
    held.pop();
    assert!(breaker.acquire().is_err());
    breaker.reconfigure(Config::default());
    drop(held);
    breaker.reconfigure(limit(1).build().unwrap());
    assert_eq!((breaker.snapshot().in_flight, breaker.state()), (0, State::Closed));
}

#[test]
fn each_key_has_its_own_limit_even_when_the_table_is_full() {
    static HOSTS: &KeyedBreaker = keyed_breaker!(max_in_flight = 1, max_keys = 2);
    let _sandbox = Sandbox::new();
    let held: Vec<_> = (0..10).map(|key| HOSTS.get(&key).acquire_owned().unwrap()).collect();
    assert!((0..10).all(|key| HOSTS.get(&key).acquire().is_err()));
    drop(held);
    assert!((0..10).all(|key| HOSTS.get(&key).acquire().is_ok()));
}
