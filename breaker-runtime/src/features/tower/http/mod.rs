//! The policies for HTTP.

mod adapters;
mod grpc;
mod grpc_web;
mod request_body;
#[cfg(all(feature = "reqwest", not(target_family = "wasm")))]
mod reqwest;
mod response_body;

use super::{Policy, TimeoutPolicy};
use crate::http::{Head, classify};
use crate::{Outcome, Rejected, TimedOut};
pub use grpc::{Grpc, GrpcServer};
use http::{Response, StatusCode};
pub use request_body::RequestBody;
pub use response_body::ResponseBody;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// For a client or a proxy that wants a response either way. It judges by
/// [`http::classify`](crate::http::classify), and a body that breaks is a failure. It refuses with a
/// 503 and `Retry-After`, and a timeout is a 504.
#[derive(Clone, Copy, Debug)]
pub struct Http;

/// For hyper's or reqwest's client. It judges as [`Http`] does. A refusal or a timeout is an `Err`,
/// and every error is boxed.
#[derive(Clone, Copy, Debug)]
pub struct HttpClient;

/// For a server. It judges and answers as [`Http`] does, but counts nothing that one client can
/// bring about: a 408 or a 429, hanging up, or an upload that stalls or breaks.
#[derive(Clone, Copy, Debug)]
pub struct HttpServer;

impl<B: Default, E: 'static> Policy<Response<B>, E> for Http {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        classify(result)
    }

    fn refuse(&self, rejected: Rejected) -> Result<Response<B>, E> {
        Ok(rejected.into())
    }
}

impl<B: Default, E: 'static> TimeoutPolicy<Response<B>, E> for Http {
    fn time_out(&self, timed_out: TimedOut) -> Result<Response<B>, E> {
        Ok(timed_out.into())
    }
}

impl<R: Head> Policy<R, BoxError> for HttpClient {
    fn classify(&self, result: &Result<R, BoxError>) -> Outcome {
        classify(result)
    }

    fn refuse(&self, rejected: Rejected) -> Result<R, BoxError> {
        Err(rejected.into())
    }
}

impl<R: Head> TimeoutPolicy<R, BoxError> for HttpClient {
    fn time_out(&self, timed_out: TimedOut) -> Result<R, BoxError> {
        Err(timed_out.into())
    }
}

impl<B: Default, E: 'static> Policy<Response<B>, E> for HttpServer {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        match result.as_ref().map(Response::status) {
            Ok(StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS) => Outcome::Ignored,
            _ => classify(result),
        }
    }

    fn refuse(&self, rejected: Rejected) -> Result<Response<B>, E> {
        Http.refuse(rejected)
    }
}

impl<B: Default, E: 'static> TimeoutPolicy<Response<B>, E> for HttpServer {
    fn time_out(&self, timed_out: TimedOut) -> Result<Response<B>, E> {
        Http.time_out(timed_out)
    }
}
