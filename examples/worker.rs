//! Workers deliver a queue of messages to a real server, which is down for a minute:
//! `cargo run --release --example worker`. It takes about a minute and a half.

use axum::{Router, extract::State, routing::post};
use breaker_runtime::{circuit_breaker, find};
use futures_util::{StreamExt, stream};
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::{net::SocketAddr, time::Duration};
use tokio::{net::TcpListener, time::sleep};

const MESSAGES: usize = 4000;
const WORKERS: usize = 16;

/// The server ignores a message that it has seen before, so this is safe to repeat.
#[circuit_breaker(name = "webhooks", timeout = "2s", retries = 2, queue_for = "5m")]
async fn deliver(client: &reqwest::Client, url: &str, message: usize) -> anyhow::Result<()> {
    client.post(url).body(message.to_string()).send().await?.error_for_status()?;
    Ok(())
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (listener, seen) = (TcpListener::bind("127.0.0.1:0").await?, Seen::default());
    let (address, client) =
        (listener.local_addr()?, reqwest::Client::builder().no_proxy().build()?);
    tokio::spawn(serve_with_an_outage(listener, address, Arc::clone(&seen)));

    let url = format!("http://{address}");
    let deliveries = stream::iter(0..MESSAGES).map(|message| deliver(&client, &url, message));
    let results: Vec<_> = deliveries.buffer_unordered(WORKERS).collect().await;

    let (lost, seen) =
        (results.iter().filter(|it| it.is_err()).count(), seen.lock().unwrap().len());
    let end = find("webhooks").expect("it is declared above").snapshot();
    println!("{seen} of {MESSAGES} messages arrived, and {lost} were given up.");
    println!("{} calls failed, of which {} were probes.", end.failures, end.probes_failed);
    Ok(())
}

type Seen = Arc<Mutex<HashSet<String>>>;

async fn serve_with_an_outage(
    listener: TcpListener,
    address: SocketAddr,
    seen: Seen,
) -> std::io::Result<()> {
    let receive = async |State(seen): State<Seen>, message: String| {
        sleep(Duration::from_millis(50)).await;
        seen.lock().unwrap().insert(message);
    };
    let router = Router::new().route("/", post(receive)).with_state(seen);
    axum::serve(listener, router.clone())
        .with_graceful_shutdown(sleep(Duration::from_secs(5)))
        .await?;
    sleep(Duration::from_secs(60)).await;
    axum::serve(TcpListener::bind(address).await?, router).await
}
