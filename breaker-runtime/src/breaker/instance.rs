//! One breaker: an engine, with a name and listeners.

use super::events::{Event, Listeners, Subscription};
use super::name::{Name, Naming};
use super::timeout::Timeout;
use crate::config::{Config, Nanos, Rules};
use crate::engine::{Access, Engine};
use crate::environment::{Environment, SandboxCopy};
use crate::machine::{Machine, Order, Position, Reason, Snapshot, Source, State, Totals};
use crate::sync::const_unless_loom;
use once_cell::sync::OnceCell;
use std::sync::{Arc, Weak};
use std::{fmt, mem, panic::Location, time::Duration};

/// Watches one dependency, and refuses calls to it while it is failing.
///
/// The attribute and [`breaker!`](crate::breaker!) declare static ones; [`Breaker::new`] makes
/// one at run time.
///
/// ```
/// use breaker_runtime::{Breaker, Config, State};
/// use std::io;
///
/// let search = Breaker::new("search", Config::builder().threshold(1).build()?);
/// let _ = search.call(|| Err::<(), _>(io::Error::other("no route to host")));
/// assert_eq!(search.state(), State::Open);
/// # Ok::<(), breaker_runtime::ConfigError>(())
/// ```
// The engine must come first; see `Counters`.
#[repr(C)]
pub struct Breaker {
    pub(crate) engine: Engine,
    name: OnceCell<Name>,
    pub(crate) site: Site,
    pub(super) origin: Origin,
    pub(crate) listeners: Listeners,
    pub(crate) timeout: Timeout,
}

/// Where in the source a breaker was declared or made.
pub(crate) type Site = &'static Location<'static>;

/// How a breaker came to be. Each kind points to the breaker itself, so that a plain reference can
/// give a [`Handle`](super::Handle).
pub(super) enum Origin {
    /// A static. Its name is worked out on first use.
    Declared(Naming, &'static Breaker),
    Shared(Owner, Weak<Breaker>),
}

/// What a shared breaker belongs to.
pub(crate) enum Owner {
    /// It is from [`Breaker::new`]. The function takes it out of the registry.
    Registry(fn(&Breaker)),
    /// It is one of a group, such as one key's breaker. This breaker stands for the group, and its
    /// listeners hear the members too.
    Group(Arc<Breaker>),
    Nobody,
}

impl Breaker {
    const_unless_loom! {
        pub(crate) fn declared(naming: Naming, site: Site, config: Config, timeout: Timeout, itself: &'static Self) -> Self {
            Self {
                engine: Engine::new(config, Environment::real(), true),
                name: OnceCell::new(),
                site,
                origin: Origin::Declared(naming, itself),
                listeners: Listeners::new(),
                timeout,
            }
        }
    }

    pub(crate) fn named(
        name: Name,
        site: Site,
        owner: Owner,
        config: Config,
        environment: Environment,
    ) -> Arc<Self> {
        // A group may have thousands of members, whose size must not grow with the thread count.
        let counts_per_thread = !matches!(owner, Owner::Group(_));
        let engine = Engine::new(config, environment, counts_per_thread);
        Arc::new_cyclic(|itself| Self {
            engine,
            name: OnceCell::with_value(name),
            site,
            origin: Origin::Shared(owner, itself.clone()),
            listeners: Listeners::new(),
            timeout: Timeout::new(true),
        })
    }

    /// Its name in errors, logs and [`find`](crate::find).
    pub fn name(&self) -> &str {
        self.shareable_name()
    }

    /// Its state now. Once the wait is over this is `HalfOpen`. Reading it takes no probe slot.
    pub fn state(&self) -> State {
        self.control(|machine| machine.state())
    }

    /// Its state, rates and totals, as of one moment.
    pub fn snapshot(&self) -> Snapshot {
        self.control(|machine| machine.snapshot())
    }

    /// Refuses every call until [`reset`](Self::reset), even in `shadow`.
    pub fn force_open(&self) {
        self.order(Order::force(Position::Open, None));
    }

    /// [`force_open`](Self::force_open) for this long. Then the breaker closes by itself.
    pub fn force_open_for(&self, time: Duration) {
        self.order(Order::force(Position::Open, Some(time)));
    }

    /// Admits every call until [`reset`](Self::reset). Results only add to the totals.
    pub fn force_closed(&self) {
        self.order(Order::force(Position::Closed, None));
    }

    /// [`force_closed`](Self::force_closed) for this long. Then failures count again.
    pub fn force_closed_for(&self, time: Duration) {
        self.order(Order::force(Position::Closed, Some(time)));
    }

    /// Closes at once, without a ramp-up, and forgets recent failures. The totals stay.
    pub fn reset(&self) {
        self.order(Order::Reset);
    }

    /// Ends the wait of an open breaker, so that the next call is a probe. Does nothing otherwise.
    pub fn probe_now(&self) {
        self.order(Order::ProbeNow);
    }

    pub(crate) fn order(&self, order: Order) {
        self.control(|machine| machine.obey(order, Source::Local));
    }

    /// The options that are in force.
    pub fn config(&self) -> Config {
        let sandbox_copy = self.sandbox_copy();
        let engine = &sandbox_copy.or(self).engine;
        engine.peek(|it| it.rules().config.clone()).unwrap_or_else(|| engine.config.clone())
    }

    /// Changes its options, keeping its state and totals. A wait that is under way ends when it
    /// was going to. The window keeps its calls unless its size or kind changes.
    pub fn reconfigure(&self, config: Config) {
        self.control(|machine| machine.reconfigure(config.rules()));
    }

    /// Calls `listener` for each transition and probe result, in order.
    ///
    /// It runs on a thread that is using the breaker, outside every lock, so keep it short. Its time
    /// is not counted as the call's. It may read, call or reset the breaker. If it panics, no caller
    /// is affected.
    pub fn subscribe(&self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
        self.sandbox_copy().or(self).listeners.add(Arc::new(listener))
    }

    /// Reads or steers the machine, or its copy if this thread is in a sandbox.
    pub(crate) fn control<T>(&self, act: impl FnOnce(&mut Machine) -> T) -> T {
        self.sandbox_copy().or(self).step(Access::Control, act)
    }

    /// Runs `act` on the machine, then tells listeners of whatever changed.
    pub(crate) fn step<T>(&self, access: Access, act: impl FnOnce(&mut Machine) -> T) -> T {
        let (result, pending) = self.engine.step(access, act);
        pending.into_iter().for_each(|pending| self.tell_listeners(pending));
        result
    }

    /// [`reconfigure`](Self::reconfigure) for a caller that holds a lock of its own, under which
    /// no listener may run. The caller must take another step after it has released that lock.
    pub(crate) fn tune_quietly(&self, rules: &Arc<Rules>, timeout: Option<Nanos>) {
        let sandbox_copy = self.sandbox_copy();
        let breaker = sandbox_copy.or(self);
        breaker.engine.step(Access::UnderLock, |machine| {
            machine.reconfigure(Arc::clone(rules));
            let change = breaker.timeout.replace(timeout);
            change.into_iter().for_each(|it| machine.notify(Reason::Reconfigured(it)));
        });
    }

    /// What settings have put in place of its calls' `timeout`.
    pub(crate) fn replaced_timeout(&self) -> Option<Nanos> {
        self.sandbox_copy().or(self).timeout.replacement()
    }

    /// It tells this breaker from every other that lives.
    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Leaves its totals at zero. No listener runs, so this is safe under another lock.
    pub(crate) fn take_totals(&self) -> Totals {
        self.engine.step(Access::UnderLock, |machine| mem::take(&mut machine.totals)).0
    }

    #[inline(always)]
    pub(crate) fn sandbox_copy(&self) -> SandboxCopy<Self> {
        self.engine.environment.sandbox_copy(|environment| {
            let (name, config) = (self.shareable_name().clone(), self.engine.config.clone());
            Self::named(name, self.site, Owner::Nobody, config, environment)
        })
    }

    #[inline]
    pub(crate) fn shareable_name(&self) -> &Name {
        self.name.get_or_init(|| match self.origin {
            Origin::Declared(naming, _) => Name::of_static(naming),
            _ => unreachable!("every other breaker is made with its name"),
        })
    }
}

impl Drop for Breaker {
    fn drop(&mut self) {
        if let Origin::Shared(Owner::Registry(unregister), _) = &self.origin {
            unregister(self);
        }
    }
}

impl fmt::Debug for Breaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Breaker").field("name", &self.name()).finish_non_exhaustive()
    }
}
