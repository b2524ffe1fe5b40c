//! Four troubles that a fixed breaker gets wrong, with real servers and on the real clock:
//! `cargo run --release --example outages`. It takes about a minute.

use axum::{Router, http::StatusCode, routing::get};
use breaker_runtime::{Rejected, circuit_breaker};
use futures_util::future::{join, join_all};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::time::{Instant, interval, sleep, timeout};

const MILLI: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);
const LENGTH: Duration = Duration::from_secs(45);
/// A trouble that has a start begins at this time.
const ONSET: Duration = Duration::from_secs(5);

struct Trouble {
    name: &'static str,
    calls_per_second: u32,
    /// How long the server takes at this time, and whether it succeeds.
    server: fn(Duration) -> (Duration, bool),
    /// How long a caller waits before it drops the call.
    patience: fn() -> Duration,
}

const TROUBLES: [Trouble; 4] = [
    Trouble {
        name: "5% errors",
        calls_per_second: 200,
        server: |_| (5 * MILLI, fastrand::u8(0..20) > 0),
        patience: || LENGTH,
    },
    Trouble {
        name: "a restart of 0.6 s",
        calls_per_second: 100,
        server: |now| (5 * MILLI, !(ONSET..ONSET + 600 * MILLI).contains(&now)),
        patience: || LENGTH,
    },
    Trouble {
        name: "takes 3 to 10 s, and 20% leave after 1 to 3 s",
        calls_per_second: 20,
        server: |_| (fastrand::u32(3000..10_000) * MILLI, true),
        patience: || {
            if fastrand::u8(0..5) == 0 { fastrand::u32(1000..3000) * MILLI } else { LENGTH }
        },
    },
    Trouble {
        name: "hangs, under deadlines of 800 ms",
        calls_per_second: 50,
        server: |now| (if now < ONSET { 5 * MILLI } else { LENGTH }, true),
        patience: || 800 * MILLI,
    },
];

// Each trouble has a server of its own, and so a key of its own.

#[circuit_breaker(key = url)]
async fn automatic(client: reqwest::Client, url: String) -> anyhow::Result<()> {
    ask(&client, &url).await
}

#[circuit_breaker(key = url, threshold = 3, open_for = "30s", hung_after = "1s")]
async fn fixed(client: reqwest::Client, url: String) -> anyhow::Result<()> {
    ask(&client, &url).await
}

async fn ask(client: &reqwest::Client, url: &str) -> anyhow::Result<()> {
    client.get(url).send().await?.error_for_status()?;
    Ok(())
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    println!("Each cell is: served / failed or dropped / refused.\n");
    println!("| Trouble | No options | 3 in a row, 30 s |\n|---|---|---|");
    let both = |trouble| join(run(trouble, automatic), run(trouble, fixed));
    for (trouble, (automatic, fixed)) in
        TROUBLES.iter().zip(join_all(TROUBLES.iter().map(both)).await)
    {
        println!(
            "| {}, at {} a second | {} | {} |",
            trouble.name, trouble.calls_per_second, automatic?, fixed?
        );
    }
    Ok(())
}

async fn run<F>(trouble: &Trouble, call: fn(reqwest::Client, String) -> F) -> anyhow::Result<String>
where
    F: Future<Output = anyhow::Result<()>> + Send + 'static,
{
    let (start, server) = (Instant::now(), trouble.server);
    let answer = async move || {
        let (latency, is_ok) = server(start.elapsed());
        sleep(latency).await;
        if is_ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, Router::new().route("/", get(answer))).into_future());

    let client = reqwest::Client::builder().no_proxy().build()?;
    let (mut ticks, mut calls) = (interval(SECOND / trouble.calls_per_second), Vec::new());
    while ticks.tick().await < start + LENGTH {
        calls.push(tokio::spawn(timeout((trouble.patience)(), call(client.clone(), url.clone()))));
    }
    let (mut served, mut lost, mut refused) = (0, 0, 0);
    for call in calls {
        match call.await? {
            Ok(Ok(())) => served += 1,
            Ok(Err(error)) if error.is::<Rejected>() => refused += 1,
            _ => lost += 1,
        }
    }
    Ok(format!("{served} / {lost} / {refused}"))
}
