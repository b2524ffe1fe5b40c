//! Sharing what one instance learns about an outage with the others, through Redis or Valkey.
//!
//! ```no_run
//! use breaker_runtime::{Breaker, breaker, fleet::Fleet};
//!
//! static BILLING: &Breaker = breaker!(name = "billing");
//!
//! // Keep it for as long as the service runs.
//! let fleet = Fleet::builder("redis://:password@redis.internal", "shop").share("billing").join()?;
//! # Ok::<(), breaker_runtime::fleet::FleetError>(())
//! ```
//!
//! Each process still decides locally, and no guarded call waits for Redis. Two background threads
//! talk to it. One makes an *exchange* twice a second: it reports each shared breaker's status and
//! brings back the fleet's view. The other listens for Redis to announce a change, and then has the
//! first make an exchange at once. A lost announcement therefore costs half a second.

mod builder;
mod demand;
mod error;
mod member;
mod protocol;
mod remote;
#[cfg(test)]
mod remote_tests;
mod server;
mod worker;

pub use builder::FleetBuilder;
pub use error::{FleetError, FleetErrorKind};
use remote::Command;
use server::Server;
use std::{fmt, sync::Arc};
use worker::Worker;

/// This process's membership of a fleet. Dropping it leaves, and the breakers carry on alone.
///
/// Its commands wait for Redis, for about two seconds at most; in async code, call them from
/// `spawn_blocking`.
#[must_use = "dropping this leaves the fleet"]
pub struct Fleet {
    server: Arc<Server>,
    names: Vec<String>,
    worker: Worker,
}

impl Fleet {
    /// `url` is `redis://[user][:password]@host[:port][/db]`, or `rediss://` with the feature
    /// `redis-tls`. Instances with the same `namespace` form one fleet.
    pub fn builder(url: &str, namespace: &str) -> FleetBuilder {
        FleetBuilder::new(url, namespace)
    }

    /// Whether the last exchange with Redis worked.
    ///
    /// # Errors
    ///
    /// Why this instance is deciding alone for now.
    pub fn status(&self) -> Result<(), FleetError> {
        self.worker.status()
    }

    /// Forces the breaker open on every instance, present and future, until [`reset`](Self::reset).
    /// An instance whose own operator has forced it stays as it is.
    ///
    /// # Errors
    ///
    /// The name is not shared, or Redis did not confirm the order.
    pub fn force_open(&self, name: &str) -> Result<(), FleetError> {
        self.order(name, Command::ForceOpen)
    }

    /// [`force_open`](Self::force_open), but closed.
    ///
    /// # Errors
    ///
    /// The name is not shared, or Redis did not confirm the order.
    pub fn force_closed(&self, name: &str) -> Result<(), FleetError> {
        self.order(name, Command::ForceClosed)
    }

    /// Lifts a fleet-wide force, ends any outage, and resets the breaker on every instance whose
    /// own operator has not forced it.
    ///
    /// # Errors
    ///
    /// The name is not shared, or Redis did not confirm the order.
    pub fn reset(&self, name: &str) -> Result<(), FleetError> {
        self.order(name, Command::Reset)
    }

    fn order(&self, name: &str, command: Command) -> Result<(), FleetError> {
        if !self.names.iter().any(|shared| shared == name) {
            let message =
                format!("{name:?} is not shared with this fleet; only {:?} are", self.names);
            return Err(FleetErrorKind::Name.because(message));
        }
        let server = &self.server;
        let order =
            |mut connection| protocol::order(&mut connection, &server.namespace, name, command);
        server.connect().and_then(order).map_err(|error| server.explain(&error))?;
        self.worker.wake();
        Ok(())
    }
}

// This and the builder's are not derived, so that they leave out the URL and its password.
impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fleet = f.debug_struct("Fleet");
        fleet
            .field("namespace", &self.server.namespace)
            .field("shared", &self.names)
            .finish_non_exhaustive()
    }
}
