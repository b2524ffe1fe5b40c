//! Times waiting, retries and their kin, each beside what one would otherwise use.

use backon::{ExponentialBuilder, Retryable};
use breaker_benches::subjects::{Error, NEVER, work};
use breaker_benches::timing::{Subject, time};
use breaker_runtime::tower::{AnyError, BreakerLayer};
use breaker_runtime::{Breaker, Config, breaker, circuit_breaker};
use futures_util::stream::{self, Stream, StreamExt};
use std::{future::ready, sync::Arc, time::Instant};
use tokio::{sync::Semaphore, task::yield_now};
use tower::{Layer, service_fn};

static SHARED: &Breaker = breaker!();
const ITEMS: u64 = 1000;

fn body(i: u64) -> Result<u64, Error> {
    work(i, NEVER).map_err(|_| Error::Failed)
}

#[circuit_breaker]
async fn plain(i: u64) -> Result<u64, Error> {
    body(i)
}

#[circuit_breaker(queue_for = "1s")]
async fn patient(i: u64) -> Result<u64, Error> {
    body(i)
}

#[circuit_breaker(retries = 2)]
async fn retried(i: u64) -> Result<u64, Error> {
    body(i)
}

#[circuit_breaker(breaker = SHARED)]
fn nested(i: u64, depth: u8) -> Result<u64, Error> {
    if depth == 0 { body(i) } else { nested(i, depth - 1) }
}

#[circuit_breaker]
fn items() -> impl Stream<Item = Result<u64, Error>> {
    stream::iter(0..ITEMS).map(body)
}

#[circuit_breaker(idle_timeout = "1s")]
fn timed_items() -> impl Stream<Item = Result<u64, Error>> {
    stream::iter(0..ITEMS).map(body)
}

#[circuit_breaker(breaker = breaker, queue_for = "1h")]
async fn queued(breaker: &Breaker) -> Result<(), Error> {
    yield_now().await;
    Ok(())
}

fn main() {
    println!("| Nanoseconds for the whole | Ours | Beside it | Which is |\n|---|---|---|---|");
    let row = |case, other, each: u64, subjects: [Subject<'_>; 2]| {
        let times = time(1, &subjects);
        println!(
            "| {case} | {:.1} | {:.1} | {other} |",
            times[0] / each as f64,
            times[1] / each as f64
        );
    };
    let backon = |i| (move || plain(i)).retry(ExponentialBuilder::default());
    row(
        "`queue_for`, admitted at once",
        "no option",
        1,
        [Subject::spun(patient), Subject::spun(plain)],
    );
    row(
        "`retries`, no failure",
        "backon around the breaker",
        1,
        [Subject::spun(retried), Subject::spun(backon)],
    );
    row(
        "a call inside another",
        "one call",
        1,
        [1, 0].map(|depth| Subject::sync(move |i| nested(i, depth))),
    );
    let unguarded = || Subject::spun(|_| stream::iter(0..ITEMS).map(body).count());
    row("a ready item", "no breaker", ITEMS, [Subject::spun(|_| items().count()), unguarded()]);
    row(
        "the same with `idle_timeout`",
        "no breaker",
        ITEMS,
        [Subject::spun(|_| timed_items().count()), unguarded()],
    );
    let (layer, inner) = (BreakerLayer::new(SHARED, AnyError), service_fn(|i| ready(body(i))));
    row(
        "a request with `backpressure`",
        "without it",
        1,
        [layer.clone().backpressure(), layer].map(|it| Subject::service(it.layer(inner))),
    );

    for waiters in [1, 100, 10_000] {
        let breaker =
            Breaker::new("queue", Config::builder().max_in_flight(1).build().expect("valid"));
        let ours = in_turn(waiters, breaker, |it| async move { _ = queued(&it).await });
        let theirs = in_turn(waiters, Arc::new(Semaphore::new(1)), |it| async move {
            let _slot = it.acquire().await;
            yield_now().await;
        });
        println!(
            "| a turn among {waiters} waiting | {ours:.0} | {theirs:.0} | tokio's `Semaphore` |"
        );
    }
}

/// The nanoseconds for each call, where one task holds the only slot and the others wait.
fn in_turn<T: Send + Sync + 'static, F: Future<Output = ()> + Send + 'static>(
    waiters: u32,
    slot: Arc<T>,
    call: fn(Arc<T>) -> F,
) -> f64 {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().build().expect("a runtime");
    let (calls_each, start) = (500_000 / (waiters + 1), Instant::now());
    let task = |_| {
        let slot = Arc::clone(&slot);
        runtime.spawn(async move {
            for _ in 0..calls_each {
                call(Arc::clone(&slot)).await;
            }
        })
    };
    let tasks: Vec<_> = (0..=waiters).map(task).collect();
    tasks.into_iter().for_each(|task| runtime.block_on(task).expect("no call panics"));
    start.elapsed().as_nanos() as f64 / f64::from(calls_each * (waiters + 1))
}
