//! The environment of a build with `test-util`: the real one, or that of a sandbox.

use super::clock;
use crate::machine::{Moment, nanos};
use crate::sync::unpoisoned;
use once_cell::sync::OnceCell;
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{hash::Hash, task::Waker, time::Duration};

thread_local! {
    /// The sandboxes that this thread is in, innermost last.
    pub(crate) static ENTERED: RefCell<Vec<Arc<SandboxState>>> = const { RefCell::new(Vec::new()) };
}

/// Finds the sandbox of a thread that has entered none, if its async runtime is in one.
pub(crate) static OF_THIS_RUNTIME: OnceCell<fn() -> Option<Arc<SandboxState>>> = OnceCell::new();

#[derive(Debug, Default)]
pub(crate) struct SandboxState {
    identity: OnceCell<u64>,
    /// The copies of breakers, by the identity of their originals.
    copies: Store<u64>,
    pub(crate) simulation: Arc<Simulation>,
}

impl SandboxState {
    fn of_this_thread() -> Option<Arc<Self>> {
        let entered = ENTERED.try_with(|entered| entered.borrow().last().cloned()).ok().flatten();
        entered.or_else(|| OF_THIS_RUNTIME.get()?())
    }
}

/// What a sandbox's copies share. Each copy points here, so this must not own the copies.
#[derive(Debug, Default)]
pub(crate) struct Simulation {
    advanced: Mutex<Duration>,
    /// Reads how far another clock has moved, if this one is to move with it.
    pub(crate) followed: OnceCell<Box<dyn FollowedClock>>,
    pub(crate) has_no_fast_path: AtomicBool,
    alarms: Mutex<BTreeMap<Moment, Vec<Waker>>>,
    seeds: AtomicU64,
    globals: Store<TypeId>,
}

pub(crate) trait FollowedClock: std::fmt::Debug + Send + Sync {
    fn elapsed(&self) -> Duration;
}

impl Simulation {
    pub(crate) fn advance(&self, time: Duration) {
        let mut advanced = unpoisoned(self.advanced.lock());
        *advanced = advanced.saturating_add(time);
        drop(advanced);
        self.ring_alarms();
    }

    fn ring_alarms(&self) {
        let mut alarms = unpoisoned(self.alarms.lock());
        let later = alarms.split_off(&self.now().plus(1));
        let due = std::mem::replace(&mut *alarms, later);
        drop(alarms);
        due.into_values().flatten().for_each(Waker::wake);
    }

    fn now(&self) -> Moment {
        let followed = self.followed.get().map_or(0, |clock| nanos(clock.elapsed()));
        Moment(nanos(*unpoisoned(self.advanced.lock()))).plus(followed)
    }
}

#[derive(Debug)]
pub(crate) enum Environment {
    /// An address would not do as an identity, since a new breaker may reuse a dropped one's.
    Real {
        identity: OnceCell<u64>,
    },
    Simulated(Arc<Simulation>),
}

impl Environment {
    pub(crate) const fn real() -> Self {
        Self::Real { identity: OnceCell::new() }
    }

    pub(crate) fn of_this_thread() -> Self {
        SandboxState::of_this_thread()
            .map_or_else(Self::real, |sandbox| Self::Simulated(Arc::clone(&sandbox.simulation)))
    }

    /// A number for the sandbox that this thread is in.
    pub(crate) fn sandbox_id() -> Option<u64> {
        SandboxState::of_this_thread().map(|sandbox| *sandbox.identity.get_or_init(new_identity))
    }

    /// The same environment under a new identity.
    pub(crate) fn for_another_breaker(&self) -> Self {
        match self {
            Self::Real { .. } => Self::real(),
            Self::Simulated(simulation) => Self::Simulated(Arc::clone(simulation)),
        }
    }

    pub(crate) fn now(&self) -> Moment {
        match self {
            Self::Real { .. } => clock::now(),
            Self::Simulated(simulation) => simulation.now(),
        }
    }

    /// The time, perhaps lagging a little.
    pub(crate) fn coarse_now(&self) -> Moment {
        match self {
            Self::Real { .. } => clock::coarse_now(),
            Self::Simulated(simulation) => simulation.now(),
        }
    }

    pub(crate) fn has_fast_path(&self) -> bool {
        !matches!(self, Self::Simulated(it) if it.has_no_fast_path.load(Relaxed))
    }

    /// Has `waker` woken if a sandbox is advanced to `at`. Gives the time after which the caller's own timer
    /// must wake it, if time passes by itself.
    pub(crate) fn set_alarm(&self, at: Moment, waker: &Waker) -> Option<Duration> {
        let time = super::time_between(self.now(), at)?;
        let Self::Simulated(simulation) = self else { return Some(time) };
        let waker = waker.clone();
        unpoisoned(simulation.alarms.lock()).entry(at).or_default().push(waker);
        // Another thread may have advanced the clock just now.
        simulation.ring_alarms();
        simulation.followed.get().map(|_| time)
    }

    /// Blocks the thread. A sandbox moves its clock instead, or a test with one thread would never end.
    pub(crate) fn pause(&self, time: Duration) {
        match self {
            Self::Real { .. } => std::thread::sleep(time),
            Self::Simulated(simulation) => simulation.advance(time),
        }
    }

    /// A seed for a new machine. A sandbox counts them out, so that its tests are repeatable.
    pub(crate) fn seed(&self) -> u64 {
        match self {
            Self::Real { .. } => super::random_seed(),
            Self::Simulated(simulation) => simulation.seeds.fetch_add(1, Relaxed),
        }
    }

    /// The time, perhaps lagging a little, if `deadline` has not been reached.
    pub(crate) fn coarse_now_if_before(&self, deadline: Moment) -> Option<Moment> {
        match self {
            Self::Real { .. } => clock::coarse_now_if_before(deadline),
            Self::Simulated(simulation) => Some(simulation.now()).filter(|&now| now < deadline),
        }
    }

    /// The sandbox's copy of the breaker that this environment belongs to, which `copy` makes on
    /// first use. It is empty if this thread is not in a sandbox.
    pub(crate) fn sandbox_copy<T: Any + Send + Sync>(
        &self,
        copy: impl FnOnce(Self) -> Arc<T>,
    ) -> SandboxCopy<T> {
        let (Self::Real { identity }, Some(sandbox)) = (self, SandboxState::of_this_thread())
        else {
            return SandboxCopy(None);
        };
        let identity = *identity.get_or_init(new_identity);
        sandbox.copies.get(identity, || copy(Self::Simulated(Arc::clone(&sandbox.simulation))))
    }

    /// If this is a sandbox's environment, that sandbox's own value in place of a global `T`.
    /// This keeps one test's listeners and settings from reaching another.
    pub(crate) fn sandbox_global<T: Any + Default + Send + Sync>(&self) -> SandboxCopy<T> {
        match self {
            Self::Real { .. } => SandboxCopy(None),
            Self::Simulated(simulation) => simulation.globals.get(TypeId::of::<T>(), Arc::default),
        }
    }
}

fn new_identity() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// What to use in place of a `T` inside a sandbox. Outside one, it is empty.
#[derive(Debug)]
pub(crate) struct SandboxCopy<T>(Option<Arc<T>>);

impl<T> SandboxCopy<T> {
    pub(crate) fn or<'a>(&'a self, original: &'a T) -> &'a T {
        self.0.as_deref().unwrap_or(original)
    }
}

/// Values of any type, each made on first use.
#[derive(Debug)]
struct Store<K>(Mutex<HashMap<K, Arc<dyn Any + Send + Sync>>>);

impl<K> Default for Store<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq> Store<K> {
    fn get<T: Any + Send + Sync>(&self, key: K, make: impl FnOnce() -> Arc<T>) -> SandboxCopy<T> {
        let mut values = unpoisoned(self.0.lock());
        let value = values.entry(key).or_insert_with(|| make());
        SandboxCopy(Arc::clone(value).downcast().ok())
    }
}
