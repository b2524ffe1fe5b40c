//! The layer, alone, under an axum server and on a tonic channel.

use crate::common::*;
use axum::{Router, extract::Path, routing::get};
use breaker_runtime::tower::{AnyError, BreakerLayer, Grpc, Http};
use breaker_runtime::{Config, Rejected, State};
use http::StatusCode;
use std::sync::Arc;
use std::task::{Context, Waker};
use tonic::{Code, Status, service::InterceptorLayer, transport::Channel};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::{BoxError, Layer, Service, ServiceBuilder, ServiceExt, service_fn};

#[tokio::test]
async fn readiness_is_the_inner_services_and_takes_no_probe_slot() {
    let (_sandbox, breaker) = sandboxed(Config::builder());
    let mut service = ServiceBuilder::new()
        .layer(BreakerLayer::new(Arc::clone(&breaker), AnyError))
        .concurrency_limit(1)
        .service_fn(async |n: u32| Ok::<_, BoxError>(n));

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
async fn a_tonic_channel_is_judged_by_grpc_status_and_refused_as_unavailable() {
    let (_reporter, health) = tonic_health::server::health_reporter();
    let break_on_request = |request: tonic::Request<()>| match request.metadata().get("break") {
        Some(_) => Err(Status::internal("on purpose")),
        None => Ok(request),
    };
    let incoming = tonic::transport::server::TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", incoming.local_addr().unwrap());
    let server = tonic::transport::Server::builder().layer(InterceptorLayer::new(break_on_request));
    tokio::spawn(server.serve_with_incoming(health, incoming));

    let (sandbox, breaker) = sandboxed(Config::builder().threshold(2));
    let channel = Channel::from_shared(url).unwrap().connect().await.unwrap();
    let mut client =
        HealthClient::new(BreakerLayer::new(Arc::clone(&breaker), Grpc).layer(channel));
    let mut check = async |service: &str, header| {
        let mut request = tonic::Request::new(HealthCheckRequest { service: service.into() });
        request.metadata_mut().insert(header, "yes".parse().unwrap());
        client.check(request).await.map_or_else(|status| status.code(), |_| Code::Ok)
    };

    for _ in 0..3 {
        assert_eq!(check("no such service", "work").await, Code::NotFound);
    }
    assert_eq!([check("", "break").await, check("", "break").await], [Code::Internal; 2]);
    assert_eq!(check("", "work").await, Code::Unavailable);
    sandbox.advance(30 * SECOND);
    assert_eq!(check("", "work").await, Code::Ok);
    assert_eq!(totals(&breaker.snapshot()), [4, 2, 0, 0, 1]);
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
