//! `--serve`: buttons that drive the real payment breaker, beside the admin page.

use crate::payments::PAYMENTS;
use crate::providers::{Health, serve};
use crate::shop::{BAD_CARD, GOOD_CARD, Order, Shop, Status, summary};
use crate::why;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Json, Router, response::Html};
use breaker_runtime::{Config, admin};
use serde::Deserialize;
use serde_json::{Value, json};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use tokio::sync::{Mutex, watch};

const THRESHOLD: u32 = 3;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Button {
    Pay,
    Declined,
    Crowd,
    Wait,
    Query,
    Browse,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Service {
    Provider,
    Recommendations,
}

struct Playground {
    shop: Shop,
    unresolved: Mutex<Vec<Order>>,
    /// Why the breaker is in its state.
    last_change: watch::Receiver<&'static str>,
}

/// Serves on loopback only, and gives the URL.
pub async fn start() -> anyhow::Result<String> {
    // A wait long enough to look at, and no ramp-up, to leave the three states that matter.
    PAYMENTS.reconfigure(Config::builder().threshold(THRESHOLD).open_for("30s").build()?);
    let (changes, last_change) = watch::channel("");
    PAYMENTS.subscribe(move |event| _ = changes.send(why::change(event.reason, event.to))).detach();
    let token = format!("{:016x}", RandomState::new().hash_one(()));
    let page = concat!(
        include_str!("playground.html"),
        "<script type=\"module\">",
        include_str!("playground.js"),
        "</script>"
    );
    let playground =
        Playground { shop: Shop::open().await?, unresolved: Mutex::default(), last_change };
    let app = Router::new()
        .route("/", get(Html(page.replace("{token}", &token))))
        .route("/status", get(async |State(it): State<Arc<Playground>>| Json(it.status().await)))
        .route("/press/{button}", post(press))
        .route("/switch/{service}/{health}", post(switch))
        .nest_service("/admin", admin::router(&token)?)
        .with_state(Arc::new(playground));
    Ok(serve(app).await?)
}

async fn switch(
    State(it): State<Arc<Playground>>,
    Path((service, health)): Path<(Service, Health)>,
) -> Json<Value> {
    let Shop { payment_provider, recommendation_service, .. } = &it.shop;
    if service == Service::Provider { payment_provider } else { recommendation_service }
        .set(health);
    let why = "A breaker cannot see this switch, and learns only from how calls end.";
    Json(json!({ "result": health, "why": why, "status": it.status().await }))
}

async fn press(State(it): State<Arc<Playground>>, Path(button): Path<Button>) -> Json<Value> {
    let (shop, before) = (&it.shop, PAYMENTS.snapshot());
    let checked_out = async |orders: Vec<Order>| {
        let said = (summary(&orders), why::checkouts(&orders, before.state, PAYMENTS.state()));
        it.keep_unresolved(orders).await;
        said
    };
    let (result, why) = match button {
        Button::Pay => checked_out(vec![shop.checkout(GOOD_CARD).await]).await,
        Button::Declined => checked_out(vec![shop.checkout(BAD_CARD).await]).await,
        Button::Crowd => checked_out(shop.crowd().await).await,
        Button::Wait if before.retry_after.is_none() => {
            ("nothing to wait for".into(), "Only a breaker that failures have opened has a wait.")
        }
        Button::Wait => {
            PAYMENTS.probe_now();
            (
                "the wait is over".into(),
                "The next call may go through as a probe, to see if the provider is back.",
            )
        }
        Button::Query => {
            let mut orders = std::mem::take(&mut *it.unresolved.lock().await);
            for order in &mut orders {
                shop.reconcile(order).await;
            }
            let said = (
                summary(&orders),
                why::query(&orders, PAYMENTS.snapshot().rejected > before.rejected),
            );
            it.keep_unresolved(orders).await;
            said
        }
        Button::Browse => {
            let requests = shop.recommendation_service.requests();
            let shelf = shop.recommendations.for_user(1).await.expect("it has a fallback");
            (
                shelf.to_string(),
                why::shelf(&shelf, shop.recommendation_service.requests() == requests),
            )
        }
    };
    Json(json!({ "result": result, "why": why, "status": it.status().await }))
}

impl Playground {
    async fn keep_unresolved(&self, orders: Vec<Order>) {
        self.unresolved
            .lock()
            .await
            .extend(orders.into_iter().filter(|it| it.status == Status::Unresolved));
    }

    async fn status(&self) -> Value {
        let (unresolved, snapshot) = (self.unresolved.lock().await.len(), PAYMENTS.snapshot());
        let seconds = |time: std::time::Duration| time.as_secs_f64().ceil();
        json!({
            "state": snapshot.state.to_string(),
            "why": *self.last_change.borrow(),
            "failures": snapshot.consecutive_failures,
            "threshold": THRESHOLD,
            "wait": snapshot.retry_after.map(seconds),
            "force_left": snapshot.force_ends_in.map(seconds),
            "provider": self.shop.payment_provider.health(),
            "recommendations": self.shop.recommendation_service.health(),
            "requests": self.shop.payment_provider.requests(),
            "unresolved": unresolved,
        })
    }
}
