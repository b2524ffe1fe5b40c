//! Every breaker in the process, by name.

use super::entry::{Entry, Group, GroupHandle, key_in};
use super::handle::Handle;
use super::instance::{Breaker, Owner};
use super::name::Name;
use crate::machine::Totals;
use crate::{config::Config, environment::Environment, sync::unpoisoned};
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::{Arc, Mutex, Weak};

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

/// What a cargo feature submits to the linker, to see each breaker that is made at run time.
pub(crate) struct OnCreate(pub(crate) fn(&Entry));

/// The same, to get the name and the totals of each of those as it is dropped.
pub(crate) struct OnRetire(pub(crate) fn(&Name, Totals));

inventory::collect!(OnCreate);
inventory::collect!(OnRetire);

/// What was made at run time, by address, with the sandbox that it was made in.
static CREATED: Mutex<BTreeMap<usize, (Created, Option<u64>)>> = Mutex::new(BTreeMap::new());

enum Created {
    Single(Weak<Breaker>),
    Group(Weak<dyn Group>),
}

impl Breaker {
    /// Makes a breaker, which [`find`] and [`all`] list while it lives. Settings that were applied
    /// for its name lie on top of `config`.
    #[track_caller]
    pub fn new(name: impl Into<String>, config: Config) -> Arc<Self> {
        let (name, site) = (Name::intern(name.into()), Location::caller());
        let owner = Owner::Registry(|it| unregister(it, it.shareable_name(), it.take_totals()));
        let breaker = Self::named(name, site, owner, config, Environment::real());
        list(&*breaker, Created::Single(Arc::downgrade(&breaker)));
        breaker
    }
}

/// Lists a group until it calls [`unregister`].
pub(crate) fn register<G: Group + 'static>(group: &Arc<G>) {
    list(&**group, Created::Group(Arc::<G>::downgrade(group)));
}

fn list<T>(it: &T, created: Created) {
    let entry = created.upgrade().expect("its maker holds it");
    unpoisoned(CREATED.lock())
        .insert(std::ptr::from_ref(it).addr(), (created, Environment::sandbox_id()));
    inventory::iter::<OnCreate>().for_each(|hook| hook.0(&entry));
}

pub(crate) fn unregister<T>(it: &T, name: &Name, totals: Totals) {
    unpoisoned(CREATED.lock()).remove(&std::ptr::from_ref(it).addr());
    inventory::iter::<OnRetire>().for_each(|hook| hook.0(name, totals));
}

impl Created {
    fn upgrade(&self) -> Option<Entry> {
        Some(match self {
            Self::Single(breaker) => Entry::Single(breaker.upgrade()?.into()),
            Self::Group(group) => Entry::Group(GroupHandle::Shared(group.upgrade()?)),
        })
    }
}

/// Every breaker, sorted by name. That is each declared one, even before its first call, each live
/// one from [`Breaker::new`], and one for each live key, named `name[key]`. No key is evicted while
/// you hold the list.
pub fn all() -> Vec<Handle> {
    let mut all = Vec::new();
    entries().iter().for_each(|entry| entry.for_each_breaker(&mut |it| all.push(it)));
    all.sort_by(|a, b| a.name().cmp(b.name()));
    all
}

/// The breaker of this name. It is `None` if there is none, and also if there are several:
/// breakers of one name share no state, so picking one could steer the wrong dependency.
pub fn find(name: &str) -> Option<Handle> {
    let mut named = entries().into_iter().filter_map(|entry| match entry {
        Entry::Single(breaker) => Some(breaker).filter(|it| it.name() == name),
        Entry::Group(group) => group.live(key_in(name, group.name())?).map(Handle::from),
    });
    named.next().filter(|_| named.next().is_none())
}

pub(crate) fn entries() -> Vec<Entry> {
    let sandbox = Environment::sandbox_id();
    let listed_here = |(created, made_in): &(Created, Option<u64>)| {
        (made_in.is_none() || *made_in == sandbox).then(|| created.upgrade())?
    };
    let created: Vec<_> = unpoisoned(CREATED.lock()).values().filter_map(listed_here).collect();
    let declared = inventory::iter::<Listing>().map(|listing| match listing.0 {
        Declared::Single(breaker) => Entry::Single(breaker.into()),
        Declared::Group(group) => Entry::Group(GroupHandle::Static(group)),
    });
    declared.chain(created).collect()
}
