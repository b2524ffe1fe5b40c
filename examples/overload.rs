//! A server loses most of its workers under steady load: `cargo run --release --example overload`.
//! Each row has a real HTTP server of its own. It takes about a minute and a half.

use axum::{Router, routing::get};
use breaker_runtime::{Breaker, Config, ConfigBuilder, Rejected};
use futures_util::future::join_all;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, interval, sleep, timeout};
use tokio::{net::TcpListener, sync::Semaphore};

const SECOND: Duration = Duration::from_secs(1);
const CALLS_PER_SECOND: u32 = 400;
const WORK: Duration = Duration::from_millis(50);
/// The workers before and during the overload. Each serves 20 calls a second.
const WORKERS: (u32, u32) = (32, 8);
const HEALTHY_FOR: Duration = Duration::from_secs(10);
const OVERLOADED_FOR: Duration = Duration::from_secs(20);
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct Callers {
    name: &'static str,
    /// Each client has a breaker of its own.
    clients: usize,
    attempts: u32,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let capacity = WORKERS.1 * SECOND.div_duration_f64(WORK) as u32;
    println!("{CALLS_PER_SECOND} calls a second meet a capacity of {capacity}.\n");
    println!("| Callers | Breaker | Good answers a second | Median latency | 99th percentile |");
    println!("|---|---|---|---|---|");
    let breakers = [
        ("none", Config::builder().shadow(true)),
        ("3 in a row, 5 s", Config::builder().threshold(3).open_for("5s")),
        ("`max_in_flight = \"auto\"`", Config::builder().max_in_flight("auto")),
    ];
    for callers in [
        Callers { name: "one client", clients: 1, attempts: 1 },
        Callers { name: "20 clients", clients: 20, attempts: 1 },
        Callers { name: "one client, 3 attempts", clients: 1, attempts: 3 },
    ] {
        let runs = join_all(breakers.iter().map(|(_, config)| run(config, callers))).await;
        for ((name, _), latencies) in breakers.iter().zip(runs) {
            let mut latencies = latencies?;
            latencies.sort();
            let at = |percent| {
                latencies.get(latencies.len() * percent / 100).map_or(0, Duration::as_millis)
            };
            let goodput = latencies.len() as f64 / OVERLOADED_FOR.as_secs_f64();
            println!(
                "| {} | {name} | {goodput:.0} | {} ms | {} ms |",
                callers.name,
                at(50),
                at(99)
            );
        }
    }
    Ok(())
}

/// Gives the latency of each good answer to a call that began during the overload.
async fn run(config: &ConfigBuilder, callers: Callers) -> anyhow::Result<Vec<Duration>> {
    let url = start_server().await?;
    let (http, config) = (reqwest::Client::builder().no_proxy().build()?, config.clone().build()?);
    let breakers: Vec<_> =
        (0..callers.clients).map(|_| Breaker::new("pool", config.clone())).collect();
    let (overload, mut calls) = (Instant::now() + HEALTHY_FOR, Vec::new());
    let mut ticks = interval(SECOND / CALLS_PER_SECOND);
    while ticks.tick().await < overload + OVERLOADED_FOR {
        let breaker = Arc::clone(&breakers[fastrand::usize(..breakers.len())]);
        let call = tokio::spawn(call(breaker, http.get(&url), callers.attempts));
        calls.extend((Instant::now() >= overload).then_some(call));
    }
    Ok(join_all(calls).await.into_iter().filter_map(|call| call.ok()?).collect())
}

async fn call(
    breaker: Arc<Breaker>,
    request: reqwest::RequestBuilder,
    attempts: u32,
) -> Option<Duration> {
    let start = Instant::now();
    for _ in 0..attempts {
        let request = request.try_clone()?;
        let attempt = async { anyhow::Ok(timeout(TIMEOUT, request.send()).await??) };
        match breaker.call_async(attempt).await {
            Ok(_) => return Some(start.elapsed()),
            // These callers are impolite: they retry even a refusal, and after only 50 ms.
            Err(error) if error.is::<Rejected>() => sleep(WORK).await,
            Err(_) => {}
        }
    }
    None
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
