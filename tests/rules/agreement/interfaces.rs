//! One call, made through each interface.

use super::script::{Act, Body, End};
use crate::common::SECOND;
use breaker_runtime::testing::SandboxHandle;
use breaker_runtime::tower::{BreakerLayer, HttpClient};
use breaker_runtime::{Breaker, Outcome, Rejected, circuit_breaker};
use futures_util::future::{FutureExt, LocalBoxFuture};
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use std::{future::poll_fn, io, mem::replace, sync::Arc, task::Poll, time::Duration};
use tower::{BoxError, Layer, ServiceExt, service_fn};

pub type Reply<T = ()> = Result<T, BoxError>;
pub type Items = BoxStream<'static, Reply>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interface {
    AsyncFn,
    ReturnedFuture,
    AsyncMethod,
    CallAsync,
    Layer,
    /// An `async fn` whose calls are of low priority.
    LowPriority,
    /// An `async fn` with this `queue_for`.
    Queued(Duration),
    /// A sync `fn` with `retries`.
    Retried,
    SyncFn,
    SyncMethod,
    Call,
    Permit,
}
use Interface::*;

/// These can tell the breaker that a call had to wait.
pub const ASYNC: [Interface; 5] = [AsyncFn, ReturnedFuture, AsyncMethod, CallAsync, Layer];
pub const SYNC: [Interface; 4] = [SyncFn, SyncMethod, Call, Permit];

#[derive(Clone)]
pub struct Client {
    pub breaker: Arc<Breaker>,
    pub interface: Interface,
    pub sandbox: SandboxHandle,
}

impl Client {
    pub fn call(&self, body: Body) -> LocalBoxFuture<'static, Reply> {
        let (client, is_nest) = (self.clone(), makes_calls(&body));
        let (script, body) = (body.clone(), self.run(body));
        Box::pin(async move {
            let breaker = &client.breaker;
            match client.interface {
                AsyncFn => async_fn(breaker, body).await,
                Queued(patience) => queued(breaker, patience, body).await,
                Retried => retried(breaker, || client.run(script.clone())),
                LowPriority => low_priority(breaker, body).await,
                ReturnedFuture => returned_future(breaker, body).await,
                AsyncMethod => client.async_method(body).await,
                CallAsync => breaker.call_async_with(judge, body).await,
                Layer => {
                    let layer = BreakerLayer::new(Arc::clone(breaker), judge);
                    layer.layer(service_fn(|body| body)).oneshot(body).await
                }
                SyncFn => sync_fn(breaker, body),
                SyncMethod => client.sync_method(body),
                // A permit cannot know which calls are made under it.
                Permit if !is_nest => {
                    let (permit, reply) = (breaker.acquire()?, at_once(body));
                    permit.record(judge(&reply));
                    reply
                }
                Call | Permit => breaker.call_with(judge, || at_once(body)),
            }
        })
    }

    pub fn stream(
        &self,
        body: Body,
        items: u32,
        end: End,
    ) -> LocalBoxFuture<'static, Reply<Items>> {
        let (client, is_nest) = (self.clone(), makes_calls(&body));
        let last = (end == End::Fail).then(failure);
        let items = stream::iter((0..items).map(|_| Ok(())).chain(last)).then(async |item| {
            wait().await;
            item
        });
        let body = self.run(body).map(|reply| reply.map(|()| items.boxed())).boxed_local();
        Box::pin(async move {
            let breaker = &client.breaker;
            match client.interface {
                AsyncFn | LowPriority | Queued(_) | ReturnedFuture | CallAsync => {
                    async_stream(breaker, body).await
                }
                AsyncMethod => client.async_stream(body).await,
                Layer => response_body(breaker, body).await,
                Permit if !is_nest => {
                    Ok(breaker.acquire_owned()?.watch_stream(at_once(body))?.boxed())
                }
                SyncFn | SyncMethod | Retried | Call | Permit => sync_stream(breaker, body),
            }
        })
    }

    fn run(&self, Body(acts, end): Body) -> LocalBoxFuture<'static, Reply> {
        let client = self.clone();
        Box::pin(async move {
            for act in acts {
                match act {
                    Act::Wait => wait().await,
                    Act::Take(time) => client.sandbox.enter().advance(time),
                    Act::Try(inner) => client.call(inner).await?,
                    Act::Ignore(inner) => _ = client.call(inner).await,
                }
            }
            match end {
                End::Succeed => Ok(()),
                End::Fail => failure(),
                End::AskToWait => Err("too many requests".into()),
            }
        })
    }
}

#[circuit_breaker(breaker = self.breaker)]
impl Client {
    #[circuit_breaker(classify = judge)]
    async fn async_method(&self, body: LocalBoxFuture<'static, Reply>) -> Result<(), BoxError> {
        body.await
    }

    #[circuit_breaker(classify = judge)]
    fn sync_method(&self, body: LocalBoxFuture<'static, Reply>) -> Result<(), BoxError> {
        at_once(body)
    }

    async fn async_stream(
        &self,
        body: LocalBoxFuture<'static, Reply<Items>>,
    ) -> Result<BoxStream<'static, Reply>, BoxError> {
        body.await
    }
}

#[circuit_breaker(breaker = breaker, classify = judge)]
async fn async_fn(breaker: &Breaker, body: LocalBoxFuture<'static, Reply>) -> Reply {
    body.await
}

#[circuit_breaker(breaker = breaker, classify = judge, low_priority = true)]
async fn low_priority(breaker: &Breaker, body: LocalBoxFuture<'static, Reply>) -> Reply {
    body.await
}

#[circuit_breaker(breaker = breaker, classify = judge, queue_for = patience)]
async fn queued(
    breaker: &Breaker,
    patience: Duration,
    body: LocalBoxFuture<'static, Reply>,
) -> Reply {
    body.await
}

#[circuit_breaker(breaker = breaker, classify = judge, retries = 2)]
fn retried(breaker: &Breaker, body: impl Fn() -> LocalBoxFuture<'static, Reply>) -> Reply {
    at_once(body())
}

#[circuit_breaker(breaker = breaker, classify = judge)]
fn returned_future(
    breaker: &Breaker,
    body: LocalBoxFuture<'static, Reply>,
) -> LocalBoxFuture<'static, Reply> {
    body
}

#[circuit_breaker(breaker = breaker, classify = judge)]
fn sync_fn(breaker: &Breaker, body: LocalBoxFuture<'static, Reply>) -> Reply {
    at_once(body)
}

#[circuit_breaker(breaker = breaker)]
async fn async_stream(
    breaker: &Breaker,
    body: LocalBoxFuture<'static, Reply<Items>>,
) -> Result<BoxStream<'static, Reply>, BoxError> {
    body.await
}

#[circuit_breaker(breaker = breaker)]
fn sync_stream(
    breaker: &Breaker,
    body: LocalBoxFuture<'static, Reply<Items>>,
) -> Result<BoxStream<'static, Reply>, BoxError> {
    at_once(body)
}

async fn response_body(
    breaker: &Arc<Breaker>,
    body: LocalBoxFuture<'static, Reply<Items>>,
) -> Reply<Items> {
    let respond = service_fn(async |body: LocalBoxFuture<'static, Reply<Items>>| {
        let frames = body.await?.map_ok(|()| Frame::data(&b"item"[..]));
        Reply::Ok(http::Response::new(StreamBody::new(frames)))
    });
    let mut service = BreakerLayer::new(Arc::clone(breaker), HttpClient).layer(respond);
    let response = tower::Service::call(&mut service, body).await?;
    Ok(response.into_data_stream().map_ok(drop).boxed())
}

/// What a caller can tell of a reply, apart from the breaker's name.
pub fn describe<T>(reply: &Reply<T>) -> String {
    match reply.as_ref().map_err(|error| error.downcast_ref::<Rejected>()) {
        Ok(_) => "ok".into(),
        Err(None) => "failed".into(),
        Err(Some(it)) => format!("{:?}", (it.state(), it.reason(), it.retry_after())),
    }
}

fn makes_calls(body: &Body) -> bool {
    body.0.iter().any(|act| matches!(act, Act::Try(_) | Act::Ignore(_)))
}

fn judge(reply: &Reply) -> Outcome {
    match reply {
        Ok(()) => Outcome::Success,
        Err(error) if error.to_string() == "too many requests" => Outcome::RetryAfter(2 * SECOND),
        Err(_) => Outcome::Failure,
    }
}

fn failure() -> Reply {
    Err(io::Error::other("down").into())
}

fn at_once<T>(body: LocalBoxFuture<'_, T>) -> T {
    body.now_or_never().expect("sync calls get only bodies that never wait")
}

async fn wait() {
    let mut has_waited = false;
    poll_fn(|_| if replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}
