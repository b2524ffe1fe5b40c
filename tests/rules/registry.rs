//! Names, and finding breakers by them.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, Outcome, State, all, breaker, circuit_breaker, find};
use std::sync::Arc;

struct Client;

impl Client {
    #[circuit_breaker]
    #[expect(dead_code, reason = "it is listed without ever being called")]
    async fn charge(&self) -> Reply {
        Ok(1)
    }
}

static UNNAMED: &Breaker = breaker!();
static TWINS: [&Breaker; 2] = [breaker!(name = "twin"), breaker!(name = "twin")];

fn count(name: &str) -> usize {
    all().iter().filter(|breaker| breaker.name() == name).count()
}

#[test]
fn a_declared_breaker_is_listed_under_its_path_before_its_first_call() {
    assert_eq!(find("rules::registry::Client::charge").unwrap().state(), State::Closed);
    assert_eq!(UNNAMED.name(), "rules::registry::UNNAMED");
    assert!(find("rules::registry::Client").is_none());
    assert!(all().is_sorted_by(|a, b| a.name() <= b.name()));
}

#[test]
fn a_name_never_shares_state_and_find_does_not_guess() {
    let _sandbox = Sandbox::new();
    TWINS[0].force_open();
    assert_eq!(TWINS[1].state(), State::Closed);
    assert_eq!(count("twin"), 2);
    assert!(find("twin").is_none());
}

#[test]
fn made_up_names_are_kept_whole_however_many_or_long() {
    for name in (0..300).map(|n| format!("made up {}", "x".repeat(n))) {
        let breaker = Breaker::new(&name, Config::default());
        breaker.force_open();
        let refusal = breaker.acquire().unwrap_err();
        drop(breaker);
        assert_eq!(refusal.name(), name);
    }
}

#[test]
fn one_static_serves_every_instantiation() {
    #[circuit_breaker(name = "generic", threshold = 2)]
    fn parse<T: std::str::FromStr>(text: &str) -> Reply<T> {
        text.parse().map_err(|_| Fault::Down)
    }

    let _sandbox = Sandbox::new();
    assert!(parse::<u8>("x").is_err() && parse::<bool>("x").is_err());
    assert_eq!(parse::<char>("x"), Err(Fault::Refused(State::Open)));
    assert_eq!(count("generic"), 1);
}

#[test]
fn a_breaker_made_at_run_time_is_listed_while_it_lives() {
    let breaker = Breaker::new("short-lived", Config::default());
    let weak = Arc::downgrade(&breaker);
    let permit = breaker.acquire_owned().unwrap();
    drop(breaker);
    assert_eq!(count("short-lived"), 1);
    permit.record(Outcome::Success);
    // Another test's `all()` may hold it for a moment more.
    while weak.strong_count() > 0 {
        std::thread::yield_now();
    }
    assert!(find("short-lived").is_none());
}

#[test]
fn a_breaker_that_is_made_in_a_sandbox_is_listed_only_there() {
    let listed = || all().iter().filter(|it| it.name() == "primary").count();
    let make = || (Sandbox::new(), Breaker::new("primary", fixed().build().unwrap()));
    let (first, second) = (make(), make());
    assert_eq!(listed(), 1);
    drop(second.0);
    assert_eq!(listed(), 1);
    drop(first.0);
    assert_eq!(listed(), 0);
}
