//! Calls that end without an answer: panics, drops and timeouts.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, State, breaker, circuit_breaker};
use pollster::block_on;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{future::pending, io};
use tokio::time::{sleep, timeout};

static PROVIDER: &Breaker = breaker!(threshold = 3, open_for = "30s", hung_after = "1s");

#[circuit_breaker(breaker = PROVIDER)]
async fn hang() -> Reply {
    pending().await
}

#[test]
fn a_panic_is_a_failure_and_goes_on_unwinding() {
    #[circuit_breaker(breaker = PROVIDER, failure_if = |_| false, fallback = |_| Ok(0), fallback_on = "failure")]
    fn explode() -> Reply {
        panic!("on purpose")
    }

    #[circuit_breaker(breaker = PROVIDER)]
    async fn explode_later() -> Reply {
        explode()
    }

    let _sandbox = Sandbox::new();
    assert_eq!(catch_unwind(explode).unwrap_err().downcast_ref(), Some(&"on purpose"));
    assert!(catch_unwind(|| block_on(explode_later())).is_err());
    assert_eq!((PROVIDER.state(), totals(&PROVIDER.snapshot())), (State::Closed, [0, 2, 0, 0, 0]));
}

#[test]
fn a_panic_in_call_async_counts_before_the_future_is_dropped() {
    let _sandbox = Sandbox::new();
    let mut call = Box::pin(PROVIDER.call_async::<(), Fault>(async { panic!("on purpose") }));
    assert!(catch_unwind(AssertUnwindSafe(|| poll_once(&mut call))).is_err());
    assert_eq!(totals(&PROVIDER.snapshot()), [0, 1, 0, 0, 0]);
}

#[test]
fn somebody_elses_panic_only_cancels() {
    let _sandbox = Sandbox::new();
    let bystanders = || {
        let _held = (in_flight(hang()), PROVIDER.acquire());
        panic!("on purpose");
    };
    assert!(catch_unwind(bystanders).is_err());
    assert_eq!(totals(&PROVIDER.snapshot()), [0, 0, 0, 2, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_hangs_under_the_callers_timeout_opens_it_and_quick_drops_do_not() {
    let _sandbox = Sandbox::following_tokio();
    for (patience, state) in [(500 * MILLI, State::Closed), (2 * SECOND, State::Open)] {
        for _ in 0..3 {
            assert!(timeout(patience, hang()).await.is_err());
        }
        assert_eq!(PROVIDER.state(), state);
    }
    assert_eq!(totals(&PROVIDER.snapshot()), [0, 3, 0, 3, 0]);
}

#[test]
fn hanging_is_measured_from_the_first_pending() {
    let sandbox = Sandbox::new();
    for (wait, expected) in [(SECOND - NANO, [0, 0, 0, 1, 0]), (SECOND, [0, 1, 0, 1, 0])] {
        let mut call = in_flight(PROVIDER.call_async(async {
            sandbox.advance(5 * SECOND);
            pending::<Reply>().await
        }));
        sandbox.advance(wait);
        assert!(poll_once(&mut call).is_pending());
        drop(call);
        assert_eq!(totals(&PROVIDER.snapshot()), expected);
    }
}

#[test]
fn hung_after_can_be_off() {
    let (sandbox, breaker) = sandboxed(Config::builder().hung_after("off"));
    let call = in_flight(breaker.call_async(pending::<Reply>()));
    sandbox.advance(3600 * SECOND);
    drop(call);
    assert_eq!(totals(&breaker.snapshot()), [0, 0, 0, 1, 0]);
}

#[test]
fn a_future_is_admitted_at_its_first_poll() {
    let _sandbox = Sandbox::new();
    drop((hang(), PROVIDER.call_async(pending::<Reply>())));
    assert_eq!(totals(&PROVIDER.snapshot()), [0; 5]);

    let made_while_closed = hang();
    PROVIDER.force_open();
    assert_eq!(block_on(made_while_closed), Err(Fault::Refused(State::ForcedOpen)));
}

#[tokio::test(start_paused = true)]
async fn a_timeout_drops_the_body_counts_a_failure_and_is_no_refusal() {
    #[circuit_breaker(breaker = PROVIDER, timeout = "2s", failure_if = |_| false, fallback = |_| Ok("refused"))]
    async fn slow(seconds: u32, finished: &mut bool) -> io::Result<&'static str> {
        sleep(seconds * SECOND).await;
        *finished = true;
        Ok("done")
    }

    let _sandbox = Sandbox::following_tokio();
    assert_eq!(slow(1, &mut false).await.unwrap(), "done");
    for _ in 0..3 {
        let mut finished = false;
        let error = slow(3, &mut finished).await.unwrap_err();
        assert_eq!((error.kind(), finished), (io::ErrorKind::TimedOut, false));
        let expected = r#"a call through "rules::endings::PROVIDER" timed out after 2s and may have taken effect"#;
        assert_eq!(error.to_string(), expected);
    }
    assert_eq!(slow(1, &mut false).await.unwrap(), "refused");
    assert_eq!(totals(&PROVIDER.snapshot()), [1, 3, 0, 0, 1]);
}
