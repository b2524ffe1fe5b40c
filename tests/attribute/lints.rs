//! Generated code raises no lint. Compiling this file, and running clippy on it, is most of the test.

#![forbid(unsafe_code, unreachable_code, unused)]
#![deny(warnings, clippy::pedantic, rust_2018_idioms, unused_qualifications, unused_results)]

use breaker_runtime::{Breaker, Cause, Outcome, breaker, circuit_breaker};
use pollster::block_on;
use std::{io, panic::catch_unwind};

static SHARED: &Breaker = breaker!(threshold = 100);

#[rustfmt::skip]
#[circuit_breaker]
fn one_line(text: &str) -> io::Result<u8> { text.parse().map_err(io::Error::other) }

#[rustfmt::skip]
#[circuit_breaker(breaker = SHARED, fallback = |_| { Ok(0) })]
async fn one_line_async(text: &str) -> io::Result<u8> { async { one_line(text) }.await }

#[circuit_breaker(fallback = |_| todo!())]
fn unfinished() -> io::Result<u8> {
    todo!()
}

#[circuit_breaker(timeout = "1s", fallback_on = "failure", fallback = async |_| unimplemented!())]
async fn endless() -> io::Result<u8> {
    loop {
        std::future::pending::<()>().await;
    }
}

#[circuit_breaker(key = text, fallback = spare)]
async fn every_parameter(
    mut text: String,
    _: String,
    _guard: String,
    (mut list, _): (Vec<u8>, String),
    mut extra: String,
) -> io::Result<u8> {
    text.push('1');
    extra.push('2');
    list.push(one_line_async(&text).await? + one_line(&extra)?);
    Ok(list[0])
}

fn spare(text: String, _: String, _: String, _: (Vec<u8>, String), _: String) -> io::Result<u8> {
    one_line(&text.into_boxed_str())
}

#[circuit_breaker(
    classify = |found| if found.is_some() { Outcome::Success } else { Outcome::Ignored },
    fallback = |_| { spare.push(0); spare.into_iter().next() },
)]
fn used_only_by_the_fallback(text: &str, _guard: String, mut spare: Vec<u8>) -> Option<u8> {
    text.parse().ok()
}

#[circuit_breaker(fallback_on = "failure", fallback = |cause| match cause {
    Cause::Failed(failed) => failed,
    _ => Ok(0),
})]
fn after_failure(_unused: u8) -> io::Result<u8> {
    one_line("4")
}

struct Verbose([u8; 200]);

impl std::str::FromStr for Verbose {
    type Err = Self;

    #[circuit_breaker(fallback = |_| Err(Self([0; 200])))]
    fn from_str(_: &str) -> Result<Self, Self> {
        Ok(Self([1; 200]))
    }
}

#[test]
fn the_strictly_linted_functions_work() {
    let blank = String::new;
    let sum = every_parameter(blank(), blank(), blank(), (vec![], blank()), blank());
    assert_eq!(block_on(sum).unwrap(), 3);
    assert_eq!(used_only_by_the_fallback("5", blank(), vec![]), Some(5));
    assert_eq!(after_failure(0).unwrap(), 4);
    assert!(catch_unwind(unfinished).is_err());
    assert!("".parse::<Verbose>().is_ok_and(|it| it.0[0] == 1));
    drop(endless());
}
