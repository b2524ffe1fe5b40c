//! What a layer counts as a failure, and how it answers a refusal.

use crate::{Outcome, Rejected};
#[cfg(feature = "http")]
use http::{HeaderValue, Response, header::CONTENT_TYPE};

/// The `classify` and `fallback` of a layer. It is cloned for each request.
pub trait Policy<T, E>: Clone {
    /// Judges what the inner service answered.
    fn classify(&self, result: &Result<T, E>) -> Outcome;

    /// Answers a request that the inner service never saw.
    fn refuse(&self, rejected: Rejected) -> Result<T, E>;
}

/// Every `Err` fails, and a refusal is `Err(E::from(Rejected))`, which `tower::BoxError` has.
#[derive(Clone, Copy, Debug)]
pub struct AnyError;

impl<T, E: From<Rejected>> Policy<T, E> for AnyError {
    #[inline]
    fn classify(&self, result: &Result<T, E>) -> Outcome {
        Outcome::of(result)
    }

    #[inline]
    fn refuse(&self, rejected: Rejected) -> Result<T, E> {
        Err(rejected.into())
    }
}

/// Judges by [`http::classify`](crate::http::classify), and refuses with a 503 and `Retry-After`.
#[cfg(feature = "http")]
#[derive(Clone, Copy, Debug)]
pub struct Http;

#[cfg(feature = "http")]
impl<B: Default, E> Policy<Response<B>, E> for Http {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        crate::http::classify(result)
    }

    fn refuse(&self, rejected: Rejected) -> Result<Response<B>, E> {
        Ok(rejected.into())
    }
}

/// Judges by the `grpc-status` header, and refuses with `UNAVAILABLE`.
///
/// `UNKNOWN`, `DEADLINE_EXCEEDED`, `RESOURCE_EXHAUSTED`, `INTERNAL`, `UNAVAILABLE` and `DATA_LOSS`
/// fail, as does whatever [`Http`] fails. **A status that is sent only in trailers goes unseen**:
/// a stream that breaks after its first message counts as a success. To count those, put the
/// attribute on the function that reads the stream.
#[cfg(feature = "http")]
#[derive(Clone, Copy, Debug)]
pub struct Grpc;

#[cfg(feature = "http")]
impl<B: Default, E> Policy<Response<B>, E> for Grpc {
    fn classify(&self, result: &Result<Response<B>, E>) -> Outcome {
        let status = result.as_ref().ok().and_then(|it| it.headers().get("grpc-status"));
        match status.map(HeaderValue::as_bytes) {
            Some(b"2" | b"4" | b"8" | b"13" | b"14" | b"15") => Outcome::Failure,
            _ => crate::http::classify(result),
        }
    }

    fn refuse(&self, _: Rejected) -> Result<Response<B>, E> {
        let mut response = Response::<B>::default();
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
        headers.insert("grpc-status", HeaderValue::from_static("14"));
        headers.insert("grpc-message", HeaderValue::from_static("refused by a circuit breaker"));
        Ok(response)
    }
}
