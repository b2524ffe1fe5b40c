//! The traits behind a layer's options. They are not public API.

use crate::machine::Ending;
use crate::{Handle, call::Call};
use std::future::{Pending, pending};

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
