//! Judging HTTP responses, and a refusal as one.

use crate::common::*;
use anyhow::Context;
use axum::extract::Path;
use breaker_runtime::{Outcome, http::classify};
use http::{Response, StatusCode};
use std::time::{Duration, SystemTime};

fn judge(status: u16, headers: &[(&str, &str)]) -> Outcome {
    let response = Response::builder().status(status);
    classify(
        &headers
            .iter()
            .fold(response, |it, (name, value)| it.header(*name, value.as_bytes()))
            .body(()),
    )
}

#[test]
fn only_408_429_and_a_5xx_that_does_not_blame_the_request_fail() {
    let judged_as = |outcome| (100..600).filter(move |&status| judge(status, &[]) == outcome);
    assert!(
        judged_as(Outcome::Failure).eq([408, 429, 500, 502, 503, 504].into_iter().chain(506..600))
    );
    assert!(judged_as(Outcome::Ignored).eq([501, 505]));
}

#[test]
fn retry_after_counts_on_429_and_503_in_seconds_or_as_a_date() {
    let after = |seconds| Outcome::RetryAfter(Duration::from_secs(seconds));
    assert_eq!(judge(429, &[("retry-after", "120")]), after(120));
    assert_eq!(judge(503, &[("retry-after", "99999999999999999999999")]), after(u64::MAX));
    assert_eq!(judge(500, &[("retry-after", "120")]), Outcome::Failure);
    assert_eq!(judge(301, &[("retry-after", "120")]), Outcome::Success);

    let slow_clock = [
        ("date", "Sun, 06 Nov 1994 08:49:37 GMT"),
        ("retry-after", "Sun, 06 Nov 1994 08:50:07 GMT"),
    ];
    assert_eq!(judge(503, &slow_clock), after(30));
    let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + 3600 * SECOND);
    let outcome = judge(503, &[("retry-after", &in_an_hour)]);
    assert!(
        matches!(outcome, Outcome::RetryAfter(wait) if (3500..=3600).contains(&wait.as_secs()))
    );
}

#[test]
fn a_malformed_zero_or_past_retry_after_is_a_plain_failure() {
    for value in ["", "soon", "-5", "+5", "1.5", "0", "Sun, 06 Nov 1994 08:49:37 GMT", "é"] {
        assert_eq!(judge(503, &[("retry-after", value)]), Outcome::Failure, "{value}");
    }
}

#[tokio::test]
async fn reqwest_responses_and_transport_errors_are_judged_alike() {
    let echo = async |Path(status)| (StatusCode::from_u16(status).unwrap(), [("retry-after", "7")]);
    let url = serve(axum::Router::new().route("/{status}", axum::routing::get(echo))).await;
    let get = async |url: String| classify(&client().get(url).send().await);
    assert_eq!(get(format!("{url}/404")).await, Outcome::Success);
    assert_eq!(get(format!("{url}/429")).await, Outcome::RetryAfter(7 * SECOND));
    for (status, outcome) in
        [(200, Outcome::Success), (404, Outcome::Success), (500, Outcome::Failure)]
    {
        let response = client().get(format!("{url}/{status}")).send().await.unwrap();
        let length = response.error_for_status().map(|it| it.content_length());
        assert_eq!(breaker_runtime::http::classify_result(&length.context("fetching")), outcome);
    }

    let hangs_up = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", hangs_up.local_addr().unwrap());
    tokio::spawn(async move { drop(hangs_up.accept().await) });
    assert_eq!(get(url).await, Outcome::Failure);
}

#[test]
fn a_refusal_is_a_503_with_the_wait_rounded_up() {
    let (sandbox, breaker) = sandboxed(fixed());
    let answer = || {
        let response = Response::<String>::from(breaker.acquire().unwrap_err());
        format!("{} {:?}", response.status().as_u16(), response.headers()["retry-after"])
    };
    fail(&breaker, 3);
    sandbox.advance(10_900 * MILLI);
    assert_eq!(answer(), r#"503 "20""#);
    breaker.force_open();
    assert_eq!(answer(), r#"503 "1""#);
}

#[tokio::test]
async fn a_request_that_cannot_be_built_is_ignored_however_its_error_is_wrapped() {
    fn judge<E: 'static>(error: E) -> Outcome {
        classify(&Err::<Response<()>, E>(error))
    }

    let send = async || client().get("http://127.0.0.1/").bearer_auth("token\n").send().await;
    let error = async || send().await.unwrap_err();
    let outcomes = [
        classify(&send().await),
        judge(Box::new(error().await)),
        judge(anyhow::Error::from(error().await).context("fetching")),
        judge(tower::BoxError::from(error().await)),
        judge(Box::<dyn std::error::Error>::from(error().await)),
        judge(std::io::Error::other(error().await)),
        judge(anyhow::Error::from(std::io::Error::other(error().await))),
        judge(http::Request::get("not a uri").body(()).unwrap_err()),
    ];
    assert_eq!(outcomes, [Outcome::Ignored; 8]);
    assert_eq!([judge(anyhow::anyhow!("down")), judge(Fault::Down)], [Outcome::Failure; 2]);
}

#[tokio::test]
async fn an_axum_handler_can_return_a_refusal() {
    let (_sandbox, breaker) = sandboxed(fixed());
    fail(&breaker, 3);
    let handler = async move || breaker.acquire().map(|_| "served");
    let url = serve(axum::Router::new().route("/", axum::routing::get(handler))).await;
    let refused = client().get(url).send().await.unwrap();
    assert!(refused.status() == 503 && refused.headers()["retry-after"] == "30");
}
