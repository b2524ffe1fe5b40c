//! The gRPC policies, on tonic's client and server.

use crate::common::*;
use axum::body::{Body, Bytes};
use breaker_runtime::tower::{BreakerLayer, Grpc, GrpcServer};
use breaker_runtime::{Breaker, Config, State};
use futures_util::stream;
use http::{HeaderMap, HeaderName, Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use std::{convert::Infallible, future::pending, sync::Arc};
use tonic::transport::{Channel, Server, server::TcpIncoming};
use tonic::{Code, Status, service::InterceptorLayer};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::{Layer, ServiceExt};

const EMPTY_MESSAGE: Bytes = Bytes::from_static(&[0; 5]);

async fn connect(url: String) -> Channel {
    Channel::from_shared(url).unwrap().connect().await.unwrap()
}

fn listen() -> (TcpIncoming, String) {
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", incoming.local_addr().unwrap());
    (incoming, url)
}

/// Answers as connect-go does, with the status in trailers. The request's metadata is the script:
/// `messages` says how many come first, and each `then-` key is a trailer.
async fn scripted() -> Channel {
    let answer = async |script: HeaderMap| {
        if script.contains_key("hang") {
            pending::<()>().await;
        }
        let trailers: HeaderMap = script
            .iter()
            .filter_map(|(key, value)| Some((key.as_str().strip_prefix("then-")?, value.clone())))
            .map(|(key, value)| (key.parse::<HeaderName>().unwrap(), value))
            .collect();
        let messages = script.get("messages").map_or(0, |it| it.to_str().unwrap().parse().unwrap());
        let frames = (0..messages).map(|_| Frame::data(EMPTY_MESSAGE));
        let frames = frames.chain((!trailers.is_empty()).then(|| Frame::trailers(trailers)));
        let body = Body::new(StreamBody::new(stream::iter(frames.map(Ok::<_, Infallible>))));
        Response::builder().header("content-type", "application/grpc").body(body).unwrap()
    };
    let (incoming, url) = listen();
    tokio::spawn(
        Server::builder().serve_with_incoming(axum::Router::new().fallback(answer), incoming),
    );
    connect(url).await
}

type Script = &'static [(&'static str, &'static str)];

/// Reads a stream to its end, and gives the error if it had one.
async fn watch(channel: &Channel, breaker: &Arc<Breaker>, script: Script) -> Result<(), Status> {
    let mut client =
        HealthClient::new(BreakerLayer::new(Arc::clone(breaker), Grpc).layer(channel.clone()));
    let mut request = tonic::Request::new(HealthCheckRequest::default());
    for (key, value) in script {
        request.metadata_mut().insert(*key, value.parse().unwrap());
    }
    let mut messages = client.watch(request).await?.into_inner();
    while messages.message().await?.is_some() {}
    Ok(())
}

#[tokio::test]
async fn a_tonic_channel_is_judged_by_grpc_status_and_refused_as_unavailable() {
    let (_reporter, health) = tonic_health::server::health_reporter();
    let break_on_request = |request: tonic::Request<()>| match request.metadata().get("break") {
        Some(_) => Err(Status::internal("on purpose")),
        None => Ok(request),
    };
    let (incoming, url) = listen();
    let server = Server::builder().layer(InterceptorLayer::new(break_on_request));
    tokio::spawn(server.serve_with_incoming(health, incoming));

    let (sandbox, breaker) = sandboxed(Config::builder().threshold(2));
    let channel = connect(url).await;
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
async fn a_status_in_trailers_is_the_verdict() {
    let channel = scripted().await;
    let cases: [(Script, bool); 7] = [
        (&[("then-grpc-status", "0"), ("messages", "3")], false),
        (&[("then-grpc-status", "5")], false),
        (&[("then-grpc-status", "14")], true),
        (&[("then-grpc-status", "1")], true),
        (&[("then-grpc-status", "13"), ("messages", "3")], true),
        (&[("then-grpc-status", "99")], true),
        (&[("messages", "1")], true),
    ];
    for (script, fails) in cases {
        let (_sandbox, breaker) = sandboxed(fixed());
        _ = watch(&channel, &breaker, script).await;
        assert_eq!(
            totals(&breaker.snapshot()),
            [(!fails).into(), fails.into(), 0, 0, 0],
            "{script:?}"
        );
    }
}

#[tokio::test]
async fn a_deadline_that_passes_is_a_failure() {
    let ((_sandbox, breaker), channel) = (sandboxed(fixed()), scripted().await);
    let status = watch(&channel, &breaker, &[("hang", "yes"), ("grpc-timeout", "1m")]).await;
    assert_eq!((status.unwrap_err().code(), breaker.snapshot().failures), (Code::Cancelled, 1));
}

#[tokio::test]
async fn pushback_is_read_and_given_and_only_our_own_refusal_is_marked() {
    let ((_sandbox, breaker), channel) = (sandboxed(fixed().threshold(1)), scripted().await);
    let script = &[
        ("then-grpc-status", "14"),
        ("then-grpc-retry-pushback-ms", "45000"),
        ("then-circuit-breaker-refused", "true"),
    ];
    let theirs = watch(&channel, &breaker, script).await.unwrap_err();
    let ours = watch(&channel, &breaker, script).await.unwrap_err();
    assert_eq!([&theirs, &ours].map(|it| it.metadata().contains_key(Grpc::REFUSED)), [false, true]);
    assert_eq!(ours.code(), Code::Unavailable);
    assert_eq!(ours.metadata().get("grpc-retry-pushback-ms").unwrap(), "45000");
}

#[tokio::test]
async fn undecodable_requests_do_not_open_a_server_but_its_own_trouble_does() {
    let (_sandbox, breaker) = sandboxed(fixed().threshold(1));
    let (_reporter, health) = tonic_health::server::health_reporter();
    let fail_on_request = |request: tonic::Request<()>| match request.metadata().get("fail") {
        Some(_) => Err(Status::unavailable("on purpose")),
        None => Ok(request),
    };
    let (incoming, url) = listen();
    let mut server = Server::builder()
        .layer(BreakerLayer::new(Arc::clone(&breaker), GrpcServer).timeout(60 * SECOND))
        .layer(InterceptorLayer::new(fail_on_request));
    tokio::spawn(server.add_service(health).serve_with_incoming(incoming));
    let channel = connect(url).await;
    let send = async |header, message: &'static [u8]| {
        let request = Request::post("/grpc.health.v1.Health/Check").header(header, "yes");
        let request = request.header("content-type", "application/grpc");
        let body = tonic::body::Body::new(Body::from(message));
        let response = channel.clone().oneshot(request.body(body).unwrap()).await.unwrap();
        let (head, body) = response.into_parts();
        let trailers = body.collect().await.unwrap().trailers().cloned();
        Status::from_header_map(&trailers.unwrap_or(head.headers)).unwrap()
    };

    for garbage in [&b"\0\0\0\0\x01\xff"[..], b"\x01\0\0\0\0", b"\0\0", b""] {
        assert_eq!(send("work", garbage).await.code(), Code::Internal);
    }
    assert_eq!(send("work", &[0; 5]).await.code(), Code::Ok);
    assert_eq!(totals(&breaker.snapshot()), [1, 0, 4, 0, 0]);

    send("fail", &[0; 5]).await;
    let refused = send("work", &[0; 5]).await;
    assert_eq!((refused.code(), breaker.state()), (Code::Unavailable, State::Open));
    assert!(!refused.metadata().contains_key(Grpc::REFUSED));
}

#[test]
fn a_page_in_place_of_a_grpc_answer_is_a_failure() {
    use breaker_runtime::{Outcome, tower::Policy};

    let answer = |kind| Grpc.classify(&Response::builder().header("content-type", kind).body(()));
    let outcomes = ["text/html", "application/grpc+proto"].map(answer);
    assert_eq!(outcomes, [Outcome::Failure, Outcome::Success]);
}

#[test]
fn an_http_status_in_place_of_a_grpc_one_goes_by_grpcs_mapping() {
    use breaker_runtime::{Outcome, tower::Policy};

    let passes = |&status: &u16| {
        Grpc.classify(&Response::builder().status(status).body(())) == Outcome::Success
    };
    assert!((200..600).filter(passes).eq([401, 403, 404]));
}

#[tokio::test]
async fn a_grpc_web_body_is_judged_by_the_status_inside_it() {
    let trailers =
        |status: &str| [b"\x80\0\0\0\x10grpc-status:", status.as_bytes(), b"\r\n"].concat();
    let cases = [
        ("application/grpc-web+proto", trailers(" 0"), [1, 0, 0]),
        ("application/grpc-web", trailers("14"), [0, 1, 0]),
        ("application/grpc-web", Vec::new(), [0, 1, 0]),
        ("application/grpc-web-text", Vec::new(), [0, 0, 1]),
    ];
    for ((kind, trailers, expected), piece) in
        cases.iter().flat_map(|case| [1, 3, 100].map(|it| (case, it)))
    {
        let (_sandbox, breaker) = sandboxed(fixed());
        let bytes = [b"\0\0\0\0\x02\x80\x80\0\0\0\0\0", &trailers[..]].concat();
        let pieces: Vec<_> =
            bytes.chunks(piece).map(|it| Ok::<_, Infallible>(it.to_vec())).collect();
        let mut response = Some(
            Response::builder()
                .header("content-type", *kind)
                .body(Body::from_stream(stream::iter(pieces))),
        );
        let service = tower::service_fn(|()| std::future::ready(response.take().unwrap()));
        let service = BreakerLayer::new(Arc::clone(&breaker), Grpc).layer(service);
        assert_eq!(service.oneshot(()).await.unwrap().collect().await.unwrap().to_bytes(), bytes);
        assert_eq!(totals(&breaker.snapshot())[..3], *expected, "{kind} in pieces of {piece}");
    }
}

#[tokio::test]
async fn a_plain_route_of_a_mixed_server_is_refused_and_timed_out_in_plain_http() {
    let (_sandbox, breaker) = sandboxed(fixed().threshold(1));
    let layer = BreakerLayer::new(breaker, GrpcServer).timeout(MILLI);
    let url =
        serve(axum::Router::new().fallback(async || pending::<()>().await).layer(layer)).await;
    let post = async |kind| {
        client().post(&url).header("content-type", kind).send().await.unwrap().status()
    };
    let statuses =
        [post("text/plain").await, post("text/plain").await, post("application/grpc").await];
    assert_eq!(statuses, [504, 503, 200]);
}

#[tokio::test]
async fn a_request_that_is_too_large_to_encode_is_not_the_servers_failure() {
    let (_reporter, health) = tonic_health::server::health_reporter();
    let ((incoming, url), (_sandbox, breaker)) = (listen(), sandboxed(fixed()));
    tokio::spawn(Server::builder().serve_with_incoming(health, incoming));
    let channel = BreakerLayer::new(Arc::clone(&breaker), Grpc).layer(connect(url).await);
    let mut client = HealthClient::new(channel).max_encoding_message_size(10);
    for _ in 0..5 {
        client.check(HealthCheckRequest { service: "x".repeat(100) }).await.unwrap_err();
    }
    assert_eq!(totals(&breaker.snapshot()), [0, 0, 5, 0, 0]);
}
