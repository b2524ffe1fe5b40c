//! The layer, over services of any kind.
//!
//! No service here is an async closure, since those crash incremental builds of Rust 1.95.

use crate::common::*;
use axum::{Router, extract::Path, routing::get};
use breaker_runtime::testing::Sandbox;
use breaker_runtime::tower::{AnyError, BreakerLayer, Http, Policy};
use breaker_runtime::{Config, KeyedBreaker, Outcome, Rejected, State, TimedOut, keyed_breaker};
use http::StatusCode;
use std::task::{Context, Waker};
use std::{future::ready, sync::Arc};
use tower::{BoxError, Layer, Service, ServiceBuilder, ServiceExt, service_fn};

#[tokio::test]
async fn readiness_is_the_inner_services_and_takes_no_probe_slot() {
    let (_sandbox, breaker) = sandboxed(Config::builder());
    let mut service = ServiceBuilder::new()
        .layer(BreakerLayer::new(Arc::clone(&breaker), AnyError))
        .concurrency_limit(1)
        .service_fn(|n: u32| ready(Ok::<_, BoxError>(n)));

    let first = service.ready().await.unwrap().call(1);
    assert!(service.poll_ready(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(first.await.unwrap(), 1);

    fail(&breaker, 3);
    assert!(service.ready().await.unwrap().call(2).await.unwrap_err().is::<Rejected>());
    breaker.probe_now();
    for _ in 0..3 {
        service.ready().await.unwrap();
    }
    assert_eq!((service.call(3).await.unwrap(), breaker.state()), (3, State::Closed));
}

#[test]
fn a_dropped_request_is_cancelled_unless_it_hung() {
    let (sandbox, breaker) = sandboxed(fixed());
    let never = service_fn(|()| std::future::pending::<Reply>());
    let mut service = BreakerLayer::new(Arc::clone(&breaker), AnyError).layer(never);
    drop(service.call(()));
    let hung = in_flight(service.call(()));
    sandbox.advance(SECOND);
    drop(hung);
    assert_eq!(totals(&breaker.snapshot()), [0, 1, 0, 1, 0]);
}

#[tokio::test]
async fn an_axum_server_answers_503_while_open() {
    let (sandbox, breaker) = sandboxed(fixed().threshold(2));
    let echo = get(async |Path(status)| StatusCode::from_u16(status).unwrap());
    let url =
        serve(Router::new().route("/{status}", echo).layer(BreakerLayer::new(breaker, Http))).await;
    let ask = async |status: u16| client().get(format!("{url}/{status}")).send().await.unwrap();

    for status in [500, 404, 500, 502] {
        assert_eq!(ask(status).await.status(), status);
    }
    let refused = ask(200).await;
    assert!(refused.status() == 503 && refused.headers()["retry-after"] == "30");
    sandbox.advance(30 * SECOND);
    assert_eq!(ask(200).await.status(), 200);
}

#[tokio::test]
async fn a_request_over_max_in_flight_is_refused_until_a_response_is_dropped() {
    let (_sandbox, breaker) = sandboxed(Config::builder().max_in_flight(1));
    let never = service_fn(|()| std::future::pending::<Reply>());
    let mut service = BreakerLayer::new(breaker, AnyError).layer(never);
    let first = service.call(());
    assert_eq!(service.call(()).await, Err(Fault::Refused(State::Closed)));
    drop(first);
    drop(in_flight(service.call(())));
}

#[tokio::test(start_paused = true)]
async fn callers_of_a_full_service_are_refused_from_the_moment_that_it_opens() {
    let (sandbox, breaker) = sandboxed(fixed());
    let service = ServiceBuilder::new()
        .layer(BreakerLayer::new(Arc::clone(&breaker), AnyError))
        .concurrency_limit(1)
        .service_fn(|n: u32| ready(Reply::Ok(n)));
    let filler = service.clone().ready().await.unwrap().call(0);
    let ask = |n| tokio::spawn(service.clone().oneshot(n));
    let settle = || tokio::time::sleep(MILLI);

    let waiting = ask(1);
    settle().await;
    assert!(!waiting.is_finished());
    fail(&breaker, 3);
    let refused = Err(Fault::Refused(State::Open));
    assert_eq!([waiting.await.unwrap(), ask(2).await.unwrap()], [refused.clone(), refused]);

    // Callers who wait hold nothing, and are refused once another call has become the probe.
    sandbox.advance(30 * SECOND);
    let waiting = ask(3);
    settle().await;
    let probe = breaker.acquire().unwrap();
    assert_eq!(waiting.await.unwrap(), Err(Fault::Refused(State::HalfOpen)));
    drop((filler, probe));
    assert_eq!((ask(4).await.unwrap(), breaker.state()), (Ok(4), State::Closed));
    assert_eq!(totals(&breaker.snapshot()), [1, 3, 0, 2, 3]);
}

#[tokio::test]
async fn in_shadow_a_full_service_stays_pending() {
    let (_sandbox, breaker) = sandboxed(fixed().shadow(true));
    let mut service = ServiceBuilder::new()
        .layer(BreakerLayer::new(Arc::clone(&breaker), AnyError))
        .concurrency_limit(1)
        .service_fn(|()| ready(Reply::Ok(1)));
    let _filler = service.ready().await.unwrap().call(());
    fail(&breaker, 3);
    assert!(service.poll_ready(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(breaker.snapshot().would_reject, 0);
}

#[tokio::test]
async fn a_closure_or_a_type_of_your_own_is_a_policy() {
    #[derive(Clone)]
    struct Lenient;

    impl Policy<http::Response<String>, Fault> for Lenient {
        fn classify(&self, result: &Reply<http::Response<String>>) -> Outcome {
            Http.classify(result)
        }

        fn refuse(&self, _: Rejected) -> Reply<http::Response<String>> {
            Ok(http::Response::new("later".into()))
        }
    }

    let (_sandbox, breaker) = sandboxed(fixed().threshold(1));
    let zero_fails =
        |result: &Reply| if *result == Ok(0) { Outcome::Failure } else { Outcome::Success };
    let echo =
        BreakerLayer::new(Arc::clone(&breaker), zero_fails).layer(service_fn(|n| ready(Ok(n))));
    assert_eq!(echo.clone().oneshot(0).await, Ok(0));
    assert_eq!(echo.oneshot(1).await, Err(Fault::Refused(State::Open)));
    let own = BreakerLayer::new(breaker, AnyError)
        .policy(Lenient)
        .layer(service_fn(|()| ready(Err(Fault::Down))));
    assert_eq!(own.oneshot(()).await.unwrap().into_body(), "later");
}

#[tokio::test(start_paused = true)]
async fn each_key_has_its_breaker_and_a_timeout_is_a_failure() {
    static HOSTS: &KeyedBreaker = keyed_breaker!(threshold = 1, open_for = "1h");
    let _sandbox = Sandbox::following_tokio();
    let layer = BreakerLayer::keyed(HOSTS, |host: &&'static str| *host, AnyError).timeout(SECOND);
    let service = layer.layer(service_fn(|host| async move {
        match host {
            "hung" => std::future::pending().await,
            _ => Ok::<_, BoxError>(host),
        }
    }));
    assert!(service.clone().oneshot("hung").await.unwrap_err().is::<TimedOut>());
    assert!(service.clone().oneshot("hung").await.unwrap_err().is::<Rejected>());
    assert_eq!(service.oneshot("well").await.unwrap(), "well");
    assert_eq!(totals(&HOSTS.get("hung").snapshot()), [0, 1, 0, 0, 1]);
}
