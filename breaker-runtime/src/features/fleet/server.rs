//! Reaching Redis, within a time limit and without ever showing a password.

use super::FleetErrorKind::{Config, Redis};
use super::{FleetError, names};
use redis::IntoConnectionInfo;
use redis::aio::MultiplexedConnection;
use redis::sentinel::{Sentinel, SentinelNodeConnectionInfo};
use redis::{AsyncConnectionConfig, Client, Cmd, ConnectionAddr, ConnectionInfo, FromRedisValue};
use redis::{ErrorKind, RedisError, RedisResult, TlsMode, cluster::ClusterClient, cluster_async};
use std::{io, time::Duration};

/// Exchanges are half a second apart, so an instance gives up on a silent Redis within two seconds.
pub(super) const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Server {
    /// Under Sentinel, its host is the name of the service.
    client: Client,
    sentinels: Vec<ConnectionInfo>,
    namespace: String,
}

pub(super) enum Link {
    Single(MultiplexedConnection),
    /// A cluster behind one endpoint, as Redis Enterprise and Azure have it.
    Proxied(MultiplexedConnection),
    Cluster(cluster_async::ClusterConnection),
}

impl Link {
    pub(super) fn is_cluster(&self) -> bool {
        matches!(self, Self::Cluster(_))
    }

    pub(super) fn needs_one_slot(&self) -> bool {
        !matches!(self, Self::Single(_))
    }

    pub(super) async fn query<T: FromRedisValue>(&mut self, command: &Cmd) -> RedisResult<T> {
        match self {
            Self::Single(connection) | Self::Proxied(connection) => {
                within(EXCHANGE_TIMEOUT, command.query_async(connection)).await
            }
            Self::Cluster(connection) => {
                within(EXCHANGE_TIMEOUT, command.query_async(connection)).await
            }
        }
    }
}

pub(super) async fn within<T>(
    time: Duration,
    work: impl Future<Output = RedisResult<T>>,
) -> RedisResult<T> {
    tokio::time::timeout(time, work).await.map_err(io::Error::from)?
}

impl Server {
    pub(super) fn new(
        url: &str,
        sentinels: &[String],
        namespace: &str,
    ) -> Result<Self, FleetError> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        if namespace.is_empty() || !namespace.chars().all(is_plain) {
            // The text is not repeated, since with swapped arguments it is the URL and its password.
            return Err(Config.because("the namespace takes letters, digits, `_`, `-` and `.`"));
        }
        let sentinel = |url: &String| Ok(open(url, "a sentinel's")?.get_connection_info().clone());
        let sentinels = sentinels.iter().map(sentinel).collect::<Result<_, FleetError>>()?;
        Ok(Self { client: open(url, "the Redis")?, sentinels, namespace: namespace.into() })
    }

    /// Gives a link, and a client for the node that it began with.
    pub(super) async fn connect(&mut self) -> RedisResult<(Link, Client)> {
        within(CONNECT_TIMEOUT, async {
            let client = self.primary().await?;
            Ok((self.link(&client).await?, client))
        })
        .await
    }

    async fn primary(&mut self) -> RedisResult<Client> {
        if self.sentinels.is_empty() {
            return Ok(self.client.clone());
        }
        let info = self.client.get_connection_info();
        let node = SentinelNodeConnectionInfo::default()
            .set_redis_connection_info(info.redis_settings().clone());
        let (service, node) = match info.addr() {
            ConnectionAddr::TcpTls { host, insecure, .. } => (
                host,
                node.set_tls_mode(if *insecure { TlsMode::Insecure } else { TlsMode::Secure }),
            ),
            ConnectionAddr::Tcp(host, _) => (host, node),
            _ => {
                return Err(
                    io::Error::other("under Sentinel, the URL's host names the service").into()
                );
            }
        };
        // A sentinel that is silent or out of date must not be the first to be asked every time.
        let mut sentinels = Sentinel::build(self.sentinels.clone())?;
        self.sentinels.rotate_left(1);
        sentinels.async_master_for(service, Some(&node)).await
    }

    async fn link(&self, client: &Client) -> RedisResult<Link> {
        let untimed =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let connection = client.get_multiplexed_async_connection_with_config(&untimed).await?;
        let mut link = Link::Single(connection.clone());
        // A cluster refuses keys of two slots, and a server that wants a password names that only in
        // answer to a command as short as this.
        let prefix = names::key_prefix(&self.namespace, false);
        let mut trial = redis::cmd("EVAL");
        trial.arg(("return 0", 2, format!("{prefix}0"), format!("{prefix}1")));
        match link.query::<()>(&trial).await {
            Err(error) if error.code() == Some("CROSSSLOT") => {
                let slots = link.query::<()>(redis::cmd("CLUSTER").arg("SLOTS")).await;
                if slots.is_err_and(|error| error.code() == Some("ERR")) {
                    return Ok(Link::Proxied(connection));
                }
                let cluster = ClusterClient::builder([client.get_connection_info().clone()])
                    .connection_timeout(EXCHANGE_TIMEOUT / 2)
                    .response_timeout(EXCHANGE_TIMEOUT)
                    .retries(2)
                    .min_retry_wait(10)
                    .max_retry_wait(50);
                Ok(Link::Cluster(cluster.build()?.get_async_connection().await?))
            }
            answer => answer.map(|()| link),
        }
    }

    pub(super) fn explain(&self, error: &RedisError) -> FleetError {
        let cause = match error.code() {
            _ if error.is_timeout() => "no answer in time".into(),
            _ if error.kind() == ErrorKind::AuthenticationFailed => {
                "WRONGPASS: the password or the user name is wrong".into()
            }
            Some("NOAUTH") => "it needs a password; give it as in `redis://:password@host`".into(),
            Some("NOPERM") if error.to_string().contains(" to access ") => {
                let [plain, tagged] =
                    [false, true].map(|it| names::key_prefix(&self.namespace, it));
                format!(
                    "the user lacks the right to the keys ~{plain}*, and in a cluster ~{tagged}*"
                )
            }
            _ => error.to_string(),
        };
        self.because(cause)
    }

    pub(super) fn because(&self, mut cause: String) -> FleetError {
        let info = self.client.get_connection_info();
        // A server that does not know a command quotes its arguments back.
        let passwords =
            self.sentinels.iter().chain([info]).filter_map(|it| it.redis_settings().password());
        for password in passwords.filter(|it| !it.is_empty()) {
            cause = cause.replace(password, "***");
        }
        let through = if self.sentinels.is_empty() { "" } else { ", through Sentinel" };
        Redis.because(format!("Redis at {}{through}: {cause}", info.addr()))
    }
}

fn open(url: &str, whose: &str) -> Result<Client, FleetError> {
    let scheme = url.trim_start().split(':').next().unwrap_or_default().to_lowercase();
    if ["rediss", "valkeys"].contains(&scheme.as_str()) {
        prepare_tls()?;
    }
    // twemproxy drops a connection that gives its library's name.
    let nameless = |info: ConnectionInfo| {
        let settings = info.redis_settings().clone().set_skip_set_lib_name();
        Client::open(info.set_redis_settings(settings))
    };
    url.into_connection_info().and_then(nameless).map_err(|_| {
        Config.because(format!("{whose} URL is not of the form `redis://:password@host:6379/0`"))
    })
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
