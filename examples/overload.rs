//! A server gets more calls than it can serve: `cargo run --release --example overload`.
//! Each row has a real HTTP server of its own. It takes about four minutes.

use axum::{Router, routing::get};
use breaker_runtime::{Breaker, Config, ConfigBuilder, Rejected, circuit_breaker};
use futures_util::future::{join, join_all};
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio::{net::TcpListener, sync::Semaphore};

const SECOND: Duration = Duration::from_secs(1);
const WORK: Duration = Duration::from_millis(50);
/// The workers before and during the trouble. Each serves 20 calls a second.
const WORKERS: (u32, u32) = (32, 8);
const HEALTHY_FOR: Duration = Duration::from_secs(10);
/// The figures are for the calls that begin in this much time at the end.
const MEASURED_FOR: Duration = Duration::from_secs(20);
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct Callers {
    name: &'static str,
    /// Each client has a breaker of its own.
    clients: usize,
    attempts: u32,
    /// Calls a second at this many seconds from the start.
    rate: fn(f64) -> f64,
    /// Calls a second of low priority, which come on top and are not measured.
    batch_rate: f64,
    length: Duration,
}

const ONE: Callers = Callers {
    name: "400 a second",
    clients: 1,
    attempts: 1,
    rate: |_| 400.0,
    batch_rate: 0.0,
    length: Duration::from_secs(30),
};

const CALLERS: [Callers; 5] = [
    ONE,
    Callers { name: "the same from 20 clients, each with its own breaker", clients: 20, ..ONE },
    Callers { name: "the same from one client that makes up to 3 attempts", attempts: 3, ..ONE },
    Callers {
        name: "from 100 to 220 a second in two minutes",
        rate: |time| 100.0 + time,
        length: Duration::from_secs(120),
        ..ONE
    },
    Callers {
        name: "40 checkouts a second, beside 400 calls of low priority",
        rate: |_| 40.0,
        batch_rate: 400.0,
        ..ONE
    },
];

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    println!(
        "The capacity is {} calls a second.\n",
        WORKERS.1 * SECOND.div_duration_f64(WORK) as u32
    );
    println!("| Callers | Breaker | Good answers a second | Median latency | 99th percentile |");
    println!("|---|---|---|---|---|");
    let breakers = [
        ("none", Config::builder().shadow(true)),
        ("3 in a row, 5 s", Config::builder().threshold(3).open_for("5s")),
        ("`max_in_flight = \"auto\"`", Config::builder().max_in_flight("auto")),
    ];
    for callers in CALLERS {
        let runs = join_all(breakers.iter().map(|(_, config)| run(config, callers))).await;
        for ((name, _), run) in breakers.iter().zip(runs) {
            let (mut latencies, batch) = run?;
            latencies.sort();
            let at = |percent| {
                latencies.get(latencies.len() * percent / 100).map_or(0, Duration::as_millis)
            };
            let [good, batch] =
                [latencies.len(), batch.len()].map(|it| it as f64 / MEASURED_FOR.as_secs_f64());
            let batch =
                if callers.batch_rate > 0.0 { format!(", and {batch:.0}") } else { String::new() };
            println!(
                "| {} | {name} | {good:.0}{batch} | {} ms | {} ms |",
                callers.name,
                at(50),
                at(99)
            );
        }
    }
    Ok(())
}

/// Gives the latency of each good answer, to the usual calls and to those of low priority.
async fn run(
    config: &ConfigBuilder,
    callers: Callers,
) -> anyhow::Result<(Vec<Duration>, Vec<Duration>)> {
    let url = start_server().await?;
    let (http, config) = (reqwest::Client::builder().no_proxy().build()?, config.clone().build()?);
    let breakers: Vec<_> =
        (0..callers.clients).map(|_| Breaker::new("pool", config.clone())).collect();
    let start = Instant::now();
    let send = async |rate: &dyn Fn(f64) -> f64, is_batch| {
        let (mut time, mut calls) = (Duration::ZERO, Vec::new());
        while time < callers.length && rate(0.0) > 0.0 {
            let breaker = Arc::clone(&breakers[fastrand::usize(..breakers.len())]);
            let call = tokio::spawn(call(breaker, http.get(&url), callers.attempts, is_batch));
            calls.extend((time + MEASURED_FOR >= callers.length).then_some(call));
            time += SECOND.div_f64(rate(time.as_secs_f64()));
            sleep_until(start + time).await;
        }
        join_all(calls).await.into_iter().filter_map(|call| call.ok()?).collect()
    };
    Ok(join(send(&callers.rate, false), send(&|_| callers.batch_rate, true)).await)
}

async fn call(
    breaker: Arc<Breaker>,
    request: reqwest::RequestBuilder,
    attempts: u32,
    is_batch: bool,
) -> Option<Duration> {
    let start = Instant::now();
    for _ in 0..attempts {
        match attempt(&breaker, request.try_clone()?, is_batch).await {
            Ok(()) => return Some(start.elapsed()),
            // These callers are impolite: they retry even a refusal, and after only 50 ms.
            Err(error) if error.is::<Rejected>() => sleep(WORK).await,
            Err(_) => {}
        }
    }
    None
}

#[circuit_breaker(breaker = breaker, low_priority = is_batch)]
async fn attempt(
    breaker: &Breaker,
    request: reqwest::RequestBuilder,
    is_batch: bool,
) -> anyhow::Result<()> {
    timeout(TIMEOUT, request.send()).await??;
    Ok(())
}

async fn start_server() -> anyhow::Result<String> {
    let workers = Arc::new(Semaphore::new(WORKERS.0 as usize));
    let pool = Arc::clone(&workers);
    tokio::spawn(async move {
        sleep(HEALTHY_FOR).await;
        pool.acquire_many(WORKERS.0 - WORKERS.1).await.map(|lost| lost.forget())
    });
    // As in most servers, a queued request is worked on even if its client has given up.
    let answer = async move || {
        let work = async move {
            let _worker = workers.acquire().await;
            sleep(WORK).await;
        };
        tokio::spawn(work).await.is_ok().to_string()
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, Router::new().route("/", get(answer))).into_future());
    Ok(url)
}
