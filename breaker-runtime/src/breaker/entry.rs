//! What the registry lists: single breakers, and groups of them.

use super::{Breaker, Handle, Site};
use crate::config::{Config, Nanos};
use crate::machine::{Order, Totals};
use std::{fmt::Debug, ops::Deref, sync::Arc};

/// One declaration, or one breaker that was made at run time.
#[derive(Clone)]
pub(crate) enum Entry {
    Single(Handle),
    Group(GroupHandle),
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

    pub(crate) fn may_declare_timeout(&self) -> bool {
        match self {
            Self::Single(breaker) => breaker.timeout.may_be_declared,
            Self::Group(group) => group.may_declare_timeout(),
        }
    }

    /// The breaker, or for a group the one that stands for it.
    pub(crate) fn whole(&self) -> Handle {
        match self {
            Self::Single(breaker) => breaker.clone(),
            Self::Group(group) => group.whole().into(),
        }
    }

    /// Lets listeners hear of what has changed. No lock may be held.
    pub(crate) fn announce(&self) {
        match self {
            Self::Single(breaker) => _ = breaker.state(),
            Self::Group(group) => group.announce(),
        }
    }

    /// A key that is held cannot be evicted, so keep no more of them than you must.
    pub(crate) fn for_each_breaker(&self, visit: &mut dyn FnMut(Handle)) {
        match self {
            Self::Single(breaker) => visit(breaker.clone()),
            Self::Group(group) => group.for_each(&mut |member| visit(member.into())),
        }
    }
}

/// What settings make of a breaker.
#[derive(Clone)]
pub(crate) struct Tuning {
    pub(crate) config: Config,
    /// What replaces the `timeout` of its calls.
    pub(crate) timeout: Option<Nanos>,
}

/// Breakers that share one declaration and come and go, as the keys of a keyed breaker do.
pub(crate) trait Group: Debug + Send + Sync {
    fn name(&self) -> &str;
    fn site(&self) -> Site;
    fn declared_config(&self) -> &Config;
    /// See [`Timeout::may_be_declared`](super::Timeout::may_be_declared).
    fn may_declare_timeout(&self) -> bool;
    fn for_each(&self, visit: &mut dyn FnMut(Arc<Breaker>));
    /// The member whose name has this key in it, if there is one.
    fn live(&self, key: &str) -> Option<Arc<Breaker>>;
    /// The totals of the members that are gone.
    fn retired(&self) -> Totals;
    /// How many members were dropped though they were in trouble, since this was last called.
    fn take_overflows(&self) -> u64;
    /// The member for `key`, made now if there is none.
    fn member(&self, key: &str) -> Arc<Breaker>;
    /// A breaker that takes no calls, and holds what all the members share.
    fn whole(&self) -> Arc<Breaker>;
    /// Gives an order to every member, present and future.
    fn order(&self, order: Order);
    /// [`Breaker::tune_quietly`] for every member, present and future. Those in `keys` get options
    /// of their own.
    fn tune_quietly(&self, all: &Tuning, keys: &[(String, Tuning)]);
    /// Lets listeners hear of what has changed.
    fn announce(&self);
}

#[derive(Clone)]
pub(crate) enum GroupHandle {
    Static(&'static dyn Group),
    Shared(Arc<dyn Group>),
}

impl Deref for GroupHandle {
    type Target = dyn Group;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Static(group) => *group,
            Self::Shared(group) => &**group,
        }
    }
}

/// The key in a name of the form `group[key]`.
pub(crate) fn key_in<'a>(name: &'a str, group: &str) -> Option<&'a str> {
    name.strip_prefix(group)?.strip_prefix('[')?.strip_suffix(']')
}
