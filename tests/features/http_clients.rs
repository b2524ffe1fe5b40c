//! The layer over hyper's and reqwest's clients.

use crate::common::*;
use axum::{Router, body::Body, routing::any};
use breaker_runtime::tower::{BreakerLayer, Http, HttpClient};
use breaker_runtime::{Config, Outcome, Rejected, State, TimedOut};
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use std::{io, sync::Arc};
use tower::{Layer, ServiceExt};

/// Its first piece is sent, and then it breaks.
fn breaking() -> Body {
    let error = async {
        tokio::task::yield_now().await;
        Err(io::Error::other("on purpose"))
    };
    Body::from_stream(stream::iter([Ok("half")]).chain(stream::once(error)))
}

async fn server() -> String {
    let router = Router::new().route("/whole", any(async |_: String| "whole"));
    serve(router.route("/broken", any(async || breaking()))).await
}

#[tokio::test]
async fn over_hyper_a_body_that_breaks_fails_and_a_refusal_is_an_error() {
    let ((_sandbox, breaker), url) = (sandboxed(fixed().threshold(1)), server().await);
    let hyper = Client::builder(TokioExecutor::new()).build_http();
    let service = BreakerLayer::new(Arc::clone(&breaker), HttpClient).layer(hyper);
    let send = |path, body| {
        service.clone().oneshot(http::Request::post(format!("{url}/{path}")).body(body).unwrap())
    };

    let whole = send("whole", Body::empty()).await.unwrap();
    assert_eq!(whole.collect().await.unwrap().to_bytes(), "whole");
    assert_eq!(send("broken", Body::empty()).await.unwrap().status(), 200);
    assert!(send("whole", breaking()).await.is_err());
    assert_eq!(totals(&breaker.snapshot()), [2, 0, 1, 0, 0]);

    assert!(send("broken", Body::empty()).await.unwrap().collect().await.is_err());
    assert!(send("whole", Body::empty()).await.unwrap_err().is::<Rejected>());
}

#[tokio::test]
async fn over_reqwest_the_response_keeps_its_type_and_its_facts() {
    let ((_sandbox, breaker), url) = (sandboxed(fixed().threshold(1)), server().await);
    let service = BreakerLayer::new(Arc::clone(&breaker), HttpClient).layer(client());
    let get =
        |path| service.clone().oneshot(client().get(format!("{url}/{path}")).build().unwrap());

    let whole: reqwest::Response = get("whole").await.unwrap();
    assert_eq!((whole.url().path(), whole.content_length()), ("/whole", Some(5)));
    assert!(whole.remote_addr().is_some());
    assert_eq!(whole.text().await.unwrap(), "whole");
    assert!(get("broken").await.unwrap().text().await.is_err());
    assert_eq!(breaker.state(), State::Open);
    assert!(get("whole").await.unwrap_err().is::<Rejected>());
}

#[tokio::test]
async fn the_callers_own_broken_upload_is_ignored_under_any_policy_and_protocol() {
    for is_http2 in [false, true] {
        let ((_sandbox, breaker), url) = (sandboxed(fixed()), server().await);
        let hyper = Client::builder(TokioExecutor::new()).http2_only(is_http2).build_http();
        let request = || http::Request::post(format!("{url}/whole")).body(breaking()).unwrap();
        let layer = BreakerLayer::new(Arc::clone(&breaker), Http);
        assert!(layer.layer(hyper.clone()).oneshot(request()).await.is_err());
        let layer = BreakerLayer::new(Arc::clone(&breaker), HttpClient);
        assert!(layer.layer(hyper).oneshot(request()).await.is_err());
        assert_eq!(totals(&breaker.snapshot()), [0, 0, 2, 0, 0], "{is_http2}");
    }
}

#[tokio::test]
async fn a_404_is_no_failure_through_reqwest_middleware() {
    use breaker_runtime::http::classify_result;

    let (url, client) = (server().await, reqwest_middleware::ClientBuilder::new(client()).build());
    let get = async || -> reqwest_middleware::Result<_> {
        Ok(client.get(format!("{url}/missing")).send().await?.error_for_status()?)
    };
    let outcomes =
        [classify_result(&get().await), classify_result(&get().await.map_err(anyhow::Error::from))];
    assert_eq!(outcomes, [Outcome::Success; 2]);
}

#[tokio::test]
async fn another_breakers_refusal_is_ignored() {
    let ((_sandbox, host), url) = (sandboxed(fixed()), server().await);
    let shared = breaker_runtime::Breaker::new("shared", Config::default());
    shared.force_open();
    let hyper = Client::builder(TokioExecutor::new()).build_http();
    let request = || http::Request::get(&url).body(Body::empty()).unwrap();
    let as_error = BreakerLayer::new(Arc::clone(&shared), HttpClient).layer(hyper.clone());
    let as_response = BreakerLayer::new(shared, Http).layer(hyper);
    let layer = BreakerLayer::new(Arc::clone(&host), HttpClient);
    assert!(layer.layer(as_error).oneshot(request()).await.is_err());
    assert_eq!(layer.layer(as_response).oneshot(request()).await.unwrap().status(), 503);
    assert_eq!(totals(&host.snapshot()), [0, 0, 2, 0, 0]);
}

/// Sends one event, and then nothing.
async fn stalling_server() -> String {
    let events = || stream::iter([io::Result::Ok("data: 1\n\n")]).chain(stream::pending());
    serve(Router::new().fallback(async move || Body::from_stream(events()))).await
}

#[tokio::test]
async fn an_idle_timeout_ends_a_body_that_stalls() {
    let ((_sandbox, breaker), url) = (sandboxed(fixed()), stalling_server().await);
    let layer = BreakerLayer::new(Arc::clone(&breaker), HttpClient).idle_timeout(50 * MILLI);
    let hyper = layer.layer(Client::builder(TokioExecutor::new()).build_http());
    let response =
        hyper.oneshot(http::Request::get(&url).body(Body::empty()).unwrap()).await.unwrap();
    assert!(response.collect().await.unwrap_err().is::<TimedOut>());
    let response =
        layer.layer(client()).oneshot(client().get(&url).build().unwrap()).await.unwrap();
    assert!(response.text().await.is_err());
    assert_eq!(breaker.snapshot().timed_out, 2);
}

#[tokio::test]
async fn with_no_options_a_reader_who_gives_up_on_a_stalled_body_counts_a_hang() {
    let (sandbox, breaker) = sandboxed(Config::builder());
    let service = BreakerLayer::new(Arc::clone(&breaker), HttpClient).layer(client());
    let get = |url: &str| service.clone().oneshot(client().get(url).build().unwrap());
    let (whole, stalling) = (format!("{}/whole", server().await), stalling_server().await);
    for _ in 0..5 {
        get(&whole).await.unwrap().text().await.unwrap();
    }
    for _ in 0..3 {
        let mut response = get(&stalling).await.unwrap();
        response.chunk().await.unwrap();
        drop(in_flight(response.chunk()));
        sandbox.advance(10 * SECOND);
    }
    assert_eq!((breaker.snapshot().hung, breaker.state()), (3, State::Open));
}
