//! The automatic `max_in_flight`, against models of a server on tokio's paused clock.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, ConfigBuilder, Outcome, Reason, Snapshot};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

/// How the server answers a call.
#[derive(Clone)]
enum Server {
    /// It takes about this long, and this share fails, whatever the load.
    Unbounded(Duration, f64),
    /// Calls queue for a worker, and time out after two seconds.
    Pool(Arc<Semaphore>),
    /// Calls that find no free worker fail at once.
    Throttle(Arc<Semaphore>),
}

const WORK: Duration = Duration::from_millis(20);
const HEALTHY: Server = Server::Unbounded(WORK, 0.0);

struct Client {
    breaker: Arc<Breaker>,
    events: mpsc::Receiver<Reason>,
    rng: fastrand::Rng,
    _sandbox: Sandbox,
}

impl Client {
    /// A client that has seen ten healthy seconds.
    async fn new(config: ConfigBuilder) -> Self {
        let _sandbox = Sandbox::following_tokio();
        let breaker = Breaker::new("limited", config.max_in_flight("auto").build().unwrap());
        let (sender, events) = mpsc::channel();
        breaker.subscribe(move |event| _ = sender.send(event.reason)).detach();
        let mut client = Self { breaker, events, rng: fastrand::Rng::with_seed(1), _sandbox };
        client.load(&HEALTHY, 10, 1).await;
        client
    }

    /// Sends `batch` calls every 2 ms, and gives how many succeeded, failed and were refused.
    async fn load(&mut self, server: &Server, seconds: u32, batch: u32) -> [u64; 3] {
        let before = self.breaker.snapshot();
        for _ in 0..seconds * 500 {
            (0..batch).for_each(|_| self.call(server.clone()));
            sleep(2 * MILLI).await;
        }
        let figures = |it: Snapshot| [it.successes, it.failures, it.rejected + it.would_reject];
        let (before, after) = (figures(before), figures(self.breaker.snapshot()));
        [0, 1, 2].map(|figure| after[figure] - before[figure])
    }

    fn call(&mut self, server: Server) {
        let (breaker, spread, luck) =
            (Arc::clone(&self.breaker), 0.5 + self.rng.f64(), self.rng.f64());
        let body = async move {
            match server {
                Server::Unbounded(latency, errors) => {
                    sleep(latency.mul_f64(spread)).await;
                    if luck < errors { Err(Fault::Down) } else { Ok(()) }
                }
                Server::Pool(workers) => {
                    let work = tokio::spawn(async move {
                        let _worker = workers.acquire().await;
                        sleep(WORK).await;
                    });
                    timeout(2 * SECOND, work).await.map(drop).map_err(|_| Fault::TimedOut)
                }
                Server::Throttle(workers) => {
                    let _worker = workers.try_acquire().map_err(|_| Fault::Down)?;
                    sleep(WORK).await;
                    Ok(())
                }
            }
        };
        tokio::spawn(async move { breaker.call_async(body).await });
    }

    fn limit_events(&self) -> Vec<String> {
        self.events.try_iter().map(|it| it.to_string()).filter(|it| it.contains("limit")).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_rush_a_fan_out_and_a_slower_provider_are_not_limited() {
    let mut client = Client::new(Config::builder()).await;
    client.load(&HEALTHY, 3, 10).await;
    sleep(60 * SECOND).await;
    (0..5000).for_each(|_| client.call(HEALTHY));
    for times in [3, 1, 10, 1] {
        client.load(&Server::Unbounded(times * WORK, 0.0), 20, 1).await;
    }
    assert_eq!((client.breaker.snapshot().rejected, client.limit_events()), (0, vec![]));
}

#[tokio::test(start_paused = true)]
async fn it_finds_a_pools_capacity_follows_it_and_lets_go() {
    let mut client = Client::new(Config::builder()).await;
    let workers = Arc::new(Semaphore::new(0));
    for added in [3, 4] {
        workers.add_permits(added);
        let [served, failed, _] = client.load(&Server::Pool(Arc::clone(&workers)), 20, 1).await;
        let capacity = if added == 3 { 3 } else { 7 } * 20 * 50;
        assert!(served * 100 >= capacity * 95 && failed == 0, "{served} served, {failed} failed");
    }
    assert!(client.load(&HEALTHY, 10, 1).await[2] < 20);
    let events = client.limit_events();
    assert!(events.len() == 2 && events[0].ends_with("times as long as usual"), "{events:?}");
    assert_eq!(client.breaker.snapshot().in_flight_limit, None);
}

#[tokio::test(start_paused = true)]
async fn errors_that_fall_with_the_load_are_cured() {
    // With the smaller pools most calls fail, so the breaker opens first.
    for workers in [1, 3, 7] {
        let mut client = Client::new(Config::builder()).await;
        let throttle = Server::Throttle(Arc::new(Semaphore::new(workers)));
        client.load(&throttle, 5, 1).await;
        let [served, failed, _] = client.load(&throttle, 30, 1).await;
        let is_well_served = served * 100 >= workers as u64 * 30 * 50 * 75 && failed * 5 < served;
        assert!(is_well_served, "{workers} workers: {served} served, {failed} failed");
    }
}

#[tokio::test(start_paused = true)]
async fn errors_that_do_not_are_tested_once_and_then_left_alone() {
    let mut client = Client::new(Config::builder()).await;
    let [_, _, refused] = client.load(&Server::Unbounded(WORK, 0.25), 60, 1).await;
    assert!(refused < 100, "{refused}");
    assert_eq!(client.limit_events().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn shadow_shows_what_it_would_refuse() {
    let mut client = Client::new(Config::builder().shadow(true)).await;
    client.load(&Server::Pool(Arc::new(Semaphore::new(5))), 2, 1).await;
    let end = client.breaker.snapshot();
    assert!(end.would_reject > 100 && end.rejected == 0, "{end:?}");
}

#[test]
fn calls_that_never_end_are_noticed_and_it_recovers_by_itself() {
    for are_released in [true, false] {
        let (sandbox, breaker) = seasoned(Config::builder().max_in_flight("auto"));
        let arrive = |_| {
            sandbox.advance(10 * MILLI);
            breaker.acquire().ok()
        };
        let mut hung: Vec<_> = (0..6000).filter_map(arrive).collect();
        assert!(hung.len() <= 3100, "{}", hung.len());
        if are_released {
            hung.drain(..).for_each(|permit| permit.record(Outcome::Success));
        }
        let served = (0..2000).filter_map(arrive).map(|it| it.record(Outcome::Success)).count();
        assert!(served >= if are_released { 2000 } else { 1200 }, "{served}");
        assert_eq!(breaker.snapshot().in_flight_limit, None);
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_is_far_slower_is_not_limited() {
    let mut client = Client::new(Config::builder()).await;
    client.load(&Server::Unbounded(10 * SECOND, 0.0), 60, 1).await;
    assert_eq!((client.breaker.snapshot().rejected, client.limit_events()), (0, vec![]));
}

#[tokio::test(start_paused = true)]
async fn long_polls_that_fall_idle_are_not_limited() {
    let mut client = Client::new(Config::builder()).await;
    let poll = Server::Unbounded(120 * SECOND, 0.0);
    (0..200).for_each(|_| client.call(poll.clone()));
    for _newcomer in 0..20 {
        sleep(10 * SECOND).await;
        client.call(poll.clone());
    }
    assert_eq!((client.breaker.snapshot().rejected, client.limit_events()), (0, vec![]));
}

#[tokio::test(start_paused = true)]
async fn demand_that_creeps_past_capacity_is_caught() {
    for minutes in [2.0, 15.0, 60.0] {
        let mut client = Client::new(Config::builder()).await;
        let (pool, start) =
            (Server::Pool(Arc::new(Semaphore::new(1))), tokio::time::Instant::now());
        let progress = || start.elapsed().as_secs_f64() / 60.0 / minutes;
        while progress() < 1.0 {
            client.call(pool.clone());
            sleep(WORK.div_f64(0.7 + 0.7 * progress())).await;
        }
        let end = client.breaker.snapshot();
        assert!(end.failures == 0 && end.in_flight_limit.is_some(), "{minutes}: {end:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn errors_that_come_in_runs_are_left_alone() {
    let mut client = Client::new(Config::builder().threshold(1000)).await;
    for call in 0..60_000 {
        client.call(Server::Unbounded(WORK, f64::from(call % 50 < 15)));
        sleep(2 * MILLI).await;
    }
    let refused = client.breaker.snapshot().rejected;
    assert!(refused < 200, "{refused}");
}
