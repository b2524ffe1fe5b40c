//! A tower layer, for servers and clients alike.
//!
//! A request is admitted in `call`, before the inner service sees it. The layer is ready when the
//! inner service is, and also when the breaker would refuse, so that no caller waits to be refused.
//! Capacity that `poll_ready` reserved for a refused request stays reserved for the next one. A
//! `poll_ready` error is no call, and is not counted.
//!
//! The policies for HTTP and gRPC follow a response to the end of its body. Any other policy judges
//! a call when its response arrives.

#[allow(missing_docs)]
mod caller;
mod future;
#[cfg(feature = "http")]
mod http;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod parts;
mod policy;
mod service;
mod unready;

#[cfg(feature = "http")]
pub use self::http::*;
use crate::Handle;
pub use future::ResponseFuture;
pub use policy::{AnyError, Policy, TimeoutPolicy};
pub use service::BreakerService;
use tower_layer::Layer;

/// Runs a service's requests through a breaker.
#[derive(Clone, Debug)]
pub struct BreakerLayer<P = AnyError, B = Handle, D = ()> {
    breakers: B,
    policy: P,
    deadline: D,
}

impl<P> BreakerLayer<P> {
    /// `breaker` is a `&'static Breaker` or an `Arc<Breaker>`. Every service made by this layer
    /// shares it.
    pub fn new(breaker: impl Into<Handle>, policy: P) -> Self {
        Self { breakers: breaker.into(), policy, deadline: () }
    }
}

#[cfg(feature = "keyed")]
impl<P, F, B> BreakerLayer<P, ByKey<F, B>> {
    /// Runs each request through the breaker for its `key`, such as its host.
    ///
    /// The key is not known until `call`, so this layer is ready only when the inner service is.
    pub fn keyed<Request, K>(breakers: B, key: F, policy: P) -> Self
    where
        B: std::ops::Deref<Target = crate::KeyedBreaker>,
        F: Fn(&Request) -> K,
    {
        Self { breakers: ByKey { breakers, key }, policy, deadline: () }
    }
}

/// What chooses the breaker in a layer from [`BreakerLayer::keyed`].
#[cfg(feature = "keyed")]
#[derive(Clone, Debug)]
pub struct ByKey<F, B = &'static crate::KeyedBreaker> {
    breakers: B,
    key: F,
}

impl<P, B, D> BreakerLayer<P, B, D> {
    /// Under a limit or in a ramp-up, refuses first the requests for which `is_low` is `true`.
    pub fn low_priority<Request, F: Fn(&Request) -> bool>(
        self,
        is_low: F,
    ) -> BreakerLayer<P, ByPriority<F, B>, D> {
        let Self { breakers, policy, deadline } = self;
        BreakerLayer { breakers: ByPriority { breakers, is_low }, policy, deadline }
    }
}

/// What tells a request's priority in a layer from [`BreakerLayer::low_priority`].
#[derive(Clone, Debug)]
pub struct ByPriority<F, B = Handle> {
    breakers: B,
    is_low: F,
}

#[cfg(feature = "tokio")]
impl<P, B> BreakerLayer<P, B> {
    /// Drops a request whose response has not begun after this long, and counts a failure. The
    /// policy answers it, as a [`TimeoutPolicy`].
    ///
    /// # Panics
    ///
    /// If the time is zero or over ten years, which the attribute refuses too.
    #[track_caller]
    pub fn timeout(self, after: std::time::Duration) -> BreakerLayer<P, B, std::time::Duration> {
        use crate::config::{Opt, Value};
        crate::macro_support::amount(Opt::timeout, Value::Time(after));
        BreakerLayer { breakers: self.breakers, policy: self.policy, deadline: after }
    }
}

impl<S, P: Clone, B: Clone, D: Clone> Layer<S> for BreakerLayer<P, B, D> {
    type Service = BreakerService<S, P, B, D>;

    fn layer(&self, inner: S) -> Self::Service {
        BreakerService::new(inner, self.clone())
    }
}

// A policy is never pinned, so it does not matter that some of ours are not `Unpin`.
impl<P, B, D> Unpin for BreakerLayer<P, B, D> {}
