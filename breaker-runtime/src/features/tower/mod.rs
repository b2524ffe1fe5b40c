//! A tower layer, for servers and clients alike.
//!
//! The layer passes readiness straight through, and admits a request in `call`, before the inner
//! service sees it. Capacity that `poll_ready` reserved for a refused request stays reserved for
//! the next one. A `poll_ready` error is no call, and is not counted.
//!
//! A call is judged when its response arrives, not when the response's body ends.

mod policy;

use crate::{Handle, Rejected, call::Call, machine::Ending};
use pin_project_lite::pin_project;
pub use policy::*;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tower_layer::Layer;
use tower_service::Service;

/// Runs a service's requests through a breaker.
#[derive(Clone, Debug)]
pub struct BreakerLayer<P = AnyError> {
    breaker: Handle,
    policy: P,
}

impl<P> BreakerLayer<P> {
    /// `breaker` is a `&'static Breaker` or an `Arc<Breaker>`. Every service made by this layer
    /// shares it.
    pub fn new(breaker: impl Into<Handle>, policy: P) -> Self {
        Self { breaker: breaker.into(), policy }
    }
}

impl<S, P: Clone> Layer<S> for BreakerLayer<P> {
    type Service = BreakerService<S, P>;

    fn layer(&self, inner: S) -> Self::Service {
        BreakerService { inner, layer: self.clone() }
    }
}

/// The service that [`BreakerLayer`] makes.
#[derive(Clone, Debug)]
pub struct BreakerService<S, P = AnyError> {
    inner: S,
    layer: BreakerLayer<P>,
}

impl<Request, S, P> Service<Request> for BreakerService<S, P>
where
    S: Service<Request>,
    P: Policy<S::Response, S::Error>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = ResponseFuture<S::Future, P>;

    #[inline]
    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    #[inline]
    fn call(&mut self, request: Request) -> Self::Future {
        let BreakerLayer { breaker, policy } = self.layer.clone();
        let stage = match Call::admit(breaker) {
            Ok(mut call) => {
                Stage::Admitted { future: call.prepare(|| self.inner.call(request)), call }
            }
            Err(rejected) => Stage::Refused { rejected: Some(rejected) },
        };
        ResponseFuture { stage, policy }
    }
}

pin_project! {
    /// The future of a [`BreakerService`].
    #[derive(Debug)]
    pub struct ResponseFuture<F, P> {
        #[pin]
        stage: Stage<F>,
        policy: P,
    }
}

pin_project! {
    #[project = Projected]
    #[derive(Debug)]
    enum Stage<F> {
        Admitted { #[pin] future: F, call: Call<Handle> },
        Refused { rejected: Option<Rejected> },
    }
}

impl<T, E, F: Future<Output = Result<T, E>>, P: Policy<T, E>> Future for ResponseFuture<F, P> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        Poll::Ready(match this.stage.project() {
            Projected::Admitted { future, call } => {
                let result = ready!(call.poll(|| future.poll(cx)));
                call.finish(Ending::Finished(this.policy.classify(&result)));
                result
            }
            Projected::Refused { rejected } => {
                this.policy.refuse(rejected.take().expect("polled after it was ready"))
            }
        })
    }
}
