//! What a layer does to requests and responses, apart from judging them.
//!
//! As in tower-http's `MakeClassifier`, a [`Protocol`] sees the request and makes a classifier for it, which
//! sees the response. Neither trait can be named outside the crate. A policy of the user's own is laid over one.

use super::{AnyError, Policy, TimeoutPolicy, caller::Caller};
use crate::{Handle, Outcome, Rejected, TimedOut, call::Call};
use tower_service::Service;

/// What a layer over the service `S` does to a request.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot guard a service for `{Request}`",
    note = "lay a `Policy` of your own over one of ours: `BreakerLayer::new(breaker, AnyError).policy(mine)`",
    note = "a closure needs its argument's type written out"
)]
pub trait Protocol<S, Request> {
    type Request;
    type Classifier;

    fn classifier(&self, request: &Request) -> Self::Classifier;

    fn forward(request: Request) -> (Self::Request, Caller);
}

/// Takes over a call whose response has begun well.
pub(super) type Follow<R, I> = fn(R, Call<Handle>, Caller, I) -> R;

/// What a classifier does to the inner service's answer. `I` is the layer's `idle_timeout`, or `()`.
pub trait Receive<T, E, I> {
    type Response;
    type Error;

    fn response(response: T) -> Self::Response;

    fn error(error: E) -> Self::Error;

    /// It is `None` where the head is all that is judged, since moving the call costs more than that.
    const FOLLOW: Option<Follow<Self::Response, I>> = None;
}

/// Implements both traits for a policy that leaves requests and responses as they are.
macro_rules! unchanged {
    ($($policy:ty, [$($parameter:ident)?];)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R, S: Service<R> $(, $parameter: Fn(&Result<S::Response, S::Error>) -> Outcome + Clone)?> Protocol<S, R> for $policy {
            type Request = R;
            type Classifier = Self;

            #[inline]
            fn classifier(&self, _: &R) -> Self {
                self.clone()
            }

            #[inline]
            fn forward(request: R) -> (R, Caller) {
                (request, Caller::Local)
            }
        }

        impl<T, E $(, $parameter: Fn(&Result<T, E>) -> Outcome)?> Receive<T, E, ()> for $policy {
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
    )*};
}

unchanged! {
    AnyError, [];
    F, [F];
}

/// A policy `P` over `Base`, from [`BreakerLayer::policy`](super::BreakerLayer::policy).
#[derive(Clone, Debug)]
pub struct WithPolicy<P, Base = AnyError> {
    pub(super) policy: P,
    pub(super) base: Base,
}

impl<S, R, P: Clone, Base: Protocol<S, R>> Protocol<S, R> for WithPolicy<P, Base> {
    type Request = Base::Request;
    type Classifier = WithPolicy<P, Base::Classifier>;

    fn classifier(&self, request: &R) -> Self::Classifier {
        WithPolicy { policy: self.policy.clone(), base: self.base.classifier(request) }
    }

    fn forward(request: R) -> (Self::Request, Caller) {
        Base::forward(request)
    }
}

impl<T, E, I, P, Base: Receive<T, E, I>> Receive<T, E, I> for WithPolicy<P, Base> {
    type Response = Base::Response;
    type Error = Base::Error;

    fn response(response: T) -> Self::Response {
        Base::response(response)
    }

    fn error(error: E) -> Self::Error {
        Base::error(error)
    }

    const FOLLOW: Option<Follow<Self::Response, I>> = Base::FOLLOW;
}

impl<T, E, P: Policy<T, E>, Base: Clone> Policy<T, E> for WithPolicy<P, Base> {
    fn classify(&self, result: &Result<T, E>) -> Outcome {
        self.policy.classify(result)
    }

    fn refuse(&self, rejected: Rejected) -> Result<T, E> {
        self.policy.refuse(rejected)
    }
}

impl<T, E, P: TimeoutPolicy<T, E>, Base: Clone> TimeoutPolicy<T, E> for WithPolicy<P, Base> {
    fn time_out(&self, timed_out: TimedOut) -> Result<T, E> {
        self.policy.time_out(timed_out)
    }
}
