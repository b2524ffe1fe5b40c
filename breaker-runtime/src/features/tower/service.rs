//! Readiness and admission.

use super::parts::{Breakers, Expire};
use super::protocol::{Protocol, Receive};
use super::readiness::{Watcher, would_refuse};
use super::{AnyError, BreakerLayer, Policy, ResponseFuture};
use crate::Handle;
use crate::call::{Call, Function};
use std::task::{Context, Poll, Waker};
use tower_service::Service;

/// The service that [`BreakerLayer`] makes.
#[derive(Debug)]
pub struct BreakerService<S, P = AnyError, B = Handle, D = (), I = ()> {
    inner: S,
    layer: BreakerLayer<P, B, D, I>,
    /// Whether the inner service has said so since its last call.
    is_inner_ready: bool,
    /// It exists while `poll_ready` is pending.
    watcher: Option<Box<Watcher>>,
}

impl<S, P, B, D, I> BreakerService<S, P, B, D, I> {
    pub(super) fn new(inner: S, layer: BreakerLayer<P, B, D, I>) -> Self {
        Self { inner, layer, is_inner_ready: false, watcher: None }
    }
}

impl<S: Clone, P: Clone, B: Clone, D: Clone, I: Clone> Clone for BreakerService<S, P, B, D, I> {
    fn clone(&self) -> Self {
        Self::new(self.inner.clone(), self.layer.clone())
    }
}

impl<Request, Forwarded, C, T, E, S, P, B, D, I> Service<Request> for BreakerService<S, P, B, D, I>
where
    S: Service<Forwarded>,
    P: Protocol<S, Request, Request = Forwarded, Classifier = C>,
    C: Receive<S::Response, S::Error, I, Response = T, Error = E> + Policy<T, E>,
    B: Breakers<Request>,
    D: Expire<C, T, E>,
    I: Copy,
{
    type Response = T;
    type Error = E;
    type Future = ResponseFuture<S::Future, C, D, I>;

    #[inline]
    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), E>> {
        let breaker = self.layer.breakers.only();
        #[cfg(feature = "tokio")]
        if let Some(breaker) = breaker
            .filter(|it| self.layer.has_backpressure && !it.sandbox_copy().or(it).engine.has_room())
        {
            std::task::ready!(
                self.watcher.get_or_insert_with(|| Watcher::new(breaker)).poll_room(cx)
            );
        }
        // Polling the inner service may dial, and that must not happen for a call that will be refused.
        let mut readiness = Poll::Ready(Ok(()));
        if !breaker.is_some_and(|breaker| would_refuse(breaker)) {
            readiness = self.inner.poll_ready(cx).map_err(C::error);
            self.is_inner_ready = matches!(readiness, Poll::Ready(Ok(())));
        }
        if let Some(breaker) =
            breaker.filter(|_| readiness.is_pending() && !self.layer.has_backpressure)
            && self.watcher.get_or_insert_with(|| Watcher::new(breaker)).poll_refusal(cx)
        {
            readiness = Poll::Ready(Ok(()));
        }
        self.watcher.take_if(|_| readiness.is_ready());
        readiness
    }

    #[inline]
    fn call(&mut self, request: Request) -> Self::Future {
        let BreakerLayer { breakers, policy, deadline, idle, .. } = &self.layer;
        let (classifier, is_low_priority) =
            (policy.classifier(&request), breakers.is_low_priority(&request));
        let function = Function { is_low_priority, ..Function::UNKNOWN };
        // The breaker may have closed since `poll_ready` found it open.
        let mut is_ready = || {
            std::mem::take(&mut self.is_inner_ready)
                || matches!(
                    self.inner.poll_ready(&mut Context::from_waker(Waker::noop())),
                    Poll::Ready(Ok(()))
                )
        };
        match Call::admit_function(breakers.select(&request), function) {
            Ok(mut call) if is_ready() => {
                let (request, caller) = P::forward(request);
                let future = call.prepare(|| self.inner.call(request));
                ResponseFuture::admitted(future, call, caller, classifier, (*deadline, *idle))
            }
            Ok(call) => ResponseFuture::refused(call.refuse_unready(), classifier, *idle),
            Err(rejected) => ResponseFuture::refused(rejected, classifier, *idle),
        }
    }
}
