//! Readiness and admission.

use super::parts::{Adapt, Breakers, Expire, Forward};
use super::{AnyError, BreakerLayer, Policy, ResponseFuture, unready::Unready};
use crate::Handle;
use crate::call::{Call, Function};
use std::task::{Context, Poll};
use tower_service::Service;

/// The service that [`BreakerLayer`] makes.
#[derive(Debug)]
pub struct BreakerService<S, P = AnyError, B = Handle, D = ()> {
    inner: S,
    layer: BreakerLayer<P, B, D>,
    /// It is kept from a `poll_ready` that found the inner service busy, until the next `call`.
    unready: Option<Box<Unready>>,
}

impl<S, P, B, D> BreakerService<S, P, B, D> {
    pub(super) fn new(inner: S, layer: BreakerLayer<P, B, D>) -> Self {
        Self { inner, layer, unready: None }
    }
}

impl<S: Clone, P: Clone, B: Clone, D: Clone> Clone for BreakerService<S, P, B, D> {
    fn clone(&self) -> Self {
        Self::new(self.inner.clone(), self.layer.clone())
    }
}

impl<Request, Forwarded, T, E, S, P, B, D> Service<Request> for BreakerService<S, P, B, D>
where
    S: Service<Forwarded>,
    P: Forward<Request, Request = Forwarded>,
    P: Adapt<S::Response, S::Error, Response = T, Error = E> + Policy<T, E>,
    B: Breakers<Request>,
    D: Expire<P, T, E>,
{
    type Response = T;
    type Error = E;
    type Future = ResponseFuture<S::Future, P, D>;

    #[inline]
    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), E>> {
        match (self.inner.poll_ready(cx), self.layer.breakers.only()) {
            (Poll::Pending, Some(breaker)) => {
                let unready = self.unready.get_or_insert_with(|| Unready::new(breaker.clone()));
                unready.poll_refusal(cx).map(Ok)
            }
            (readiness, _) => {
                if let Some(unready) = &mut self.unready {
                    unready.stop_waiting();
                }
                readiness.map_err(P::error)
            }
        }
    }

    #[inline]
    fn call(&mut self, request: Request) -> Self::Future {
        let BreakerLayer { breakers, policy, deadline } = &self.layer;
        let decision = match self.unready.take().and_then(|mut it| it.take_decision()) {
            Some(decision) => decision,
            None => {
                let is_low_priority = breakers.is_low_priority(&request);
                Call::admit_function(
                    breakers.select(&request),
                    Function { is_low_priority, ..Function::UNKNOWN },
                )
            }
        };
        match decision {
            Ok(mut call) => {
                let (request, caller) = P::forward(request);
                let future = call.prepare(|| self.inner.call(request));
                ResponseFuture::admitted(future, call, caller, policy.clone(), *deadline)
            }
            Err(rejected) => ResponseFuture::refused(rejected, policy.clone()),
        }
    }
}
