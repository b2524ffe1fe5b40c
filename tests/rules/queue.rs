//! `queue_for` and `ready`.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{
    Breaker, Config, ConfigBuilder, KeyedBreaker, Outcome, State, circuit_breaker,
};
use futures_util::future::join_all;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

#[circuit_breaker(breaker = breaker, queue_for = patience, low_priority = is_low, timeout = "2s")]
async fn queued(
    breaker: Arc<Breaker>,
    patience: Duration,
    is_low: bool,
    body: impl Future<Output = Reply>,
) -> Reply {
    body.await
}

#[circuit_breaker(breaker = breaker, queue_for = "1m", fallback = |_| Ok(0))]
fn blocking(breaker: &Breaker) -> Reply {
    Ok(1)
}

fn paused(config: ConfigBuilder) -> (Sandbox, Arc<Breaker>) {
    (Sandbox::following_tokio(), Breaker::new("queued", config.build().unwrap()))
}

async fn work(time: Duration) -> Reply {
    sleep(time).await;
    Ok(1)
}

/// Spawns a call that may wait for an hour, and lets it join the queue.
async fn spawn(
    breaker: &Arc<Breaker>,
    body: impl Future<Output = Reply> + Send + 'static,
) -> tokio::task::JoinHandle<Reply> {
    let call = tokio::spawn(queued(Arc::clone(breaker), 3600 * SECOND, false, body));
    tokio::task::yield_now().await;
    call
}

#[tokio::test(start_paused = true)]
async fn a_waiter_is_the_probe_and_its_clocks_begin_at_admission() {
    let (_sandbox, breaker) = paused(fixed().slow_call("1500ms"));
    fail(&breaker, 3);
    let (start, call) = (Instant::now(), spawn(&breaker, work(SECOND)).await);
    assert_eq!(breaker.snapshot().waiting, 1);
    assert_eq!((call.await.unwrap(), start.elapsed()), (Ok(1), 31 * SECOND));
    let end = breaker.snapshot();
    assert_eq!(
        (end.state, end.waiting, end.rejected, end.usual_latency),
        (State::Closed, 0, 0, Some(SECOND))
    );
}

#[tokio::test(start_paused = true)]
async fn it_is_refused_as_usual_when_its_time_is_up() {
    let (_sandbox, breaker) = paused(fixed());
    fail(&breaker, 3);
    let start = Instant::now();
    let reply = queued(Arc::clone(&breaker), 10 * SECOND, false, work(SECOND)).await;
    assert_eq!((reply, start.elapsed()), (Err(Fault::Refused(State::Open)), 10 * SECOND));
    assert_eq!((breaker.snapshot().rejected, breaker.snapshot().waiting), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn waiters_go_in_order_and_those_of_low_priority_last() {
    let ((_sandbox, breaker), order) = (paused(fixed().max_in_flight(1)), Mutex::new(Vec::new()));
    let call = |number: u32| {
        let order = &order;
        queued(Arc::clone(&breaker), 60 * SECOND, number % 2 == 1, async move {
            order.lock().unwrap().push(number);
            work(SECOND).await
        })
    };
    assert!(join_all((0..7).map(call)).await.iter().all(Result::is_ok));
    assert_eq!(*order.lock().unwrap(), [0, 2, 4, 6, 1, 3, 5]);
}

#[tokio::test(start_paused = true)]
async fn ten_thousand_waiters_do_not_flatten_what_has_just_recovered() {
    static PEAK: AtomicU64 = AtomicU64::new(0);
    let ((_sandbox, breaker), workers) = (paused(Config::builder()), Arc::new(Semaphore::new(20)));
    fail(&breaker, 3);
    let (start, mut calls) = (Instant::now(), Vec::new());
    for _ in 0..10_000 {
        let (seen, workers) = (Arc::clone(&breaker), Arc::clone(&workers));
        let body = async move {
            PEAK.fetch_max(seen.snapshot().in_flight, Relaxed);
            let _worker = workers.acquire().await;
            work(50 * MILLI).await
        };
        calls.push(spawn(&breaker, body).await);
    }
    assert!(join_all(calls).await.into_iter().all(|reply| reply.unwrap().is_ok()));
    // The workers need 25 s, and the wait takes one.
    assert!(
        PEAK.load(Relaxed) <= 100 && start.elapsed() < 27 * SECOND,
        "{PEAK:?} in {:?}",
        start.elapsed()
    );
}

#[tokio::test(start_paused = true)]
async fn a_worker_that_waits_is_back_as_soon_as_one_that_keeps_calling() {
    let mut lags = [Duration::ZERO; 2];
    for (outage, waits) in (5..45).flat_map(|outage| [(outage, false), (outage, true)]) {
        let (_sandbox, breaker) = paused(Config::builder());
        let (down, patience) = (Instant::now() + 10 * SECOND, u32::from(waits) * 3600 * SECOND);
        let back = down + outage * SECOND;
        let answer = || async {
            sleep(10 * MILLI).await;
            if (down..back).contains(&Instant::now()) { Err(Fault::Down) } else { Ok(1) }
        };
        loop {
            match queued(Arc::clone(&breaker), patience, false, answer()).await {
                Ok(_) if Instant::now() >= back => break,
                Err(Fault::Refused(_)) => sleep(10 * MILLI).await,
                _ => {}
            }
        }
        lags[usize::from(waits)] += back.elapsed();
    }
    assert!(lags[1] <= lags[0] * 5 / 4, "{lags:?}");
}

#[tokio::test(start_paused = true)]
async fn waiters_do_not_defeat_a_ramp_up() {
    let (_sandbox, breaker) = paused(fixed().ramp_up("10s"));
    fail(&breaker, 3);
    breaker.probe_now();
    let mut calls = Vec::new();
    for _ in 0..1000 {
        calls.push(spawn(&breaker, work(200 * MILLI)).await);
        sleep(5 * MILLI).await;
    }
    // The share has risen from 10% to 55%.
    let admitted = 1000 - breaker.snapshot().waiting;
    assert!((290..360).contains(&admitted), "{admitted}");
    assert!(join_all(calls).await.into_iter().all(|reply| reply.unwrap().is_ok()));
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_is_dropped_takes_nothing_and_passes_its_turn_on() {
    let (_sandbox, breaker) = paused(fixed().max_in_flight(1));
    let slot = breaker.acquire().unwrap();
    let first = in_flight(queued(Arc::clone(&breaker), 60 * SECOND, false, work(SECOND)));
    let (start, second) = (Instant::now(), spawn(&breaker, work(SECOND)).await);
    slot.record(Outcome::Success);
    drop(first);
    assert_eq!((second.await.unwrap(), start.elapsed()), (Ok(1), SECOND));
    assert_eq!(totals(&breaker.snapshot()), [2, 0, 0, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn an_inner_call_never_queues() {
    let (_sandbox, breaker) = paused(fixed());
    let body = async {
        breaker.force_open();
        queued(Arc::clone(&breaker), 60 * SECOND, false, work(SECOND)).await
    };
    let reply = queued(Arc::clone(&breaker), 60 * SECOND, false, body).await;
    assert_eq!(reply, Err(Fault::Refused(State::ForcedOpen)));
}

#[tokio::test(start_paused = true)]
async fn ready_takes_nothing_and_whatever_makes_room_wakes_it() {
    let makes_room: [fn(&KeyedBreaker); 5] = [
        |keyed| keyed.reset(),
        |keyed| keyed.force_closed(),
        |keyed| keyed.get("key").reset(),
        |keyed| keyed.get("key").probe_now(),
        |keyed| keyed.reconfigure(fixed().shadow(true).build().unwrap()),
    ];
    for make_room in makes_room {
        let _sandbox = Sandbox::following_tokio();
        let keyed = KeyedBreaker::new("ready", fixed().build().unwrap());
        let (breaker, start) = (keyed.get("key"), Instant::now());
        breaker.ready().await;
        fail(&breaker, 3);
        let consumer = tokio::spawn(async move { breaker.ready().await });
        sleep(SECOND).await;
        assert!(!consumer.is_finished());
        make_room(&keyed);
        consumer.await.unwrap();
        assert!(start.elapsed() == SECOND && attempt(&keyed.get("key"), Outcome::Success));
    }
}

#[test]
fn a_sync_call_blocks_its_thread_and_wakes_on_advance() {
    for (open_for, reply) in [("30s", Ok(1)), ("2m", Ok(0))] {
        let (sandbox, breaker) = sandboxed(fixed().open_for(open_for));
        let handle = sandbox.handle();
        fail(&breaker, 3);
        thread::scope(|scope| {
            let until_waiting = |count| {
                while breaker.snapshot().waiting < count {
                    thread::yield_now();
                }
            };
            let call = scope.spawn(|| (handle.enter(), blocking(&breaker)).1);
            // The clock jumps to the call's deadline, which it would miss if it stood behind the consumer.
            until_waiting(1);
            let consumer = scope.spawn(|| (handle.enter(), breaker.ready_blocking()).1);
            until_waiting(2);
            sandbox.advance(60 * SECOND);
            assert_eq!(call.join().unwrap(), reply);
            sandbox.advance(60 * SECOND);
            consumer.join().unwrap();
        });
        assert_eq!(breaker.snapshot().fallbacks, u64::from(reply == Ok(0)));
    }
}

struct Client(Arc<Breaker>);

#[circuit_breaker(breaker = self.0, queue_for = "1m")]
impl Client {
    async fn send(&self) -> Result<u32, Fault> {
        Ok(1)
    }

    fn peek(&self) -> Result<u32, Fault> {
        Ok(1)
    }
}

#[tokio::test(start_paused = true)]
async fn a_blocks_queue_for_covers_only_its_async_methods() {
    let (_sandbox, breaker) = paused(fixed());
    fail(&breaker, 3);
    let client = Client(breaker);
    assert_eq!((client.peek(), client.send().await), (Err(Fault::Refused(State::Open)), Ok(1)));
}
