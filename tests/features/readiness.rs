//! The layer's readiness, among tower's own middleware.

use crate::common::*;
use axum::{Router, http::StatusCode};
use breaker_runtime::testing::Sandbox;
use breaker_runtime::tower::{AnyError, BreakerLayer, HttpClient};
use breaker_runtime::{Breaker, Config, Outcome, State};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Waker};
use std::{future::ready, panic::AssertUnwindSafe};
use tokio::time::{Instant, sleep};
use tower::load::{CompleteOnResponse, PendingRequestsDiscover};
use tower::{BoxError, Layer, Service, ServiceBuilder, ServiceExt, service_fn};
use tower::{balance::p2c::Balance, discover::ServiceList, reconnect::Reconnect, steer::Steer};

fn is_ready<R>(service: &mut impl Service<R>) -> bool {
    service.poll_ready(&mut Context::from_waker(Waker::noop())).is_ready()
}

#[tokio::test]
async fn under_backpressure_a_balancer_goes_round_an_open_endpoint() {
    let (sandbox, mut endpoints, http) = (Sandbox::new(), Vec::new(), client());
    for status in [StatusCode::OK, StatusCode::OK, StatusCode::BAD_GATEWAY] {
        let (url, http) = (serve(Router::new().fallback(async move || status)).await, http.clone());
        let layer = BreakerLayer::new(Breaker::new("endpoint", Config::default()), HttpClient);
        endpoints.push(layer.backpressure().layer(service_fn(move |()| http.get(&url).send())));
    }
    let mut balance = Balance::new(PendingRequestsDiscover::new(
        ServiceList::new(endpoints),
        CompleteOnResponse::default(),
    ));
    let mut errors = 0;
    for _ in 0..1500 {
        sandbox.advance(10 * MILLI);
        let response = balance.ready().await.unwrap().call(()).await;
        errors += u32::from(!response.is_ok_and(|it| it.status() == 200));
    }
    assert!((4..50).contains(&errors), "{errors}");
}

#[tokio::test(start_paused = true)]
async fn backpressure_ends_with_a_wait_a_force_or_a_slot_and_is_in_nobodys_way() {
    let _sandbox = Sandbox::following_tokio();
    let breaker = Breaker::new("pressed", fixed().max_in_flight(1).build().unwrap());
    let layer = BreakerLayer::new(Arc::clone(&breaker), AnyError).backpressure();
    let service = layer.layer(service_fn(|()| ready(Reply::Ok(1))));
    let (start, ask) = (Instant::now(), || tokio::spawn(service.clone().oneshot(())));

    fail(&breaker, 3);
    let mut abandoned = service.clone();
    assert!(!is_ready(&mut abandoned));
    assert_eq!((ask().await.unwrap(), start.elapsed()), (Ok(1), 30 * SECOND));

    let (slot, asked) = (breaker.acquire().unwrap(), ask());
    sleep(SECOND).await;
    slot.record(Outcome::Success);
    assert_eq!(asked.await.unwrap(), Ok(1));

    breaker.force_open();
    let asked = ask();
    sleep(SECOND).await;
    breaker.reset();
    assert_eq!(
        (asked.await.unwrap(), start.elapsed(), breaker.snapshot().rejected),
        (Ok(1), 32 * SECOND, 0)
    );
}

#[tokio::test]
async fn over_reconnect_an_open_breaker_does_not_dial_and_its_probe_is_fresh() {
    let ((sandbox, breaker), dials) = (sandboxed(fixed()), AtomicU32::new(0));
    let dial = service_fn(|()| {
        let connection = service_fn(|()| ready(Ok::<_, BoxError>(1)));
        ready(if dials.fetch_add(1, Relaxed) < 3 {
            Err(BoxError::from("refused"))
        } else {
            Ok(connection)
        })
    });
    let mut service =
        BreakerLayer::new(Arc::clone(&breaker), AnyError).layer(Reconnect::new(dial, ()));
    for _ in 0..100 {
        service.ready().await.unwrap().call(()).await.unwrap_err();
    }
    assert_eq!(dials.load(Relaxed), 3);
    sandbox.advance(30 * SECOND);
    assert_eq!(service.ready().await.unwrap().call(()).await.unwrap(), 1);
}

#[tokio::test]
async fn nothing_is_kept_from_poll_ready_until_call() {
    let (sandbox, breaker) = sandboxed(fixed().max_in_flight(2));
    let service = ServiceBuilder::new()
        .layer(BreakerLayer::new(Arc::clone(&breaker), AnyError))
        .concurrency_limit(1)
        .service_fn(|()| ready(Reply::Ok(1)));
    let filler = service.clone().ready().await.unwrap().call(());
    let mut steer = Steer::new([service.clone()], |_: &(), _: &[_]| 0);

    // It was ready only to refuse, and now has to ask the inner service after all.
    breaker.force_open();
    assert!(is_ready(&mut steer));
    breaker.reset();
    assert_eq!(steer.call(()).await, Err(Fault::Refused(State::Closed)));
    breaker.force_open();
    assert!(is_ready(&mut steer));
    breaker.reset();
    drop(filler);
    assert_eq!(steer.call(()).await, Ok(1));
    assert_eq!(totals(&breaker.snapshot()), [1, 0, 0, 1, 1]);

    let _filler = service.clone().ready().await.unwrap().call(());
    fail(&breaker, 3);
    sandbox.advance(30 * SECOND);
    let mut given_up = service.clone();
    assert!(!is_ready(&mut given_up) && attempt(&breaker, Outcome::Success));
}

#[test]
fn a_response_that_is_polled_after_its_end_returns_its_slot_once() {
    let (_sandbox, breaker) = sandboxed(fixed().max_in_flight(1));
    let always = service_fn(|()| std::future::poll_fn(|_| Reply::Ok(1).into()));
    let mut response =
        Box::pin(BreakerLayer::new(Arc::clone(&breaker), AnyError).layer(always).call(()));
    assert!(poll_once(&mut response).is_ready());
    assert!(std::panic::catch_unwind(AssertUnwindSafe(|| poll_once(&mut response))).is_err());
    drop(response);
    assert_eq!((breaker.snapshot().in_flight, totals(&breaker.snapshot())), (0, [1, 0, 0, 0, 0]));
}
