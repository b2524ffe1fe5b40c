//! A refusal or a timeout as a response.

use crate::{Rejected, TimedOut};
use http::{Response, StatusCode, header::RETRY_AFTER};
use std::time::Duration;

/// What is left of the wait, or one second where the wait has no known end.
pub(crate) fn advised_wait(rejected: &Rejected) -> Duration {
    rejected.retry_after().unwrap_or(Duration::from_secs(1))
}

/// A 503 with an empty body, and the `Rejected` among its extensions. `Retry-After` is the rest of
/// the wait, rounded up, or one second where the wait has no known end.
impl<B: Default> From<Rejected> for Response<B> {
    fn from(rejected: Rejected) -> Self {
        let seconds = advised_wait(&rejected).as_nanos().div_ceil(1_000_000_000) as u64;
        let mut response = Self::default();
        *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
        response.extensions_mut().insert(rejected);
        response
    }
}

/// A 504 with an empty body, and the `TimedOut` among its extensions.
impl<B: Default> From<TimedOut> for Response<B> {
    fn from(timed_out: TimedOut) -> Self {
        let mut response = Self::default();
        *response.status_mut() = StatusCode::GATEWAY_TIMEOUT;
        response.extensions_mut().insert(timed_out);
        response
    }
}

#[cfg(feature = "axum")]
impl axum::response::IntoResponse for Rejected {
    fn into_response(self) -> axum::response::Response {
        self.into()
    }
}

#[cfg(feature = "axum")]
impl axum::response::IntoResponse for TimedOut {
    fn into_response(self) -> axum::response::Response {
        self.into()
    }
}
