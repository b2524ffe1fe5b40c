//! `timeout` as an expression, `map_err`, and classifying without the attribute.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, BreakerError, Outcome, breaker, circuit_breaker};
use std::{future::pending, time::Duration};
use tonic::{Code, Status};

static REMOTE: &Breaker = breaker!(name = "remote", threshold = 1);

fn to_status(why: BreakerError) -> Status {
    match why {
        BreakerError::Rejected(_) => Status::unavailable(why.to_string()),
        BreakerError::TimedOut(_) => Status::deadline_exceeded(why.to_string()),
    }
}

#[tokio::test(start_paused = true)]
async fn map_err_builds_a_foreign_error_and_timeout_takes_any_duration() {
    struct Client {
        timeout: Duration,
    }

    impl Client {
        #[circuit_breaker(breaker = REMOTE, timeout = self.timeout * times, map_err = to_status)]
        async fn hang(self, times: u32) -> Result<(), Status> {
            let _consumed = self;
            pending().await
        }
    }

    let _sandbox = Sandbox::new();
    let hang = async || Client { timeout: SECOND }.hang(3).await.unwrap_err();
    let (timed_out, refused) = (hang().await, hang().await);
    assert_eq!((timed_out.code(), refused.code()), (Code::DeadlineExceeded, Code::Unavailable));
    assert!(timed_out.message().contains("timed out after 3s"), "{timed_out}");
    assert_eq!(refused.message(), r#"circuit breaker "remote" is open; retry in 1s"#);
}

#[tokio::test(start_paused = true)]
async fn map_err_sees_the_arguments_and_leaves_refusals_to_a_fallback() {
    #[circuit_breaker(breaker = REMOTE, timeout = "1s", map_err = |_| format!("no {what}"), fallback = |_| Ok(0))]
    async fn fetch(what: String) -> Result<usize, String> {
        pending::<()>().await;
        Ok(what.len())
    }

    let _sandbox = Sandbox::new();
    assert_eq!(
        [fetch("tea".into()).await, fetch("tea".into()).await],
        [Err("no tea".into()), Ok(0)]
    );
}

#[tokio::test]
async fn call_and_call_async_can_classify() {
    let _sandbox = Sandbox::new();
    let by_value =
        |reply: &Reply| if *reply == Ok(500) { Outcome::Failure } else { Outcome::Ignored };
    assert_eq!(REMOTE.call_with(by_value, || Err(Fault::Declined)), Err(Fault::Declined));
    assert_eq!(REMOTE.call_async_with(by_value, async { Ok(500) }).await, Ok(500));
    assert_eq!(totals(&REMOTE.snapshot()), [0, 1, 1, 0, 0]);
}

#[tokio::test]
async fn a_fallback_that_names_no_argument_lets_the_body_return_a_borrow_of_one() {
    struct Builder<'a>(&'a mut String);

    impl<'a> Builder<'a> {
        #[circuit_breaker(fallback_on = "failure", fallback = |_| Err(Fault::Down))]
        async fn open(self) -> Reply<&'a mut String> {
            Ok(self.0)
        }
    }

    assert_eq!(Builder(&mut "line".into()).open().await.unwrap(), "line");
}

#[tokio::test(start_paused = true)]
async fn one_from_serves_for_refusals_and_timeouts_in_results_and_in_items() {
    use breaker_runtime::{Breaker, BreakerError};
    use futures_util::stream::{self, Stream, StreamExt};

    #[derive(Debug, PartialEq)]
    struct Unavailable(bool);

    impl From<BreakerError> for Unavailable {
        fn from(error: BreakerError) -> Self {
            Self(matches!(error, BreakerError::TimedOut(_)))
        }
    }

    #[circuit_breaker(breaker = breaker, timeout = "1s")]
    async fn hang(breaker: &Breaker) -> Result<(), Unavailable> {
        std::future::pending().await
    }

    #[circuit_breaker(breaker = breaker, idle_timeout = "1s")]
    fn stall(breaker: &Breaker) -> impl Stream<Item = Result<(), Unavailable>> {
        stream::pending()
    }

    let (_sandbox, breaker) = sandboxed(fixed().threshold(2));
    for has_timed_out in [true, false] {
        assert_eq!(hang(&breaker).await, Err(Unavailable(has_timed_out)));
        assert_eq!(stall(&breaker).collect::<Vec<_>>().await, [Err(Unavailable(has_timed_out))]);
    }
}
