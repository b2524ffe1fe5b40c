//! The traits through which a layer's parts vary. They are not public API.
//!
//! [`Forward`] and [`Adapt`] let our HTTP policies change the types of a request and its response.
//! Every other policy must get the versions that change nothing, without asking for them, and Rust
//! has no defaults for associated types. So those are implemented for all that is `Unpin`, and our
//! HTTP policies opt out of `Unpin` to make room for their own.

pub use super::caller::{Caller, Upload};
use crate::machine::Ending;
use crate::{Handle, call::Call};
use std::future::{Pending, pending};

/// What a policy does to a request.
pub trait Forward<Request> {
    type Request;

    fn forward(request: Request) -> (Self::Request, Caller);
}

impl<P: Unpin, Request> Forward<Request> for P {
    type Request = Request;

    #[inline]
    fn forward(request: Request) -> (Request, Caller) {
        (request, Caller::Local)
    }
}

/// Takes over a call whose response has begun well.
pub type Follow<R> = fn(R, Call<Handle>, Caller) -> R;

/// What a policy does to the inner service's answer.
pub trait Adapt<T, E> {
    type Response;
    type Error;

    fn response(response: T) -> Self::Response;

    fn error(error: E) -> Self::Error;

    /// It is `None` where the head is all that is judged, since moving the call costs more than that.
    const FOLLOW: Option<Follow<Self::Response>> = None;
}

impl<P: Unpin, T, E> Adapt<T, E> for P {
    type Response = T;
    type Error = E;

    #[inline]
    fn response(response: T) -> T {
        response
    }

    #[inline]
    fn error(error: E) -> E {
        error
    }
}

/// Chooses a request's breaker.
pub trait Breakers<Request> {
    fn select(&self, request: &Request) -> Handle;

    /// The breaker, if it does not depend on the request.
    fn only(&self) -> Option<&Handle>;

    #[inline]
    fn is_low_priority(&self, _request: &Request) -> bool {
        false
    }
}

impl<Request, B: Breakers<Request>, F: Fn(&Request) -> bool> Breakers<Request>
    for super::ByPriority<F, B>
{
    #[inline]
    fn select(&self, request: &Request) -> Handle {
        self.breakers.select(request)
    }

    fn only(&self) -> Option<&Handle> {
        self.breakers.only()
    }

    #[inline]
    fn is_low_priority(&self, request: &Request) -> bool {
        (self.is_low)(request) || self.breakers.is_low_priority(request)
    }
}

impl<Request> Breakers<Request> for Handle {
    #[inline]
    fn select(&self, _: &Request) -> Handle {
        self.clone()
    }

    fn only(&self) -> Option<&Handle> {
        Some(self)
    }
}

#[cfg(feature = "keyed")]
impl<Request, K, F, B> Breakers<Request> for super::ByKey<F, B>
where
    B: std::ops::Deref<Target = crate::KeyedBreaker>,
    K: std::fmt::Display,
    F: Fn(&Request) -> K,
{
    #[inline]
    fn select(&self, request: &Request) -> Handle {
        self.breakers.get(&(self.key)(request)).into()
    }

    fn only(&self) -> Option<&Handle> {
        None
    }
}

/// A layer's timeout, or `()` for none.
pub trait Deadline: Copy {
    type Timer: Future<Output = ()>;

    /// The one that is in force for this call.
    #[must_use]
    fn for_call(self, _call: &Call<Handle>) -> Self {
        self
    }

    fn start(self) -> Self::Timer;
}

/// A [`Deadline`] that the policy `P` can answer.
pub trait Expire<P, T, E>: Deadline {
    fn expire(self, policy: &P, call: &mut Call<Handle>, ending: Ending) -> Result<T, E>;
}

impl Deadline for () {
    type Timer = Pending<()>;

    #[inline]
    fn start(self) -> Self::Timer {
        pending()
    }
}

impl<P, T, E> Expire<P, T, E> for () {
    fn expire(self, _: &P, _: &mut Call<Handle>, _: Ending) -> Result<T, E> {
        unreachable!("its timer never fires")
    }
}

#[cfg(feature = "tokio")]
impl Deadline for std::time::Duration {
    type Timer = tokio::time::Sleep;

    fn for_call(self, call: &Call<Handle>) -> Self {
        call.timeout(self)
    }

    fn start(self) -> Self::Timer {
        tokio::time::sleep(self)
    }
}

#[cfg(feature = "tokio")]
impl<P: super::TimeoutPolicy<T, E>, T, E> Expire<P, T, E> for std::time::Duration {
    fn expire(self, policy: &P, call: &mut Call<Handle>, ending: Ending) -> Result<T, E> {
        policy.time_out(call.time_out_as(ending, self))
    }
}
