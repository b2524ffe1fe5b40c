//! What most tests need.

#![allow(dead_code, reason = "each test binary uses its own part")]

mod calls;
pub mod script;

use breaker_runtime::{
    Breaker, Config, ConfigBuilder, Outcome, Reason, Subscription, testing::Sandbox,
};
pub use calls::*;
use std::{future::poll_fn, mem::replace, sync::Arc, task::Poll};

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

/// Lets this runtime's servers run until `condition` holds.
pub async fn until(condition: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !condition() {
        assert!(started.elapsed() < 60 * SECOND, "it never came about");
        tokio::task::yield_now().await;
    }
}

/// Collects the events of all breakers whose reason is wanted, each as `name: reason`.
pub fn listen(is_wanted: fn(Reason) -> bool) -> (Subscription, impl Fn() -> Vec<String>) {
    let (sender, heard) = std::sync::mpsc::channel();
    let subscription = breaker_runtime::subscribe(move |event| {
        if is_wanted(event.reason) {
            _ = sender.send(format!("{}: {}", event.name(), event.reason));
        }
    });
    (subscription, move || heard.try_iter().collect())
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

/// Nothing is automatic: three failures in a row open it for thirty seconds.
pub fn fixed() -> ConfigBuilder {
    Config::builder().threshold(3).open_for("30s").hung_after("1s")
}

/// A breaker with these options that has seen a thousand successes, ten milliseconds apart.
pub fn seasoned(config: ConfigBuilder) -> (Sandbox, Arc<Breaker>) {
    let (sandbox, breaker) = sandboxed(config);
    for _ in 0..1000 {
        let mut is_waiting = false;
        let body = poll_fn(|_| {
            if replace(&mut is_waiting, true) { Poll::Ready(Reply::Ok(1)) } else { Poll::Pending }
        });
        let mut call = in_flight(breaker.call_async(body));
        sandbox.advance(10 * MILLI);
        assert!(poll_once(&mut call).is_ready());
    }
    (sandbox, breaker)
}

/// Makes one call with this outcome, and says whether it was admitted.
pub fn attempt(breaker: &Breaker, outcome: Outcome) -> bool {
    breaker.acquire().map(|permit| permit.record(outcome)).is_ok()
}
