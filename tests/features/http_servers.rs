//! No one client of a server can open its breaker, or keep it open.

use crate::common::*;
use axum::routing::{any, get};
use axum::{Router, body::Body, extract::Path};
use breaker_runtime::tower::{BreakerLayer, HttpServer};
use breaker_runtime::{Breaker, State};
use futures_util::stream;
use http::{Request, StatusCode};
use std::{future::pending, io, sync::Arc};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tower::ServiceExt;

fn routes() -> Router {
    let read = async |body| match axum::body::to_bytes(body, 100).await {
        Ok(_) => StatusCode::OK,
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR,
    };
    Router::new()
        .route("/hang", any(async |_: String| pending::<()>().await))
        .route("/upload", any(move |body: Body| read(body)))
        .route("/{status}", get(async |Path(status)| StatusCode::from_u16(status).unwrap()))
}

async fn server(breaker: &Arc<Breaker>) -> String {
    serve(routes().layer(BreakerLayer::new(Arc::clone(breaker), HttpServer))).await
}

/// Sends a request with five bytes of body, of which only `sent` arrive.
async fn begin(url: &str, path: &str, sent: &str) -> TcpStream {
    let mut socket = TcpStream::connect(&url["http://".len()..]).await.unwrap();
    let request = format!("POST {path} HTTP/1.1\r\nhost: a\r\ncontent-length: 5\r\n\r\n{sent}");
    socket.write_all(request.as_bytes()).await.unwrap();
    socket
}

async fn status(url: &str, path: &str) -> u16 {
    client().get(format!("{url}/{path}")).send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn hanging_up_breaking_an_upload_and_being_throttled_count_for_nothing() {
    let (sandbox, breaker) = sandboxed(fixed().threshold(1));
    let url = server(&breaker).await;
    for (path, sent) in [("/hang", "whole"), ("/upload", "ha")] {
        let socket = begin(&url, path, sent).await;
        until(|| breaker.snapshot().in_flight == 1).await;
        sandbox.advance(60 * SECOND);
        drop(socket);
        until(|| breaker.snapshot().in_flight == 0).await;
    }
    assert_eq!([status(&url, "429").await, status(&url, "408").await], [429, 408]);
    assert_eq!(totals(&breaker.snapshot()), [0, 0, 3, 1, 0]);
    assert_eq!([status(&url, "500").await, status(&url, "200").await], [500, 503]);
}

#[tokio::test]
async fn a_stalled_upload_gives_up_the_probes_slot_until_it_goes_on() {
    let (sandbox, breaker) = sandboxed(fixed());
    let url = server(&breaker).await;
    fail(&breaker, 3);
    sandbox.advance(30 * SECOND);

    let mut socket = begin(&url, "/hang", "wh").await;
    until(|| breaker.snapshot().in_flight == 1).await;
    assert_eq!(status(&url, "429").await, 429);
    socket.write_all(b"ole").await.unwrap();
    until(|| breaker.acquire().is_err()).await;
    drop(socket);
    until(|| breaker.snapshot().in_flight == 0).await;

    let _stalled = begin(&url, "/upload", "ha").await;
    until(|| breaker.snapshot().in_flight == 1).await;
    assert_eq!((status(&url, "200").await, breaker.state()), (200, State::Closed));
}

#[tokio::test(start_paused = true)]
async fn time_spent_on_an_upload_is_not_the_servers() {
    let _sandbox = breaker_runtime::testing::Sandbox::following_tokio();
    let breaker = Breaker::new("uploads", fixed().slow_call("1s").build().unwrap());
    let app =
        routes().layer(BreakerLayer::new(Arc::clone(&breaker), HttpServer).timeout(5 * SECOND));
    let send = async |path, seconds| {
        let late = stream::once(async move {
            tokio::time::sleep(seconds * SECOND).await;
            io::Result::Ok("whole")
        });
        let request = Request::post(path).body(Body::from_stream(late)).unwrap();
        let started = tokio::time::Instant::now();
        (app.clone().oneshot(request).await.unwrap().status().as_u16(), started.elapsed().as_secs())
    };

    assert_eq!([send("/upload", 4).await, send("/upload", 60).await], [(200, 4), (504, 5)]);
    assert_eq!(totals(&breaker.snapshot()), [1, 0, 1, 0, 0]);
    assert_eq!(send("/hang", 4).await, (504, 9));
    assert_eq!(breaker.snapshot().failures, 1);
}

#[tokio::test(start_paused = true)]
async fn a_steady_upload_outlasts_the_timeout_and_giving_up_on_one_is_not_slow() {
    let _sandbox = breaker_runtime::testing::Sandbox::following_tokio();
    let breaker = Breaker::new("steady", fixed().slow_call("1s").build().unwrap());
    let impatient = async |body: Body| {
        _ = tokio::time::timeout(3 * SECOND, axum::body::to_bytes(body, 100)).await;
        StatusCode::BAD_REQUEST
    };
    let layer = BreakerLayer::new(Arc::clone(&breaker), HttpServer).timeout(5 * SECOND);
    let app = routes().route("/impatient", any(impatient)).layer(layer);
    for (path, status) in [("/upload", 200), ("/impatient", 400)] {
        let pieces = futures_util::StreamExt::then(stream::iter(0..10), async |_| {
            tokio::time::sleep(4 * SECOND).await;
            io::Result::Ok("piece")
        });
        let request = Request::post(path).body(Body::from_stream(pieces)).unwrap();
        assert_eq!(app.clone().oneshot(request).await.unwrap().status(), status);
    }
    assert_eq!(totals(&breaker.snapshot()), [2, 0, 0, 0, 0]);
}

#[tokio::test]
async fn stalled_uploads_hold_no_slot_of_an_automatic_limit() {
    let (sandbox, breaker) = sandboxed(breaker_runtime::Config::builder().max_in_flight("auto"));
    let app = routes().layer(BreakerLayer::new(Arc::clone(&breaker), HttpServer));
    let upload = |_| {
        sandbox.advance(SECOND);
        let (last_piece, wait) = tokio::sync::oneshot::channel::<&str>();
        let request = Request::post("/hang").body(Body::from_stream(stream::once(wait))).unwrap();
        (last_piece, in_flight(app.clone().oneshot(request)))
    };
    let mut stalled: Vec<_> = (0..200).map(upload).collect();
    assert_eq!((breaker.snapshot().in_flight, breaker.snapshot().in_flight_limit), (0, None));
    let (last_piece, mut call) = stalled.remove(0);
    last_piece.send("whole").unwrap();
    assert!(poll_once(&mut call).is_pending() && breaker.snapshot().in_flight == 1);
    drop((call, stalled));
    assert_eq!(breaker.snapshot().in_flight, 0);
}

#[tokio::test]
async fn a_policy_of_your_own_can_wrap_a_servers_and_still_follow_bodies() {
    use breaker_runtime::{Outcome, Rejected, tower::Policy};
    use http::Response;

    #[derive(Clone)]
    struct Maintenance;

    impl<B: Default, E: 'static> Policy<Response<B>, E> for Maintenance {
        fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
            match result {
                Ok(response) if response.status() == 503 => Outcome::Ignored,
                _ => HttpServer.classify(result),
            }
        }

        fn refuse(&self, rejected: Rejected) -> Result<Response<B>, E> {
            HttpServer.refuse(rejected)
        }
    }

    let (_sandbox, breaker) = sandboxed(fixed());
    let broken =
        async || Body::from_stream(stream::iter([Err::<&str, _>(io::Error::other("on purpose"))]));
    let layer = BreakerLayer::new(Arc::clone(&breaker), HttpServer).policy(Maintenance);
    let url = serve(routes().route("/broken", get(broken)).layer(layer)).await;
    assert_eq!(status(&url, "503").await, 503);
    _ = client().get(format!("{url}/broken")).send().await;
    assert_eq!(totals(&breaker.snapshot()), [0, 1, 1, 0, 0]);
}
