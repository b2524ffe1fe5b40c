//! Telling the caller's own mistakes from the dependency's failures.

use crate::{BreakerError, Outcome, Rejected};
use std::{any::Any, error::Error, io, iter::successors};

/// Judges an error from an HTTP client, wherever it is among the sources of `error`. Call it from
/// the classifier for an error type of your own.
///
/// It is [`Outcome::Ignored`] if the request could not be built, if its own body broke, or if another
/// breaker refused it. One from
/// reqwest's `error_for_status` goes by its status. Anything else is a failure.
pub fn classify_error(error: &(dyn Error + 'static)) -> Outcome {
    successors(Some(error), |&error| cause(error))
        .find_map(known_outcome)
        .unwrap_or(Outcome::Failure)
}

/// The `source` of an `io::Error` skips the error that it wraps.
fn cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    // So does that of a transparent error.
    #[cfg(feature = "reqwest-middleware")]
    match error.downcast_ref() {
        Some(reqwest_middleware::Error::Reqwest(error)) => return Some(error),
        Some(reqwest_middleware::Error::Middleware(error)) => return Some(&**error),
        None => {}
    }
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}

fn known_outcome(error: &(dyn Error + 'static)) -> Option<Outcome> {
    #[cfg(feature = "reqwest")]
    if let Some(status) = error.downcast_ref().and_then(reqwest::Error::status) {
        return Some(super::classify_status(status, &http::HeaderMap::new()));
    }
    is_the_callers_fault(error).then_some(Outcome::Ignored)
}

fn is_the_callers_fault(error: &(dyn Error + 'static)) -> bool {
    #[cfg(feature = "reqwest")]
    if error.downcast_ref().is_some_and(reqwest::Error::is_builder) {
        return true;
    }
    error.is::<http::Error>()
        || error.is::<http::header::InvalidHeaderName>()
        || error.is::<http::header::InvalidHeaderValue>()
        || error.is::<http::uri::InvalidUri>()
        || error
            .downcast_ref()
            .is_some_and(|it: &hyper::Error| it.is_user() || is_our_own_reset(it))
        || error.is::<Rejected>()
        || matches!(error.downcast_ref(), Some(BreakerError::Rejected(_)))
}

/// Over HTTP/2, hyper resets the stream of a request whose body breaks, and reports only that reset. Its text is
/// read, since naming h2's error type would bring tokio into every build that has the feature `http`.
fn is_our_own_reset(error: &hyper::Error) -> bool {
    error.source().is_some_and(|it| it.to_string().starts_with("stream error sent by user"))
}

/// No one bound covers these types: boxes and `anyhow::Error` do not implement `Error`.
pub(crate) fn classify_any(error: &dyn Any) -> Outcome {
    fn plain<E: Error + 'static>(error: &dyn Any) -> Option<Outcome> {
        let boxed = || error.downcast_ref::<Box<E>>().map(Box::as_ref);
        Some(classify_error(error.downcast_ref::<E>().or_else(boxed)?))
    }

    let outcome = plain::<io::Error>(error)
        .or_else(|| plain::<Rejected>(error))
        .or_else(|| plain::<BreakerError>(error))
        .or_else(|| plain::<http::Error>(error))
        .or_else(|| plain::<hyper::Error>(error))
        .or_else(|| Some(classify_error(&**error.downcast_ref::<anyhow::Error>()?)))
        .or_else(|| Some(classify_error(&**error.downcast_ref::<Box<dyn Error + Send + Sync>>()?)))
        .or_else(|| Some(classify_error(&**error.downcast_ref::<Box<dyn Error>>()?)));
    #[cfg(feature = "reqwest")]
    let outcome = outcome.or_else(|| plain::<reqwest::Error>(error));
    #[cfg(feature = "reqwest-middleware")]
    let outcome = outcome.or_else(|| plain::<reqwest_middleware::Error>(error));
    #[cfg(feature = "hyper-util")]
    let outcome = outcome.or_else(|| plain::<hyper_util::client::legacy::Error>(error));
    outcome.unwrap_or(Outcome::Failure)
}
