//! The two services that the shop depends on, as real HTTP servers that can be made to misbehave.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use tokio::net::TcpListener;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    #[default]
    Up,
    /// Answers 503 and does nothing.
    Down,
    /// Does the work, and never answers.
    #[serde(rename = "hanging")]
    LosingReplies,
}

#[derive(Default)]
struct Books {
    health: Health,
    requests: u64,
    paid_orders: HashSet<u32>,
}

/// One running server.
#[derive(Clone, Default)]
pub struct Provider {
    pub url: String,
    books: Arc<Mutex<Books>>,
}

impl Provider {
    pub async fn payments() -> io::Result<Self> {
        Self::start(Router::new().route("/payments/{order}", post(pay).get(status))).await
    }

    pub async fn recommendations() -> io::Result<Self> {
        Self::start(Router::new().route("/users/{user}", get(recommend))).await
    }

    pub fn set(&self, health: Health) {
        self.books().health = health;
    }

    pub fn health(&self) -> Health {
        self.books().health
    }

    /// How many requests have reached it, by its own count.
    pub fn requests(&self) -> u64 {
        self.books().requests
    }

    async fn start(routes: Router<Self>) -> io::Result<Self> {
        let provider = Self::default();
        Ok(Self { url: serve(routes.with_state(provider.clone())).await?, ..provider })
    }

    fn receive(&self) -> Result<Health, StatusCode> {
        let mut books = self.books();
        books.requests += 1;
        match books.health {
            Health::Down => Err(StatusCode::SERVICE_UNAVAILABLE),
            health => Ok(health),
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().expect("nothing panics under this lock")
    }
}

/// Serves on a free loopback port, and gives the URL.
pub async fn serve(router: Router) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(url)
}

async fn pay(
    State(provider): State<Provider>,
    Path(order): Path<u32>,
    card: String,
) -> Result<(), StatusCode> {
    let health = provider.receive()?;
    if card == "overdrawn" {
        return Err(StatusCode::PAYMENT_REQUIRED);
    }
    provider.books().paid_orders.insert(order);
    if health == Health::LosingReplies {
        std::future::pending::<()>().await;
    }
    Ok(())
}

async fn status(
    State(provider): State<Provider>,
    Path(order): Path<u32>,
) -> Result<Json<bool>, StatusCode> {
    provider.receive()?;
    Ok(Json(provider.books().paid_orders.contains(&order)))
}

async fn recommend(
    State(provider): State<Provider>,
    Path(user): Path<usize>,
) -> Result<Json<[&'static str; 2]>, StatusCode> {
    const TASTES: [[&str; 2]; 3] = [["wok", "cleaver"], ["grinder", "moka pot"], ["tent", "stove"]];
    provider.receive()?;
    Ok(Json(TASTES[user % TASTES.len()]))
}
