//! `--serve`: buttons that drive the real payment breaker, beside the admin page.

use crate::payments::PAYMENTS;
use crate::providers::{Health, serve};
use crate::shop::{BAD_CARD, GOOD_CARD, Shop};
use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Json, Router, response::Html};
use breaker_runtime::{Config, admin};
use serde::Deserialize;
use serde_json::{Value, json};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

const THRESHOLD: u32 = 3;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Button {
    Good,
    Failing,
    Declined,
    Crowd,
    Wait,
}

/// Serves on loopback only, and gives the URL.
pub async fn start() -> anyhow::Result<String> {
    // A wait long enough to look at, and no ramp-up, to leave the three states that matter.
    PAYMENTS.reconfigure(Config::builder().threshold(THRESHOLD).open_for("30s").build()?);
    let token = format!("{:016x}", RandomState::new().hash_one(()));
    let page = include_str!("playground.html").replace("{token}", &token);
    let app = Router::new()
        .route("/", get(Html(page)))
        .route("/status", get(async |State(shop): State<Arc<Shop>>| Json(status(&shop))))
        .route("/press/{button}", post(press))
        .nest_service("/admin", admin::router(&token)?)
        .with_state(Arc::new(Shop::open().await?));
    Ok(serve(app).await?)
}

async fn press(State(shop): State<Arc<Shop>>, Path(button): Path<Button>) -> Json<Value> {
    let provider = &shop.payment_provider;
    let before = provider.requests();
    let checkout = async |health, card| {
        provider.set(health);
        shop.checkout(card).await.status.to_string()
    };
    let result = match button {
        Button::Good => checkout(Health::Up, GOOD_CARD).await,
        Button::Failing => checkout(Health::Down, GOOD_CARD).await,
        Button::Declined => checkout(Health::Up, BAD_CARD).await,
        Button::Crowd => shop.crowd().await,
        Button::Wait if PAYMENTS.snapshot().retry_after.is_none() => "nothing to wait for".into(),
        Button::Wait => {
            PAYMENTS.probe_now();
            "the next call is a probe".into()
        }
    };
    Json(
        json!({ "result": result, "reached": provider.requests() - before, "status": status(&shop) }),
    )
}

fn status(shop: &Shop) -> Value {
    let snapshot = PAYMENTS.snapshot();
    json!({
        "state": snapshot.state.to_string(),
        "failures": snapshot.consecutive_failures,
        "threshold": THRESHOLD,
        "wait": snapshot.retry_after.map(|wait| wait.as_secs_f64().ceil()),
        "provider": if shop.payment_provider.health() == Health::Up { "up" } else { "down" },
        "requests": shop.payment_provider.requests(),
    })
}
