//! Judging HTTP responses, and answering a refusal with one.
//!
//! ```
//! use breaker_runtime::circuit_breaker;
//!
//! #[circuit_breaker(classify = breaker_runtime::http::classify, fallback = |why| Ok(why.into()))]
//! fn upstream() -> std::io::Result<http::Response<String>> {
//!     Ok(http::Response::builder().status(502).body(String::new()).unwrap())
//! }
//!
//! let statuses = [(); 4].map(|()| upstream().unwrap().status().as_u16());
//! assert_eq!(statuses, [502, 502, 502, 503]);
//! ```

use crate::{Outcome, Rejected};
use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, Response, StatusCode};
use std::time::{Duration, SystemTime};

/// A ready `classify` for a `Result` of an [`http::Response`], or with the feature `reqwest`, of a
/// `reqwest::Response`.
///
/// Every `Err`, 5xx, 408 and 429 is a failure, and any other status a success. `Retry-After` on
/// 429 or 503, in seconds or as a date, gives [`Outcome::RetryAfter`].
///
/// Call `error_for_status` *outside* the guarded function: inside, it would turn a 404 into an
/// `Err`, and so into a failure.
pub fn classify<R: Head, E>(result: &Result<R, E>) -> Outcome {
    let Ok(response) = result else { return Outcome::Failure };
    match response.head() {
        (StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE, headers) => {
            retry_after(headers).map_or(Outcome::Failure, Outcome::RetryAfter)
        }
        (StatusCode::REQUEST_TIMEOUT, _) => Outcome::Failure,
        (status, _) if status.is_server_error() => Outcome::Failure,
        _ => Outcome::Success,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let value = text(RETRY_AFTER).filter(|value| !value.is_empty())?;
    let wait = if value.bytes().all(|byte| byte.is_ascii_digit()) {
        Duration::from_secs(value.parse().unwrap_or(u64::MAX))
    } else {
        // The wait is measured from the server's own `Date`, if any, so that clock skew is harmless.
        date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or_else(SystemTime::now)).ok()?
    };
    (!wait.is_zero()).then_some(wait)
}

/// A 503 with an empty body. `Retry-After` is the rest of the wait, rounded up, or one second
/// where the wait has no known end.
impl<B: Default> From<Rejected> for Response<B> {
    fn from(rejected: Rejected) -> Self {
        let seconds = rejected.refusal.wait.div_ceil(1_000_000_000).max(1);
        let mut response = Self::default();
        *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
        response
    }
}

/// A response that [`classify`] can read. Only this crate implements it.
pub trait Head {
    #[doc(hidden)]
    fn head(&self) -> (StatusCode, &HeaderMap);
}

impl<B> Head for Response<B> {
    fn head(&self) -> (StatusCode, &HeaderMap) {
        (self.status(), self.headers())
    }
}

#[cfg(feature = "reqwest")]
impl Head for reqwest::Response {
    fn head(&self) -> (StatusCode, &HeaderMap) {
        (self.status(), self.headers())
    }
}
