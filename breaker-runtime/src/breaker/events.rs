//! Telling listeners what a breaker did.

use super::name::Name;
use crate::machine::{Change, Failure, Outage, Reason, State, rounded};
use crate::{environment::Environment, sync::unpoisoned};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::{fmt, mem, time::Duration};

/// Something that a breaker did: a change of state, a probe's result, an automatic limit, a change of
/// options, or news from its fleet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    name: Name,
    pub(crate) is_of_a_key: bool,
    /// The state before.
    pub from: State,
    /// The state after. It equals `from` where there was no transition.
    pub to: State,
    /// Why, with its figures.
    pub reason: Reason,
    /// The call that opened the breaker, or the probe that failed.
    pub last_failure: Option<Failure>,
    /// The time to the next probe if the breaker is now open, or to the end of a timed force.
    pub wait: Option<Duration>,
    /// The outage so far. The event that ends an outage has the whole of it.
    pub outage: Option<Outage>,
    /// Whether the breaker is in `shadow` mode, in which opening refuses nothing.
    pub shadow: bool,
    /// Its position among this breaker's events, starting at 1.
    pub sequence: u64,
}

impl Event {
    pub(crate) fn new(name: Name, is_of_a_key: bool, change: Change, sequence: u64) -> Self {
        let Change { from, to, reason, last_failure, wait, outage, shadow } = change;
        Self { name, is_of_a_key, shadow, from, to, reason, last_failure, wait, outage, sequence }
    }

    /// The breaker's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is only a step of probing, of which an outage can have several a second.
    pub(crate) fn is_within_an_outage(&self) -> bool {
        [self.from, self.to].iter().all(|state| matches!(state, State::Open | State::HalfOpen))
            && !matches!(self.reason, Reason::Reconfigured(_))
    }

    pub(crate) fn ended_outage(&self) -> Option<&Outage> {
        let admits_calls =
            matches!(self.to, State::Closed | State::RampingUp | State::ForcedClosed);
        self.outage.as_ref().filter(|_| admits_calls)
    }

    /// Tells the crate's own listeners, then its group's and the breaker's, then those to all breakers.
    pub(super) fn announce<'a>(
        &self,
        own: impl Iterator<Item = &'a Listeners>,
        environment: &Environment,
    ) {
        inventory::iter::<BuiltInListener>().for_each(|listener| catch_panic(|| listener.0(self)));
        own.for_each(|listeners| listeners.tell(self));
        environment.sandbox_global().or(&TO_ALL_BREAKERS).tell(self);
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.shadow { " in shadow mode" } else { "" };
        write!(f, "{:?}{mode}: {} -> {} ({})", self.name, self.from, self.to, self.reason)?;
        self.last_failure.iter().try_for_each(|it| write!(f, "; last failure: {it}"))?;
        let next = if self.to == State::Open { "next probe" } else { "ends" };
        self.wait.iter().try_for_each(|&wait| write!(f, "; {next} in {}", rounded(wait)))?;
        self.ended_outage().iter().try_for_each(|it| write!(f, "; the outage is over: {it}"))
    }
}

/// Calls `listener` for the events of every breaker, as
/// [`Breaker::subscribe`](crate::Breaker::subscribe) does for one.
pub fn subscribe(listener: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
    Environment::of_this_thread().sandbox_global().or(&TO_ALL_BREAKERS).add(Arc::new(listener))
}

static TO_ALL_BREAKERS: Listeners = Listeners::new();

/// A listener to all breakers that a cargo feature submits to the linker.
pub(crate) struct BuiltInListener(pub(crate) fn(&Event));

inventory::collect!(BuiltInListener);

type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// A listener's place in a list. Unsubscribing empties it.
#[derive(Default)]
struct ListenerSlot(Mutex<Option<Listener>>);

impl ListenerSlot {
    fn listener(&self) -> Option<Listener> {
        unpoisoned(self.0.lock()).clone()
    }
}

impl fmt::Debug for ListenerSlot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listener")
    }
}

/// Keeps a listener subscribed. Dropping it unsubscribes; a call already under way on another
/// thread still finishes.
#[derive(Debug)]
#[must_use = "dropping this unsubscribes; call `detach` to keep listening"]
pub struct Subscription(Arc<ListenerSlot>);

impl Subscription {
    /// Keeps the listener subscribed for good.
    pub fn detach(mut self) {
        mem::take(&mut self.0);
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // The binding makes the listener's destructor, which is user code, run after the unlock.
        let _listener = unpoisoned(self.0.0.lock()).take();
    }
}

#[derive(Debug, Default)]
pub(crate) struct Listeners(Mutex<Vec<Arc<ListenerSlot>>>);

impl Listeners {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub(crate) fn add(&self, listener: Listener) -> Subscription {
        let slot = Arc::new(ListenerSlot(Mutex::new(Some(listener))));
        let mut slots = unpoisoned(self.0.lock());
        slots.retain(|slot| unpoisoned(slot.0.lock()).is_some());
        slots.push(Arc::clone(&slot));
        Subscription(slot)
    }

    /// Takes the listeners away, so that the caller chooses where their destructors run.
    pub(crate) fn take(&self) -> Self {
        Self(Mutex::new(mem::take(&mut *unpoisoned(self.0.lock()))))
    }

    fn tell(&self, event: &Event) {
        let slots = unpoisoned(self.0.lock()).clone();
        for listener in slots.iter().filter_map(|slot| slot.listener()) {
            catch_panic(move || listener(event));
        }
    }
}

/// A listener's panic is not the fault of whichever call delivers the event, so it stops here. The
/// panic hook has already reported it.
fn catch_panic(listener: impl FnOnce()) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(listener)) else { return };
    // The payload is user code too: its destructor may panic, and so may the next payload's.
    if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        mem::forget(second);
    }
}
