//! A gateway rides out an outage of each of its dependencies, on real servers and on the real clock.

#![cfg(unix)]

#[rustfmt::skip]
mod classifiers;
mod servers;
mod service;

use axum::{Router, body::Body, http::StatusCode};
use breaker_runtime::{BreakerError, State, find};
use futures_util::{StreamExt, TryStreamExt, future::join_all, stream};
use service::{Error, Gateway};
use sqlx::postgres::PgPoolOptions;
use std::time::{Duration, Instant};
use tokio::{sync::watch, time::sleep};

const MILLI: Duration = Duration::from_millis(1);

/// What a test does not replace points at a port where nothing listens.
fn gateway(port: u16) -> Gateway {
    let pool = PgPoolOptions::new().max_connections(2).acquire_timeout(1000 * MILLI);
    Gateway {
        http: reqwest::Client::builder().no_proxy().build().unwrap(),
        providers: Default::default(),
        webhooks: String::new(),
        postgres: pool.connect_lazy(&format!("postgres://test@127.0.0.1:{port}/postgres")).unwrap(),
        redis: redis::Client::open(format!("redis://127.0.0.1:{port}")).unwrap(),
        prices: moka::sync::Cache::new(100),
    }
}

async fn until(holds: impl AsyncFn() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < 60_000 * MILLI, "it never came about");
        sleep(10 * MILLI).await;
    }
}

#[test]
fn the_classifiers_are_those_of_the_recipes() {
    let (_, code) = include_str!("classifiers.rs").split_once("\n\n").unwrap();
    assert!(include_str!("../../breaker-runtime/docs/recipes.md").contains(code));
}

#[tokio::test]
async fn chat_leaves_a_provider_that_stalls_and_returns_to_it() {
    let (stall, is_stalled) = watch::channel(false);
    let first = Router::new().fallback(async move || match *is_stalled.borrow() {
        true => Body::from_stream(stream::pending::<std::io::Result<&str>>()),
        false => Body::from("first"),
    });
    let second = Router::new().fallback(async || "second");
    let providers = [servers::serve(first).await, servers::serve(second).await];
    let gateway = Gateway { providers, ..gateway(servers::free_port()) };
    let chat = async |is_batch| gateway.chat(is_batch).await?.try_collect::<String>().await;
    let all_hear = async |provider| {
        join_all([false, true].repeat(5).into_iter().map(chat))
            .await
            .iter()
            .all(|it| it.as_deref().is_ok_and(|it| it == provider))
    };

    until(async || all_hear("first").await).await;
    stall.send_replace(true);
    assert!(matches!(chat(false).await, Err(Error::Breaker(BreakerError::TimedOut(_)))));
    until(async || all_hear("second").await).await;
    stall.send_replace(false);
    until(async || all_hear("first").await).await;
}

#[tokio::test]
async fn a_lone_webhook_worker_loses_nothing() {
    let start = Instant::now();
    let receive = async move || {
        sleep(10 * MILLI).await;
        let is_down = (200 * MILLI..2500 * MILLI).contains(&start.elapsed());
        if is_down { StatusCode::BAD_GATEWAY } else { StatusCode::OK }
    };
    let webhooks = servers::serve(Router::new().fallback(receive)).await;
    let gateway = Gateway { webhooks, ..gateway(servers::free_port()) };
    let results: Vec<_> = stream::iter(0..100).then(|_| gateway.notify("paid")).collect().await;
    assert!(results.iter().all(Result::is_ok), "{results:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres_fails_when_it_is_away_and_not_when_it_says_no() {
    let postgres = servers::Postgres::start();
    let (gateway, breaker) = (gateway(postgres.port), find("postgres").unwrap());
    let table = sqlx::query("CREATE TABLE prices (item int PRIMARY KEY, cents int)");
    until(async || gateway.postgres.acquire().await.is_ok()).await;
    table.execute(&gateway.postgres).await.unwrap();
    gateway.add(7, 250).await.unwrap();
    assert_eq!(gateway.price(7).await.unwrap(), 250);
    assert!(gateway.add(7, 1).await.is_err() && gateway.price(8).await.is_err());
    assert_eq!(breaker.snapshot().failures, 0);

    let held =
        (gateway.postgres.acquire().await.unwrap(), gateway.postgres.acquire().await.unwrap());
    assert!(matches!(gateway.price(8).await, Err(Error::Postgres(sqlx::Error::PoolTimedOut))));
    assert_eq!(breaker.snapshot().failures, 1);

    let (mut connection, _) = held;
    assert!(postgres.stop());
    let shutdown = sqlx::query("SELECT 1").execute(&mut *connection).await.unwrap_err();
    assert!(classifiers::is_postgres_failure(&shutdown), "{shutdown}");
    drop(connection);
    until(async || gateway.price(7).await.unwrap() == 250 && breaker.state() == State::Open).await;
    postgres.restart();
    until(async || gateway.add(9, 1).await.is_ok()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn redis_fails_when_it_is_away_and_not_when_it_says_no() {
    let port = servers::free_port();
    let (mut server, gateway, breaker) =
        (servers::redis(port), gateway(port), find("redis").unwrap());
    until(async || gateway.redis.get_connection().is_ok()).await;
    redis::cmd("LPUSH")
        .arg(("list", 1))
        .exec(&mut gateway.redis.get_connection().unwrap())
        .unwrap();
    assert!(gateway.count_visit("list").await.is_err());
    assert_eq!((gateway.count_visit("user").await.unwrap(), breaker.snapshot().failures), (1, 0));

    server.kill().await.unwrap();
    until(async || matches!(gateway.count_visit("user").await, Err(Error::Breaker(_)))).await;
    let _server = servers::redis(port);
    until(async || gateway.count_visit("user").await.is_ok()).await;
}
