//! The policies for gRPC.

use super::response_body::{End, JudgeTrailers};
use super::{HttpServer, adapters::ReadHead};
use crate::http::{Head, advised_wait, classify};
use crate::tower::{Policy, TimeoutPolicy};
use crate::{Outcome, Rejected, TimedOut};
use http::{HeaderMap, HeaderValue, Response, StatusCode, header::CONTENT_TYPE, response::Parts};
use std::time::Duration;

const STATUS: &str = "grpc-status";
const PUSHBACK: &str = "grpc-retry-pushback-ms";

const CANCELLED: u8 = 1;
const UNKNOWN: u8 = 2;
const DEADLINE_EXCEEDED: u8 = 4;
const RESOURCE_EXHAUSTED: u8 = 8;
const INTERNAL: u8 = 13;
const UNAVAILABLE: u8 = 14;
const DATA_LOSS: u8 = 15;
const LAST_CODE: u8 = 16;

/// For a gRPC client. It judges by `grpc-status`, in the head or in the trailers.
///
/// `CANCELLED`, `UNKNOWN`, `DEADLINE_EXCEEDED`, `RESOURCE_EXHAUSTED`, `INTERNAL`, `UNAVAILABLE` and
/// `DATA_LOSS` fail, as does a response that ends with no status. An HTTP status in its place goes by
/// gRPC's own mapping, so all but 401, 403 and 404 fail. Errors are boxed. `grpc-retry-pushback-ms` gives [`Outcome::RetryAfter`].
///
/// It refuses with `UNAVAILABLE`, and gives the wait as `grpc-retry-pushback-ms`. A timeout is
/// `DEADLINE_EXCEEDED`.
#[derive(Clone, Copy, Debug)]
pub struct Grpc;

impl Grpc {
    /// The metadata key that marks this client's own refusals, whose request was never sent. The
    /// layer removes it from whatever the server sends.
    pub const REFUSED: &str = "circuit-breaker-refused";
}

/// For a gRPC server. Only `UNKNOWN`, `UNAVAILABLE` and `DATA_LOSS` fail.
///
/// It ignores what [`HttpServer`] ignores, and the statuses that one client can bring about:
/// `CANCELLED`, `DEADLINE_EXCEEDED`, `RESOURCE_EXHAUSTED`, and `INTERNAL`, which is also how tonic
/// answers a request that it cannot decode. It refuses as [`Grpc`] does, without the mark.
///
/// A request that is not gRPC is judged and answered as by [`HttpServer`]. Keep the layer's `timeout` below
/// tonic's own, which drops a call just as a client does who hangs up.
#[derive(Clone, Copy, Debug)]
pub struct GrpcServer;

impl<B: Default, E: 'static> Policy<Response<B>, E> for Grpc {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        let response = match result {
            Ok(response) if !is_unjudged(response) => response,
            Ok(_) => return Outcome::Ignored,
            Err(_) => return classify(result),
        };
        match response.status() {
            _ if response.headers().contains_key(STATUS) => for_client(Some(response.headers())),
            StatusCode::OK if subtype(response.headers()).is_some() => Outcome::Success,
            // These stand for `UNAUTHENTICATED`, `PERMISSION_DENIED` and `UNIMPLEMENTED`.
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => {
                Outcome::Success
            }
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => classify(result),
            // Something else has answered in the server's place, such as a proxy's error page.
            _ => Outcome::Failure,
        }
    }

    fn refuse(&self, rejected: Rejected) -> Result<Response<B>, E> {
        let mut response = refusal(rejected);
        response.headers_mut().insert(Self::REFUSED, HeaderValue::from_static("true"));
        Ok(response)
    }
}

impl<B: Default, E: 'static> Policy<Response<B>, E> for GrpcServer {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        match result {
            Ok(response) if is_unjudged(response) => Outcome::Ignored,
            Ok(response) if response.headers().contains_key(STATUS) => {
                for_server(Some(response.headers()))
            }
            _ => HttpServer.classify(result),
        }
    }

    fn refuse(&self, rejected: Rejected) -> Result<Response<B>, E> {
        Ok(refusal(rejected))
    }
}

impl<B: Default, E: 'static> TimeoutPolicy<Response<B>, E> for Grpc {
    fn time_out(&self, _: TimedOut) -> Result<Response<B>, E> {
        Ok(trailers_only(DEADLINE_EXCEEDED, "timed out in a circuit breaker"))
    }
}

impl<B: Default, E: 'static> TimeoutPolicy<Response<B>, E> for GrpcServer {
    fn time_out(&self, timed_out: TimedOut) -> Result<Response<B>, E> {
        Grpc.time_out(timed_out)
    }
}

/// [`GrpcServer`] for one request. A gRPC refusal is a `200 OK`, which any other caller would take for a success.
#[derive(Clone, Copy, Debug)]
pub struct GrpcOrHttp {
    is_grpc: bool,
}

impl GrpcOrHttp {
    pub(super) fn for_request(headers: &HeaderMap) -> Self {
        Self { is_grpc: subtype(headers).is_some() }
    }
}

impl<B: Default, E: 'static> Policy<Response<B>, E> for GrpcOrHttp {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        GrpcServer.classify(result)
    }

    fn refuse(&self, rejected: Rejected) -> Result<Response<B>, E> {
        if self.is_grpc { GrpcServer.refuse(rejected) } else { HttpServer.refuse(rejected) }
    }
}

impl<B: Default, E: 'static> TimeoutPolicy<Response<B>, E> for GrpcOrHttp {
    fn time_out(&self, timed_out: TimedOut) -> Result<Response<B>, E> {
        if self.is_grpc { GrpcServer.time_out(timed_out) } else { HttpServer.time_out(timed_out) }
    }
}

impl ReadHead for Grpc {
    fn read(head: &mut Parts) -> End {
        head.headers.remove(Self::REFUSED);
        end(head, |mut trailers| {
            trailers.iter_mut().for_each(|trailers| _ = trailers.remove(Self::REFUSED));
            for_client(trailers.as_deref())
        })
    }
}

impl ReadHead for GrpcOrHttp {
    fn read(head: &mut Parts) -> End {
        end(head, |trailers| for_server(trailers.as_deref()))
    }
}

fn end(head: &Parts, judge: JudgeTrailers) -> End {
    let has_status = head.status != StatusCode::OK || head.headers.contains_key(STATUS);
    match subtype(&head.headers).filter(|_| !has_status) {
        Some(subtype) if subtype.starts_with(b"-web") => End::Inside(Box::default(), judge),
        Some(_) => End::Trailers(judge),
        None => End::Success,
    }
}

/// Whether it is another breaker's refusal, or gRPC-Web in base64. We read no successes in that, so its
/// failures alone must not count either.
fn is_unjudged<B>(response: &Response<B>) -> bool {
    response.is_refusal()
        || subtype(response.headers()).is_some_and(|it| it.starts_with(b"-web-text"))
}

/// What follows `application/grpc` in the content type, if it is that.
fn subtype(head: &HeaderMap) -> Option<&[u8]> {
    head.get(CONTENT_TYPE)?.as_bytes().strip_prefix(b"application/grpc")
}

fn for_client(metadata: Option<&HeaderMap>) -> Outcome {
    match code(metadata) {
        CANCELLED | UNKNOWN | DEADLINE_EXCEEDED | RESOURCE_EXHAUSTED | INTERNAL | UNAVAILABLE
        | DATA_LOSS => {
            // A negative pushback means "do not retry", which says nothing about the next call.
            let wait = number(metadata, PUSHBACK).filter(|&milliseconds| milliseconds > 0);
            wait.map(Duration::from_millis).map_or(Outcome::Failure, Outcome::RetryAfter)
        }
        _ => Outcome::Success,
    }
}

fn for_server(metadata: Option<&HeaderMap>) -> Outcome {
    match code(metadata) {
        CANCELLED | DEADLINE_EXCEEDED | RESOURCE_EXHAUSTED | INTERNAL => Outcome::Ignored,
        _ => for_client(metadata),
    }
}

/// A status that is missing or is not in the protocol reads as `UNKNOWN`, as it does in tonic.
fn code(metadata: Option<&HeaderMap>) -> u8 {
    number(metadata, STATUS).filter(|&code| code <= LAST_CODE).unwrap_or(UNKNOWN)
}

fn number<N: std::str::FromStr>(metadata: Option<&HeaderMap>, key: &str) -> Option<N> {
    metadata?.get(key)?.to_str().ok()?.parse().ok()
}

fn refusal<B: Default>(rejected: Rejected) -> Response<B> {
    let milliseconds = advised_wait(&rejected).as_nanos().div_ceil(1_000_000) as u64;
    let mut response = trailers_only(UNAVAILABLE, "refused by a circuit breaker");
    response.headers_mut().insert(PUSHBACK, milliseconds.into());
    response.extensions_mut().insert(rejected);
    response
}

fn trailers_only<B: Default>(code: u8, message: &'static str) -> Response<B> {
    let mut response = Response::<B>::default();
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    headers.insert(STATUS, u16::from(code).into());
    headers.insert("grpc-message", HeaderValue::from_static(message));
    response
}
