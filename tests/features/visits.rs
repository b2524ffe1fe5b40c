//! Calls for new keys when the table is full.

use crate::common::*;
use breaker_runtime::{KeyedBreaker, State, TimedOut, all, circuit_breaker, keyed_breaker};
use breaker_runtime::{Rejected, settings::Settings, testing::Sandbox};
use std::{future::pending, io};

static PAGES: &KeyedBreaker = keyed_breaker!(name = "pages", max_keys = 2);

#[circuit_breaker(breaker = PAGES, key = host)]
fn fetch(host: &str, reply: Reply) -> Reply {
    reply
}

#[circuit_breaker(breaker = PAGES, key = number, timeout = "1s", error_text = true)]
async fn fetch_later(number: u32, reply: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    reply.await
}

#[circuit_breaker(breaker = PAGES, key = host, fallback_on = "failure", fallback = |_| Ok(0))]
async fn fetch_untimed(host: &str, reply: tokio::sync::oneshot::Receiver<Reply>) -> Reply {
    reply.await.unwrap()
}

fn full_table() -> Sandbox {
    let sandbox = Sandbox::new();
    assert!(["a", "b"].iter().all(|host| fetch(host, Ok(1)).is_ok()));
    sandbox
}

fn is_stored(key: &str) -> bool {
    all().iter().any(|it| it.name() == format!("pages[{key}]"))
}

#[test]
fn healthy_new_keys_evict_next_to_nothing_but_one_in_steady_use_is_stored() {
    let _sandbox = full_table();
    (0..255).for_each(|n| _ = fetch(&n.to_string(), Ok(1)));
    assert!(is_stored("a") && is_stored("b"));
    (0..256).for_each(|_| _ = fetch("steady", Ok(1)));
    assert!(is_stored("steady"));
}

#[test]
fn a_dead_key_gets_exactly_three_calls_among_any_number_of_healthy_ones() {
    let _sandbox = full_table();
    let reaches_it = |_: &u32| {
        (0..300).for_each(|n| assert_eq!(fetch(&n.to_string(), Ok(1)), Ok(1)));
        fetch("dead", Err(Fault::Down)) == Err(Fault::Down)
    };
    assert_eq!((0..10).filter(reaches_it).count(), 3);
    assert_eq!(totals(&snapshot("pages[dead]")), [0, 3, 0, 0, 7]);
}

#[tokio::test(start_paused = true)]
async fn calls_that_began_together_fail_on_the_keys_one_breaker_and_under_its_name() {
    let _sandbox = full_table();
    let errors = futures_util::future::join_all([(); 3].map(|()| fetch_later(7, pending()))).await;
    let timed_out = errors.into_iter().map(|it| it.unwrap_err().downcast::<TimedOut>().unwrap());
    assert!(timed_out.into_iter().all(|it| it.name() == "pages[7]"));
    let key = snapshot("pages[7]");
    assert_eq!((key.state, key.timed_out, key.in_flight), (State::Open, 3, 0));

    fetch_later(8, async { Err(io::Error::other("no route")) }).await.unwrap_err();
    assert_eq!(snapshot("pages[8]").last_failure.unwrap().text.as_deref(), Some("no route"));
    drop(in_flight(fetch_later(9, pending())));
    assert_eq!(snapshot("pages[9]").cancelled, 1, "a series of drops must be able to add up");
}

#[tokio::test]
async fn an_order_to_all_keys_reaches_those_that_are_not_stored() {
    let _sandbox = full_table();
    let (fail, failure) = tokio::sync::oneshot::channel();
    let mut earlier = in_flight(fetch_later(7, async { failure.await.unwrap() }));
    PAGES.force_open();
    assert!(fetch_later(8, pending()).await.unwrap_err().downcast::<Rejected>().is_ok());
    PAGES.reset();
    fail.send(Err(io::Error::other("late"))).unwrap();
    assert!(poll_once(&mut earlier).is_ready());
    assert!(!is_stored("7"), "it is from before the reset");
}

#[test]
fn options_that_need_a_keys_own_breaker_have_it_stored() {
    for settings in [
        "pages = { max_in_flight = 1 }",
        "pages = { slow_call = '1s' }",
        "'pages[new]' = { shadow = true }",
    ] {
        let _sandbox = full_table();
        toml::from_str::<Settings>(settings).unwrap().apply().unwrap();
        assert!(fetch("new", Ok(1)).is_ok() && is_stored("new"), "{settings}");
    }
}

#[tokio::test]
async fn every_call_is_in_the_totals_of_all_keys() {
    let _sandbox = full_table();
    let replies = (0..2000)
        .map(|n| fetch(&(n % 700).to_string(), if n % 10 == 0 { Err(Fault::Down) } else { Ok(1) }));
    let succeeded = replies.filter(Result::is_ok).count();
    let url = serve(breaker_runtime::admin::read_only_router()).await + "/api/breaker?name=pages";
    let all: serde_json::Value = client().get(url).send().await.unwrap().json().await.unwrap();
    assert_eq!([&all["successes"], &all["failures"]], [2 + succeeded, 2000 - succeeded]);
}

#[test]
fn successes_reach_a_key_that_a_failure_has_stored_meanwhile() {
    let _sandbox = full_table();
    let (senders, calls): (Vec<_>, Vec<_>) = (0..50)
        .map(|_| tokio::sync::oneshot::channel())
        .map(|(sender, reply)| (sender, in_flight(fetch_untimed("busy", reply))))
        .unzip();
    for (number, (sender, mut call)) in senders.into_iter().zip(calls).enumerate() {
        sender.send(if number % 10 == 0 { Err(Fault::Down) } else { Ok(1) }).unwrap();
        assert!(poll_once(&mut call).is_ready());
    }
    let key = snapshot("pages[busy]");
    assert_eq!(
        (key.state, totals(&key), key.fallbacks, key.in_flight),
        (State::Closed, [45, 5, 0, 0, 0], 5, 0)
    );
}
