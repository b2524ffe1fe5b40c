//! A tower layer, for servers and clients alike.
//!
//! A request is admitted in `call`, before the inner service sees it. While the breaker would refuse, the
//! layer is ready without asking the inner service, so that no caller waits to be refused. Otherwise it is
//! ready when the inner service is. A `poll_ready` error is no call, and is not counted.
//!
//! The policies for HTTP and gRPC follow a response to the end of its body. Any other policy judges
//! a call when its response arrives.

#![allow(unnameable_types, reason = "the traits behind a layer's options are sealed")]

mod caller;
mod future;
#[cfg(feature = "http")]
mod http;
mod parts;
mod policy;
mod protocol;
mod readiness;
mod service;

#[cfg(feature = "http")]
pub use self::http::*;
use crate::Handle;
pub use future::ResponseFuture;
pub use policy::{AnyError, Policy, TimeoutPolicy};
pub use protocol::WithPolicy;
pub use service::BreakerService;
use tower_layer::Layer;

/// Runs a service's requests through a breaker.
#[derive(Clone, Debug)]
pub struct BreakerLayer<P = AnyError, B = Handle, D = (), I = ()> {
    breakers: B,
    policy: P,
    deadline: D,
    idle: I,
    has_backpressure: bool,
}

impl<P> BreakerLayer<P> {
    /// `breaker` is a `&'static Breaker` or an `Arc<Breaker>`. Every service made by this layer
    /// shares it. `policy` is one of this module's, or a closure.
    pub fn new(breaker: impl Into<Handle>, policy: P) -> Self {
        Self { breakers: breaker.into(), policy, deadline: (), idle: (), has_backpressure: false }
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
        Self {
            breakers: ByKey { breakers, key },
            policy,
            deadline: (),
            idle: (),
            has_backpressure: false,
        }
    }
}

impl<P, B, D, I> BreakerLayer<P, B, D, I> {
    /// Judges and answers by a [`Policy`] of your own. The one that the layer was made with still follows
    /// bodies and uploads, if it is for HTTP or gRPC.
    pub fn policy<Own>(self, policy: Own) -> BreakerLayer<WithPolicy<Own, P>, B, D, I> {
        let Self { breakers, policy: base, deadline, idle, has_backpressure } = self;
        BreakerLayer {
            breakers,
            policy: WithPolicy { policy, base },
            deadline,
            idle,
            has_backpressure,
        }
    }

    /// Under a limit or in a ramp-up, refuses first the requests for which `is_low` is `true`.
    pub fn low_priority<Request, F: Fn(&Request) -> bool>(
        self,
        is_low: F,
    ) -> BreakerLayer<P, ByPriority<F, B>, D, I> {
        let Self { breakers, policy, deadline, idle, has_backpressure } = self;
        BreakerLayer {
            breakers: ByPriority { breakers, is_low },
            policy,
            deadline,
            idle,
            has_backpressure,
        }
    }
}

#[cfg(feature = "tokio")]
impl<P, D, I> BreakerLayer<P, Handle, D, I> {
    /// Makes the service not ready while the breaker would refuse, and wakes it when that ends. Use it on
    /// the endpoints of a balancer, to which one that refuses at once looks idle.
    #[must_use]
    pub fn backpressure(self) -> Self {
        Self { has_backpressure: true, ..self }
    }
}

#[cfg(feature = "tokio")]
impl<P, B, I> BreakerLayer<P, B, (), I> {
    /// Drops a request whose response has not begun after this long, and counts a failure. The
    /// policy answers it, as a [`TimeoutPolicy`].
    ///
    /// # Panics
    ///
    /// If the time is zero or over ten years, which the attribute refuses too.
    #[track_caller]
    pub fn timeout(self, after: std::time::Duration) -> BreakerLayer<P, B, std::time::Duration, I> {
        use crate::config::{Opt, Value};
        crate::macro_support::amount(Opt::timeout, Value::Time(after));
        let Self { breakers, policy, idle, has_backpressure, .. } = self;
        BreakerLayer { breakers, policy, deadline: after, idle, has_backpressure }
    }
}

#[cfg(all(feature = "tokio", feature = "http"))]
impl<P, B, D> BreakerLayer<P, B, D> {
    /// Ends a response's body with [`TimedOut`](crate::TimedOut) if its next frame takes longer than this, and
    /// counts a failure. The body's error is then a `BoxError`. It needs a policy for HTTP or gRPC.
    ///
    /// # Panics
    ///
    /// If the time is zero or over ten years.
    #[track_caller]
    pub fn idle_timeout(
        self,
        after: std::time::Duration,
    ) -> BreakerLayer<P, B, D, std::time::Duration> {
        use crate::config::{Opt, Value};
        crate::macro_support::amount(Opt::idle_timeout, Value::Time(after));
        let Self { breakers, policy, deadline, has_backpressure, .. } = self;
        BreakerLayer { breakers, policy, deadline, idle: after, has_backpressure }
    }
}

/// What chooses the breaker in a layer from [`BreakerLayer::keyed`].
#[cfg(feature = "keyed")]
#[derive(Clone, Debug)]
pub struct ByKey<F, B = &'static crate::KeyedBreaker> {
    breakers: B,
    key: F,
}

/// What tells a request's priority in a layer from [`BreakerLayer::low_priority`].
#[derive(Clone, Debug)]
pub struct ByPriority<F, B = Handle> {
    breakers: B,
    is_low: F,
}

impl<S, P: Clone, B: Clone, D: Clone, I: Clone> Layer<S> for BreakerLayer<P, B, D, I> {
    type Service = BreakerService<S, P, B, D, I>;

    fn layer(&self, inner: S) -> Self::Service {
        BreakerService::new(inner, self.clone())
    }
}
