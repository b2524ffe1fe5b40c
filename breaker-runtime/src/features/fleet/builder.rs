//! Checking what a service asks for, and then starting the threads.

use super::FleetErrorKind::{Config, Name};
use super::protocol::{Quorum, Sender};
use super::{
    Fleet, FleetError, announcer::Announcer, inbox::Inbox, member::Member, server::Server,
    worker::Worker,
};
use crate::breaker::{self, Entry, Handle};
use crate::config::{BASIS_POINTS, Value};
use crate::features::lookup;
use crate::{Event, Reason, Subscription};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, mpsc};
use std::{fmt, thread::JoinHandle};

/// From [`Fleet::builder`].
#[must_use = "a builder does nothing until `join` is called"]
pub struct FleetBuilder {
    url: String,
    sentinels: Vec<String>,
    namespace: String,
    names: Vec<String>,
    quorum: (Value, u32),
}

impl FleetBuilder {
    pub(super) fn new(url: &str, namespace: &str) -> Self {
        let quorum = (Value::word("25%"), 2);
        Self {
            url: url.into(),
            sentinels: Vec::new(),
            namespace: namespace.into(),
            names: Vec::new(),
            quorum,
        }
    }

    /// Shares the breaker of this name. The others stay local.
    pub fn share(mut self, name: &str) -> Self {
        self.names.push(name.into());
        self
    }

    /// Finds the primary through the Sentinel at this URL. Call it once for each sentinel. The host
    /// in the fleet's own URL is then the name of the service, as in `redis://:password@mymaster`.
    pub fn sentinel(mut self, url: &str) -> Self {
        self.sentinels.push(url.into());
        self
    }

    /// The fleet takes the dependency to be down when this percentage of the live instances, and
    /// `at_least` this many, are open and failing. Default: `("25%", 2)`.
    pub fn quorum(self, percentage: &str, at_least: u32) -> Self {
        Self { quorum: (Value::word(percentage), at_least), ..self }
    }

    /// Starts sharing in the background. It does not wait for Redis, so a service can start while
    /// Redis is down; [`Fleet::status`] says how it is going, and [`Fleet::wait_until_joined`] waits.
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
        let breakers = breakers.collect::<Result<Vec<_>, _>>()?;
        let server = Server::new(&self.url, &self.sentinels, &self.namespace)?;

        let (announcer, inbox) = (Announcer::start()?, Arc::new(Inbox::new()));
        let members = breakers.iter().enumerate().map(|(index, breaker)| {
            Member::new(breaker.clone(), announcer.clone(), index as f64 / breakers.len() as f64)
        });
        let members = members.collect::<Result<_, _>>()?;
        let instance = format!("i{:016x}", RandomState::new().hash_one(()));
        let sender = Sender { namespace: self.namespace.clone(), instance, quorum, last_change: 0 };
        let worker = Worker::new(server, sender, members, Arc::clone(&inbox));
        Ok(Fleet {
            namespace: self.namespace,
            names: self.names,
            _subscriptions: breakers
                .iter()
                .map(|it| wake_on_news(it, Arc::clone(&inbox)))
                .collect(),
            inbox,
            worker: Some(start(worker)?),
        })
    }
}

/// The runtime is made on its own thread, since it could not be dropped inside the application's.
fn start(worker: Worker) -> Result<JoinHandle<()>, FleetError> {
    let (started, result) = mpsc::channel();
    let thread = super::spawn("breaker-fleet", move || {
        match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                drop(started);
                runtime.block_on(worker.run());
                // Leaving must not wait for a lookup of a host name.
                runtime.shutdown_background();
            }
            Err(error) => _ = started.send(FleetError::of_thread(error)),
        }
    })?;
    result.recv().map_or(Ok(thread), Err)
}

/// Failed probes can come ten times a second, so they wait for the next exchange.
fn wake_on_news(breaker: &Handle, inbox: Arc<Inbox>) -> Subscription {
    breaker.subscribe(move |event: &Event| {
        let is_transition = event.from != event.to && !event.is_within_an_outage();
        if is_transition || matches!(event.reason, Reason::ProbeSucceeded { .. }) {
            inbox.arrival.notify_one();
        }
    })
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
