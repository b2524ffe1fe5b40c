//! A service under steady traffic, for trying the alerts, the dashboard and the admin page.
//!
//! `cargo run --example monitoring --features metrics`, and point Prometheus at `prometheus.yml`.

use axum::extract::Path;
use axum::{Router, routing::get, routing::post};
use breaker_runtime::{admin, circuit_breaker, metrics};
use metrics_exporter_prometheus::PrometheusBuilder;
use std::sync::Mutex;
use std::{io, time::Duration};
use tokio::{net::TcpListener, time};

/// The port that `prometheus.yml` scrapes.
const ADDRESS: &str = "127.0.0.1:9464";

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Up,
    Down,
    Hung,
    /// The dependency is up, and nobody calls it.
    Idle,
}

static MODE: Mutex<Mode> = Mutex::new(Mode::Up);

fn mode() -> Mode {
    *MODE.lock().expect("nothing panics under this lock")
}

async fn dependency(mode: Mode) -> io::Result<()> {
    time::sleep(Duration::from_millis(5)).await;
    match mode {
        Mode::Up | Mode::Idle => Ok(()),
        Mode::Down => Err(io::ErrorKind::ConnectionRefused.into()),
        Mode::Hung => std::future::pending().await,
    }
}

#[circuit_breaker(name = "payments", timeout = "1s", max_in_flight = 500, error_text = true)]
async fn pay() -> io::Result<()> {
    dependency(mode()).await
}

#[circuit_breaker(name = "recommendations", timeout = "1s", fallback = |_| Ok(()))]
async fn recommend() -> io::Result<()> {
    dependency(mode()).await
}

#[circuit_breaker(name = "search", timeout = "1s", shadow = true)]
async fn search() -> io::Result<()> {
    dependency(mode()).await
}

/// One host in fifty is dead, whatever the mode.
#[circuit_breaker(name = "webhooks", key = format_args!("host-{host}.example"), error_text = true)]
async fn notify(host: u32) -> io::Result<()> {
    dependency(if host.is_multiple_of(50) { Mode::Down } else { Mode::Up }).await
}

async fn keep_calling() {
    let mut ticks = time::interval(Duration::from_millis(5));
    loop {
        ticks.tick().await;
        if mode() != Mode::Idle {
            tokio::spawn(pay());
            tokio::spawn(recommend());
            tokio::spawn(search());
            tokio::spawn(notify(fastrand::u32(..1000)));
        }
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let exporter = PrometheusBuilder::new().install_recorder()?;
    let scrape = async move || {
        metrics::publish();
        exporter.render()
    };
    let set_mode = async |Path(mode)| *MODE.lock().expect("nothing panics under this lock") = mode;
    let token = format!("{:032x}", fastrand::u128(..));
    let app = Router::new()
        .route("/metrics", get(scrape))
        .route("/mode/{mode}", post(set_mode))
        .nest_service("/breakers", admin::router(&token)?);
    let listener = TcpListener::bind(ADDRESS).await?;
    println!("The admin page: http://{ADDRESS}/breakers#token={token}");
    println!("An outage: curl -X POST {ADDRESS}/mode/down. The other modes are up, hung and idle.");
    tokio::spawn(keep_calling());
    Ok(axum::serve(listener, app).await?)
}
