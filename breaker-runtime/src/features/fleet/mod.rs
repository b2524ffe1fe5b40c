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
//! Each process still decides locally, and no guarded call waits for Redis. One background thread
//! makes an *exchange* with it twice a second, and at once when there is news. An exchange is one
//! script, which takes reports on the breakers that need one and brings back the fleet's view of them.
//! A second thread runs listeners.

mod announcer;
mod builder;
mod error;
mod inbox;
mod member;
mod names;
mod news;
mod orders;
mod protocol;
mod remote;
#[cfg(test)]
mod remote_tests;
mod server;
mod traffic;
mod worker;

use crate::machine::{Position, nanos};
use crate::{Subscription, features::lookup::BadName};
pub use builder::FleetBuilder;
pub use error::{FleetError, FleetErrorKind};
use inbox::Inbox;
use orders::Command;
use std::thread::{self, JoinHandle};
use std::{fmt, sync::Arc, time::Duration};

/// This process's membership of a fleet. Dropping it leaves, and the breakers carry on alone.
///
/// An order waits for Redis, for two seconds at most; in async code, give it from `spawn_blocking`.
/// Once it has returned `Ok`, it is stored, and in force on this instance.
#[must_use = "dropping this leaves the fleet"]
pub struct Fleet {
    namespace: String,
    names: Vec<String>,
    inbox: Arc<Inbox>,
    worker: Option<JoinHandle<()>>,
    _subscriptions: Vec<Subscription>,
}

impl Fleet {
    /// `url` is `redis://[user][:password]@host[:port][/db]`, or `rediss://` with the feature
    /// `redis-tls`. For a cluster it is that of any node. Instances with the same `namespace` form
    /// one fleet.
    pub fn builder(url: &str, namespace: &str) -> FleetBuilder {
        FleetBuilder::new(url, namespace)
    }

    /// Whether the last exchange with Redis worked.
    ///
    /// # Errors
    ///
    /// Why this instance is deciding alone for now.
    pub fn status(&self) -> Result<(), FleetError> {
        self.inbox.status_within(Duration::ZERO)
    }

    /// Blocks until every shared breaker has heard from the fleet, so that no call slips past a
    /// standing force. Call it at start-up, before you serve.
    ///
    /// # Errors
    ///
    /// The [`status`](Self::status) after `timeout`. The instance goes on trying to join.
    pub fn wait_until_joined(&self, timeout: Duration) -> Result<(), FleetError> {
        self.inbox.status_within(timeout)
    }

    /// Forces the breaker open on every instance, present and future, until [`reset`](Self::reset).
    /// An instance whose own operator has forced it stays as it is.
    ///
    /// # Errors
    ///
    /// The name is not shared, or Redis did not confirm the order. Only after an error of the kind
    /// [`Unconfirmed`](FleetErrorKind::Unconfirmed) may it have been stored.
    pub fn force_open(&self, name: &str) -> Result<(), FleetError> {
        self.order(name, Some(Position::Open), None)
    }

    /// [`force_open`](Self::force_open) for this long. It replaces a standing force.
    ///
    /// # Errors
    ///
    /// As for [`force_open`](Self::force_open).
    pub fn force_open_for(&self, name: &str, time: Duration) -> Result<(), FleetError> {
        self.order(name, Some(Position::Open), Some(time))
    }

    /// [`force_open`](Self::force_open), but closed.
    ///
    /// # Errors
    ///
    /// As for [`force_open`](Self::force_open).
    pub fn force_closed(&self, name: &str) -> Result<(), FleetError> {
        self.order(name, Some(Position::Closed), None)
    }

    /// [`force_closed`](Self::force_closed) for this long. It replaces a standing force.
    ///
    /// # Errors
    ///
    /// As for [`force_open`](Self::force_open).
    pub fn force_closed_for(&self, name: &str, time: Duration) -> Result<(), FleetError> {
        self.order(name, Some(Position::Closed), Some(time))
    }

    /// Lifts a fleet-wide force, ends any outage, and resets the breaker on every instance whose
    /// own operator has not forced it.
    ///
    /// # Errors
    ///
    /// As for [`force_open`](Self::force_open).
    pub fn reset(&self, name: &str) -> Result<(), FleetError> {
        self.order(name, None, None)
    }

    fn order(
        &self,
        name: &str,
        force: Option<Position>,
        time: Option<Duration>,
    ) -> Result<(), FleetError> {
        if !self.names.iter().any(|shared| shared == name) {
            let unknown = BadName::unknown(name, self.names.iter().map(String::as_str));
            return Err(FleetErrorKind::Name
                .because(format!("among those shared with this fleet, {unknown}")));
        }
        self.inbox.order(name, Command { force, lasts: time.map(nanos) })
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.inbox.post(|mail| mail.is_leaving = true);
        _ = self.worker.take().map(JoinHandle::join);
    }
}

// This and the builder's are not derived, so that they leave out the URL and its password.
impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fleet = f.debug_struct("Fleet");
        fleet
            .field("namespace", &self.namespace)
            .field("shared", &self.names)
            .finish_non_exhaustive()
    }
}

fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, FleetError> {
    thread::Builder::new().name(name.into()).spawn(run).map_err(FleetError::of_thread)
}
