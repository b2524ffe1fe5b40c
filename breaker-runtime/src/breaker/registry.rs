//! Every breaker in the process, by name.

use super::handle::Handle;
use super::instance::{Breaker, Owner, Site};
use super::name::Name;
use crate::machine::Totals;
use crate::{config::Config, environment::Environment, sync::unpoisoned};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};
use std::{fmt::Debug, panic::Location};

/// Breakers that share one declaration and come and go, as the keys of a keyed breaker do.
pub(crate) trait Group: Debug + Sync {
    fn name(&self) -> &str;
    fn site(&self) -> Site;
    fn declared_config(&self) -> &Config;
    fn members(&self) -> Vec<Arc<Breaker>>;
    /// The totals of the members that are gone.
    fn retired(&self) -> Totals;
    /// [`Breaker::reconfigure_quietly`] for every member, present and future.
    fn reconfigure_quietly(&self, config: &Config);
}

/// What the macros submit to the linker, so that a static is listed before its first call.
#[derive(Debug)]
pub struct Listing(Declared);

#[derive(Debug)]
enum Declared {
    Single(&'static Breaker),
    Group(&'static dyn Group),
}

impl Listing {
    pub(crate) const fn single(breaker: &'static Breaker) -> Self {
        Self(Declared::Single(breaker))
    }

    pub(crate) const fn group(group: &'static dyn Group) -> Self {
        Self(Declared::Group(group))
    }
}

inventory::collect!(Listing);

/// What a cargo feature submits to the linker, to see each breaker from [`Breaker::new`] as it is
/// dropped.
pub(crate) struct OnRetire(pub(crate) fn(&Breaker));

inventory::collect!(OnRetire);

/// The breakers from [`Breaker::new`], by address.
static CREATED: Mutex<BTreeMap<usize, Weak<Breaker>>> = Mutex::new(BTreeMap::new());

impl Breaker {
    /// Makes a breaker, which [`find`] and [`all`] list while it lives.
    #[track_caller]
    pub fn new(name: impl Into<String>, config: Config) -> Arc<Self> {
        let (name, site) = (Name::intern(name.into()), Location::caller());
        let breaker =
            Self::named(name, site, Owner::Registry(unregister), config, Environment::real());
        unpoisoned(CREATED.lock()).insert(Arc::as_ptr(&breaker).addr(), Arc::downgrade(&breaker));
        breaker
    }
}

fn unregister(breaker: &Breaker) {
    unpoisoned(CREATED.lock()).remove(&std::ptr::from_ref(breaker).addr());
    inventory::iter::<OnRetire>().for_each(|hook| hook.0(breaker));
}

/// Every breaker, sorted by name. That is each declared one, even before its first call, each live
/// one from [`Breaker::new`], and one for each live key, named `name[key]`.
pub fn all() -> Vec<Handle> {
    let mut all: Vec<_> = unsorted().collect();
    all.sort_by(|a, b| a.name().cmp(b.name()));
    all
}

/// The breaker of this name. It is `None` if there is none, and also if there are several:
/// breakers of one name share no state, so picking one could steer the wrong dependency.
pub fn find(name: &str) -> Option<Handle> {
    let mut named = unsorted().filter(|breaker| breaker.name() == name);
    named.next().filter(|_| named.next().is_none())
}

pub(crate) fn unsorted() -> impl Iterator<Item = Handle> {
    entries().into_iter().flat_map(|entry| entry.breakers())
}

/// One declaration, or one breaker that was made at run time.
#[derive(Clone)]
pub(crate) enum Entry {
    Single(Handle),
    Group(&'static dyn Group),
}

pub(crate) fn entries() -> Vec<Entry> {
    let created: Vec<_> = unpoisoned(CREATED.lock()).values().filter_map(Weak::upgrade).collect();
    let declared = inventory::iter::<Listing>().map(|listing| match listing.0 {
        Declared::Single(breaker) => Entry::Single(breaker.into()),
        Declared::Group(group) => Entry::Group(group),
    });
    declared.chain(created.into_iter().map(|breaker| Entry::Single(breaker.into()))).collect()
}

impl Entry {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Single(breaker) => breaker.name(),
            Self::Group(group) => group.name(),
        }
    }

    pub(crate) fn site(&self) -> Site {
        match self {
            Self::Single(breaker) => breaker.site,
            Self::Group(group) => group.site(),
        }
    }

    pub(crate) fn declared_config(&self) -> &Config {
        match self {
            Self::Single(breaker) => &breaker.engine.config,
            Self::Group(group) => group.declared_config(),
        }
    }

    pub(crate) fn reconfigure_quietly(&self, config: &Config) {
        match self {
            Self::Single(breaker) => breaker.reconfigure_quietly(config.rules()),
            Self::Group(group) => group.reconfigure_quietly(config),
        }
    }

    pub(crate) fn breakers(&self) -> Vec<Handle> {
        match self {
            Self::Single(breaker) => vec![breaker.clone()],
            Self::Group(group) => group.members().into_iter().map(Handle::from).collect(),
        }
    }
}
