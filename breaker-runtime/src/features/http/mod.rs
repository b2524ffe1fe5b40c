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

mod answers;
mod errors;

use crate::Outcome;
pub(super) use answers::advised_wait;
pub(super) use errors::classify_any;
pub use errors::classify_error;
use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, Response, StatusCode};
use std::time::{Duration, UNIX_EPOCH};

/// A ready `classify` for a `Result` of an [`http::Response`], or with the feature `reqwest`, of a
/// `reqwest::Response`.
///
/// A response is judged by [`classify_status`]. An error from reqwest, hyper or `http` is judged by
/// [`classify_error`], also inside an `anyhow::Error`, an `io::Error` or a box. Any other is a failure.
pub fn classify<R: Head, E: 'static>(result: &Result<R, E>) -> Outcome {
    match result.as_ref().map(R::head) {
        _ if result.as_ref().is_ok_and(R::is_refusal) => Outcome::Ignored,
        Ok((status, headers)) => classify_status(status, headers),
        Err(error) => classify_any(error),
    }
}

/// [`classify`] for a function that has already turned the response into a value of its own. Every
/// `Ok` is a success, so call reqwest's `error_for_status` in it. That loses `Retry-After`.
pub fn classify_result<T, E: 'static>(result: &Result<T, E>) -> Outcome {
    result.as_ref().err().map_or(Outcome::Success, |error| classify_any(error))
}

/// Judges a response from any client.
///
/// 501 and 505 are [`Outcome::Ignored`], since they blame the request. Every other 5xx, 408 and 429
/// is a failure, and any other status a success. `Retry-After` on 429 or 503, in seconds or as a
/// date, gives [`Outcome::RetryAfter`].
pub fn classify_status(status: StatusCode, headers: &HeaderMap) -> Outcome {
    match status {
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            retry_after(headers).map_or(Outcome::Failure, Outcome::RetryAfter)
        }
        StatusCode::NOT_IMPLEMENTED | StatusCode::HTTP_VERSION_NOT_SUPPORTED => Outcome::Ignored,
        StatusCode::REQUEST_TIMEOUT => Outcome::Failure,
        _ if status.is_server_error() => Outcome::Failure,
        _ => Outcome::Success,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |name| httpdate::parse_http_date(text(name)?).ok()?.duration_since(UNIX_EPOCH).ok();
    let value = text(RETRY_AFTER).filter(|value| !value.is_empty())?;
    let wait = if value.bytes().all(|byte| byte.is_ascii_digit()) {
        Duration::from_secs(value.parse().unwrap_or(u64::MAX))
    } else {
        // The wait is measured from the server's own `Date`, if any, so that clock skew is harmless.
        let now = date(DATE).or_else(|| web_time::UNIX_EPOCH.elapsed().ok())?;
        date(RETRY_AFTER)?.checked_sub(now)?
    };
    (!wait.is_zero()).then_some(wait)
}

/// A response that [`classify`] can read. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`http::classify` reads a response's status, and `{Self}` has none",
    note = "for a function that returns a body, use `http::classify_result` and call `error_for_status`",
    note = "for a `reqwest::Response`, turn on the feature `reqwest`"
)]
pub trait Head {
    #[doc(hidden)]
    fn head(&self) -> (StatusCode, &HeaderMap);

    /// Whether another breaker has made it, in place of sending the request.
    #[doc(hidden)]
    fn is_refusal(&self) -> bool {
        false
    }
}

impl<B> Head for Response<B> {
    fn is_refusal(&self) -> bool {
        self.extensions().get::<crate::Rejected>().is_some()
    }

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
