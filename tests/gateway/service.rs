//! A gateway, written as a user would from the guide.

use crate::classifiers::{is_postgres_failure, is_redis_failure};
use breaker_runtime::{BreakerError, circuit_breaker, http::classify_result};
use futures_util::stream::{BoxStream, StreamExt, TryStreamExt};
use moka::sync::Cache;
use redis::AsyncTypedCommands;

#[derive(Debug)]
#[expect(dead_code, reason = "the causes are only printed")]
pub enum Error {
    Http(reqwest::Error),
    Postgres(sqlx::Error),
    Redis(redis::RedisError),
    Breaker(BreakerError),
}

impl From<BreakerError> for Error {
    fn from(error: BreakerError) -> Self {
        Self::Breaker(error)
    }
}

impl Error {
    fn is_failure(&self) -> bool {
        match self {
            Self::Postgres(error) => is_postgres_failure(error),
            Self::Redis(error) => is_redis_failure(error),
            Self::Http(_) | Self::Breaker(_) => true,
        }
    }
}

pub struct Gateway {
    pub http: reqwest::Client,
    pub providers: [String; 2],
    pub webhooks: String,
    pub postgres: sqlx::PgPool,
    pub redis: redis::Client,
    pub prices: Cache<i32, i32>,
}

impl Gateway {
    pub async fn chat(
        &self,
        is_batch: bool,
    ) -> Result<BoxStream<'static, Result<String, Error>>, Error> {
        match self.chat_with(&self.providers[0], is_batch).await {
            Err(_) => self.chat_with(&self.providers[1], is_batch).await,
            tokens => tokens,
        }
    }

    #[circuit_breaker(key = url, retries = 1, timeout = "2s", idle_timeout = "1s", max_in_flight = 64, low_priority = is_batch)]
    async fn chat_with(
        &self,
        url: &str,
        is_batch: bool,
    ) -> Result<BoxStream<'static, Result<String, Error>>, Error> {
        let response = self.http.get(url).send().await.and_then(|it| it.error_for_status());
        let tokens = response.map_err(Error::Http)?.bytes_stream().map_err(Error::Http);
        Ok(tokens.map_ok(|it| String::from_utf8_lossy(&it).into()).boxed())
    }

    #[circuit_breaker(threshold = 1, classify = classify_result, timeout = "2s", retries = 2, queue_for = "5m")]
    pub async fn notify(&self, message: &str) -> anyhow::Result<()> {
        self.http.post(&self.webhooks).body(message.to_owned()).send().await?.error_for_status()?;
        Ok(())
    }

    #[circuit_breaker(name = "redis", failure_if = Error::is_failure, timeout = "2s")]
    pub async fn count_visit(&self, user: &str) -> Result<isize, Error> {
        let mut redis =
            self.redis.get_multiplexed_async_connection().await.map_err(Error::Redis)?;
        redis.incr(user, 1).await.map_err(Error::Redis)
    }
}

#[circuit_breaker(name = "postgres", failure_if = Error::is_failure, timeout = "5s")]
impl Gateway {
    pub async fn add(&self, item: i32, cents: i32) -> Result<(), Error> {
        let insert = sqlx::query("INSERT INTO prices VALUES ($1, $2)").bind(item).bind(cents);
        insert.execute(&self.postgres).await.map(drop).map_err(Error::Postgres)
    }

    #[circuit_breaker(fallback_on = "failure", fallback = |cause| match self.prices.get(&item) {
        Some(cents) => Ok(cents),
        None => cause.into_result()?,
    })]
    pub async fn price(&self, item: i32) -> Result<i32, Error> {
        let select = sqlx::query_scalar("SELECT cents FROM prices WHERE item = $1").bind(item);
        let cents = select.fetch_one(&self.postgres).await.map_err(Error::Postgres)?;
        self.prices.insert(item, cents);
        Ok(cents)
    }
}
