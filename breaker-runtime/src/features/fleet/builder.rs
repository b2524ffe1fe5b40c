//! Checking what a service asks for, before any thread starts.

use super::FleetErrorKind::{Config, Name};
use super::{Fleet, FleetError, protocol::Quorum, server::Server, worker::Worker};
use crate::breaker::{self, Entry, Handle};
use crate::config::{BASIS_POINTS, Value};
use crate::features::lookup;
use std::{fmt, sync::Arc};

/// From [`Fleet::builder`].
#[must_use = "a builder does nothing until `join` is called"]
pub struct FleetBuilder {
    url: String,
    namespace: String,
    names: Vec<String>,
    quorum: (Value, u32),
}

impl FleetBuilder {
    pub(super) fn new(url: &str, namespace: &str) -> Self {
        let quorum = (Value::word("25%"), 2);
        Self { url: url.into(), namespace: namespace.into(), names: Vec::new(), quorum }
    }

    /// Shares the breaker of this name. The others stay local.
    pub fn share(mut self, name: &str) -> Self {
        self.names.push(name.into());
        self
    }

    /// The fleet opens when this percentage of the live instances, and `at_least` this many, are
    /// open because their own calls failed. Default: `("25%", 2)`.
    pub fn quorum(self, percentage: &str, at_least: u32) -> Self {
        Self { quorum: (Value::word(percentage), at_least), ..self }
    }

    /// Starts sharing in the background. It does not wait for Redis, so a service can start while
    /// Redis is down; [`Fleet::status`] says how it is going.
    ///
    /// # Errors
    ///
    /// A bad URL, namespace or quorum, or a name that is unknown, ambiguous, keyed or shared already.
    pub fn join(self) -> Result<Fleet, FleetError> {
        let quorum = match self.quorum {
            (Value::Share(share @ 1..=BASIS_POINTS), at_least @ 1..) => Quorum { share, at_least },
            _ => {
                let message = "`quorum` takes a percentage above 0% and up to 100%, and at least 1 \
                               instance, such as `quorum(\"25%\", 2)`";
                return Err(Config.because(message));
            }
        };
        if self.names.is_empty() {
            return Err(Config.because("no breaker is shared; add `.share(\"name\")`"));
        }
        let entries = breaker::entries();
        let breakers = self.names.iter().map(|name| shareable(name, &entries));
        let breakers = breakers.collect::<Result<_, _>>()?;
        let server = Arc::new(Server::new(&self.url, self.namespace)?);
        let worker = Worker::start(Arc::clone(&server), breakers, quorum)?;
        Ok(Fleet { server, names: self.names, worker })
    }
}

fn shareable(name: &str, entries: &[Entry]) -> Result<Handle, FleetError> {
    match lookup::only(name, entries)? {
        Entry::Single(breaker) => Ok(breaker.clone()),
        Entry::Group(_) => Err(Name.because(format!("{name:?} is keyed, and keys are not shared"))),
    }
}

impl fmt::Debug for FleetBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FleetBuilder").field("shared", &self.names).finish_non_exhaustive()
    }
}
