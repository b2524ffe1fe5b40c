//! Reaching Redis, within a time limit and without ever showing its password.

use super::FleetError;
use super::FleetErrorKind::{Config, Redis};
use redis::{Client, Connection, RedisError, RedisResult};
use std::time::Duration;

/// Exchanges are half a second apart, so an instance gives up on a silent Redis within two seconds.
pub(super) const TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct Server {
    client: Client,
    pub(super) namespace: String,
}

impl Server {
    pub(super) fn new(url: &str, namespace: String) -> Result<Self, FleetError> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        if namespace.is_empty() || !namespace.chars().all(is_plain) {
            // The text is not repeated, since with swapped arguments it is the URL and its password.
            return Err(Config.because("the namespace takes letters, digits, `_`, `-` and `.`"));
        }
        let scheme = url.trim_start().split(':').next().unwrap_or_default().to_lowercase();
        if ["rediss", "valkeys"].contains(&scheme.as_str()) {
            prepare_tls()?;
        }
        let client = Client::open(url).map_err(|_| {
            Config.because("the Redis URL is not of the form `redis://:password@host:6379/0`")
        })?;
        Ok(Self { client, namespace })
    }

    pub(super) fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }

    pub(super) fn explain(&self, error: &RedisError) -> FleetError {
        let info = self.client.get_connection_info();
        let mut cause =
            if error.is_timeout() { "no answer in time".into() } else { error.to_string() };
        // A server that does not know a command quotes its arguments back.
        if let Some(password) = info.redis_settings().password().filter(|it| !it.is_empty()) {
            cause = cause.replace(password, "***");
        }
        Redis.because(format!("Redis at {}: {cause}", info.addr()))
    }
}

/// Without a default provider, rustls would install one or panic, depending on the features that
/// other crates turn on. The choice is the application's.
#[cfg(feature = "redis-tls")]
fn prepare_tls() -> Result<(), FleetError> {
    let fix = "`rediss://` needs a rustls provider; before `join`, call \
               `rustls::crypto::aws_lc_rs::default_provider().install_default()`, or the same for `ring`";
    rustls::crypto::CryptoProvider::get_default().map(drop).ok_or_else(|| Config.because(fix))
}

#[cfg(not(feature = "redis-tls"))]
fn prepare_tls() -> Result<(), FleetError> {
    Err(Config.because("`rediss://` needs the feature `redis-tls` of breaker-runtime"))
}
