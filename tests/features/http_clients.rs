//! The layer over hyper's and reqwest's clients.

use crate::common::*;
use axum::{Router, body::Body, routing::any};
use breaker_runtime::tower::{BreakerLayer, HttpClient};
use breaker_runtime::{Rejected, State};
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
