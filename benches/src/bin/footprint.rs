//! Bytes for each breaker and key, and the time that the admin API takes over 10,000 of them.

use axum::{body::Body, http::Request};
use breaker_benches::subjects::*;
use breaker_runtime::{Breaker, Config, ConfigBuilder, admin, keyed_breaker};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::{alloc::System, sync::Barrier, thread, time::Instant};
use tower::ServiceExt;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const COUNT: usize = 1000;

/// The bytes that `make` leaves allocated, divided by `count`.
fn each<T>(count: usize, make: impl FnOnce() -> T) -> usize {
    let region = Region::new(ALLOCATOR);
    let _kept = make();
    (region.change().bytes_allocated - region.change().bytes_deallocated) / count
}

fn on_threads(threads: usize, work: impl Fn(usize) + Sync) {
    // All are alive at once, so none inherits another's counters.
    let (finish, work) = (&Barrier::new(threads), &work);
    thread::scope(|scope| {
        for thread in 0..threads {
            scope.spawn(move || (work(thread), finish.wait()));
        }
    });
}

fn call(breaker: &Breaker) {
    breaker.call(|| Ok::<_, Error>(())).expect("it is closed");
}

fn breakers(config: ConfigBuilder, threads: usize) -> usize {
    let config = config.build().expect("a valid config");
    each(COUNT, || {
        let all: Vec<_> = (0..COUNT).map(|_| Breaker::new("payments", config.clone())).collect();
        on_threads(threads, |_| all.iter().for_each(|breaker| call(breaker)));
        all
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("| What | Bytes |\n|---|---|");
    println!("| a static breaker, never used | {} |", size_of::<Breaker>());
    for threads in [1, 2, 64] {
        println!(
            "| a breaker called from {threads} threads | {} |",
            breakers(Config::builder(), threads)
        );
    }
    let large = Config::builder().failure_rate("50%").window_calls(100_000);
    println!("| with a window of 100,000 calls, 1 thread | {} |", breakers(large, 1));
    for (threads, keyed) in
        [(1, keyed_breaker!(max_keys = 1024)), (64, keyed_breaker!(max_keys = 1024))]
    {
        let flood = |thread| {
            (0..1_000_000 / threads)
                .for_each(|n| call(&keyed.get(&format!("{thread}-{n}.example.com"))))
        };
        println!(
            "| a live key, after a million from {threads} threads | {} |",
            each(1024, || on_threads(threads, flood))
        );
    }

    let keyed = keyed_breaker!(max_keys = 10_000);
    hosts(10_000 - 2 * 1024).iter().for_each(|host| call(&keyed.get(host)));
    let (router, start) = (admin::read_only_router::<()>(), Instant::now());
    for _ in 0..100 {
        let request = Request::get("/api/breakers").body(Body::empty()).expect("a valid request");
        assert!(router.clone().oneshot(request).await.is_ok_and(|it| it.status().is_success()));
    }
    println!(
        "\nadmin listing of {} breakers: {:.1?}",
        breaker_runtime::all().len(),
        start.elapsed() / 100
    );
}
