//! What most tests need.

#![allow(dead_code, reason = "each test binary uses its own part")]

mod calls;
pub mod script;

use breaker_runtime::{Breaker, ConfigBuilder, testing::Sandbox};
pub use calls::*;
use std::sync::Arc;

pub fn sandboxed(config: ConfigBuilder) -> (Sandbox, Arc<Breaker>) {
    (Sandbox::new(), Breaker::new("under test", config.build().unwrap()))
}

/// Serves `router` on a free loopback port, and gives its URL.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}
