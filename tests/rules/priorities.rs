//! `low_priority`.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::tower::{AnyError, BreakerLayer};
use breaker_runtime::{Breaker, Config, Outcome, circuit_breaker};
use std::{sync::Arc, time::Duration};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use tower::{Layer, ServiceExt, service_fn};

/// The workers serve 80 calls a second.
#[circuit_breaker(breaker = breaker, low_priority = is_batch)]
async fn work(breaker: Arc<Breaker>, workers: Arc<Semaphore>, is_batch: bool) -> Reply<()> {
    let work = async {
        let _worker = workers.acquire().await;
        sleep(200 * MILLI).await;
    };
    timeout(5 * SECOND, work).await.map_err(|_| Fault::TimedOut)
}

/// Gives the calls that are served each second, of calls that arrive at random.
async fn served(
    breaker: &Arc<Breaker>,
    workers: &Arc<Semaphore>,
    rate: f64,
    is_batch: bool,
) -> f64 {
    let (mut rng, mut calls) = (fastrand::Rng::with_seed(is_batch.into()), Vec::new());
    let (start, mut time) = (Instant::now(), 0.0);
    while time < 200.0 {
        calls.push(tokio::spawn(work(Arc::clone(breaker), Arc::clone(workers), is_batch)));
        time -= (1.0 - rng.f64()).ln() / rate;
        tokio::time::sleep_until(start + Duration::from_secs_f64(time)).await;
    }
    let replies = futures_util::future::try_join_all(calls).await.unwrap();
    rate * replies.iter().flatten().count() as f64 / replies.len() as f64
}

#[tokio::test(start_paused = true)]
async fn checkouts_are_served_and_batch_jobs_get_most_of_the_rest() {
    for config in [Config::builder().max_in_flight(16), Config::builder().max_in_flight("auto")] {
        let (_sandbox, workers) = (Sandbox::following_tokio(), Arc::new(Semaphore::new(16)));
        let breaker = Breaker::new("shop", config.build().unwrap());
        served(&breaker, &workers, 20.0, false).await;
        let (checkouts, batch) = tokio::join!(
            served(&breaker, &workers, 20.0, false),
            served(&breaker, &workers, 200.0, true)
        );
        assert!(checkouts >= 19.0 && batch >= 45.0, "{checkouts} and {batch}");
        let end = breaker.snapshot();
        assert!((1..200).contains(&(end.rejected + 1 - end.rejected_low_priority)), "{end:?}");
    }
}

#[test]
fn alone_they_can_use_the_whole_limit() {
    let (sandbox, breaker) = sandboxed(Config::builder().max_in_flight(10));
    let room =
        || std::iter::from_fn(|| breaker.acquire_low_priority().ok()).collect::<Vec<_>>().len();
    assert_eq!(room(), 10);
    succeed(&breaker, 1);
    assert_eq!(room(), 9);
    sandbox.advance(10 * SECOND);
    assert_eq!(room(), 10);
    assert_eq!(breaker.snapshot().rejected_low_priority, 3);
}

#[test]
fn a_ramp_up_admits_the_others_first() {
    let (sandbox, breaker) = sandboxed(fixed().ramp_up("100s"));
    fail(&breaker, 3);
    breaker.probe_now();
    succeed(&breaker, 1);
    let mut admitted = [0, 0];
    for call in 0..9999 {
        sandbox.advance(10 * MILLI);
        let is_low = call % 11 > 0;
        let permit = if is_low { breaker.acquire_low_priority() } else { breaker.acquire_owned() };
        admitted[usize::from(is_low)] +=
            permit.map(|it| it.record(Outcome::Success)).iter().count();
    }
    assert!(admitted[0] == 909 && (4580..4600).contains(&admitted[1]), "{admitted:?}");
}

#[tokio::test]
async fn a_layer_tells_a_requests_priority() {
    let (_sandbox, breaker) = sandboxed(Config::builder().max_in_flight(2));
    let layer = BreakerLayer::new(Arc::clone(&breaker), AnyError)
        .low_priority(|path: &&str| *path == "/report");
    let service = layer.layer(service_fn(async |_: &str| Reply::Ok(1)));
    let _checkout = breaker.acquire().unwrap();
    assert!(service.clone().oneshot("/report").await.is_err());
    assert_eq!(service.oneshot("/checkout").await, Ok(1));
}
