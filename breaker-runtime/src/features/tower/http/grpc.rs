//! The policies for gRPC.

use super::{HttpServer, adapters::Protocol, response_body::AtEnd};
use crate::http::{advised_wait, classify};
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
/// `DATA_LOSS` fail, as does a response that ends with no status, and whatever
/// [`Http`](super::Http) fails. `grpc-retry-pushback-ms` gives [`Outcome::RetryAfter`].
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
#[derive(Clone, Copy, Debug)]
pub struct GrpcServer;

impl<B: Default, E: 'static> Policy<Response<B>, E> for Grpc {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        match (status_in_head(result), result) {
            (Some(head), _) => for_client(Some(head)),
            // Something else has answered in the server's place, such as a proxy's error page.
            (None, Ok(it)) if it.status() == StatusCode::OK && subtype(it.headers()).is_none() => {
                Outcome::Failure
            }
            _ => classify(result),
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
        status_in_head(result)
            .map_or_else(|| HttpServer.classify(result), |head| for_server(Some(head)))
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

impl Protocol for Grpc {
    fn receive(head: &mut Parts) {
        head.headers.remove(Self::REFUSED);
    }

    fn at_end(head: &Parts) -> AtEnd {
        if !expects_trailers(head) {
            return |_| Outcome::Success;
        }
        |mut trailers| {
            trailers.iter_mut().for_each(|trailers| _ = trailers.remove(Self::REFUSED));
            for_client(trailers.as_deref())
        }
    }
}

impl Protocol for GrpcServer {
    fn at_end(head: &Parts) -> AtEnd {
        if expects_trailers(head) { |it| for_server(it.as_deref()) } else { |_| Outcome::Success }
    }
}

fn status_in_head<B, E>(result: &Result<Response<B>, E>) -> Option<&HeaderMap> {
    result.as_ref().ok().map(Response::headers).filter(|head| head.contains_key(STATUS))
}

/// gRPC-Web keeps its trailers inside the body, and a server may have plain HTTP routes too.
fn expects_trailers(head: &Parts) -> bool {
    head.status == StatusCode::OK
        && !head.headers.contains_key(STATUS)
        && subtype(&head.headers).is_some_and(|rest| !rest.starts_with(b"-web"))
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
