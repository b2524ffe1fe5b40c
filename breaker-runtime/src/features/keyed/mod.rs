//! One breaker for each host, tenant or other key.

mod eviction;
mod key;
pub(super) mod macro_support;
mod table;

use crate::breaker::{Breaker, Group, Naming, Site};
use crate::environment::{Environment, SandboxCopy};
use crate::{config::Config, machine::Totals};
use once_cell::sync::OnceCell;
use std::fmt::{self, Display};
use std::{hash::Hash, sync::Arc};
use table::Table;

/// A breaker for each key, so that one bad host or tenant does not block the healthy ones.
///
/// `key = ...` in the attribute declares one. [`keyed_breaker!`](crate::keyed_breaker) declares
/// one that several functions can share:
///
/// ```
/// use breaker_runtime::{KeyedBreaker, State, circuit_breaker, keyed_breaker};
/// use std::io;
///
/// static HOSTS: &KeyedBreaker = keyed_breaker!(name = "hosts", threshold = 1, max_keys = 500);
///
/// #[circuit_breaker(breaker = HOSTS, key = host)]
/// fn fetch(host: &str) -> io::Result<String> {
///     Err(io::Error::other(format!("{host} is down")))
/// }
///
/// assert!(fetch("a.example").is_err());
/// assert_eq!(HOSTS.get("a.example").state(), State::Open);
/// assert_eq!(HOSTS.get("b.example").state(), State::Closed);
/// ```
///
/// At most `max_keys` are kept. Idle closed keys make room first, so a flood of new keys does not
/// make it forget an open one; when all are open, the longest unused goes.
pub struct KeyedBreaker {
    table: OnceCell<Table>,
    name: OnceCell<String>,
    naming: Naming,
    site: Site,
    /// The declared options. The table holds the current ones.
    config: Config,
    max_keys: usize,
    environment: Environment,
}

impl KeyedBreaker {
    const fn declared(naming: Naming, site: Site, config: Config, max_keys: usize) -> Self {
        Self {
            table: OnceCell::new(),
            name: OnceCell::new(),
            naming,
            site,
            config,
            max_keys,
            environment: Environment::real(),
        }
    }

    /// The breaker for `key`, made now if there is none. It is named `name[key]`.
    ///
    /// Two keys are the same if they hash alike and display alike, so a `String` and a `&str` are
    /// interchangeable. Ask again for each call: a breaker that you keep may have been evicted.
    #[inline]
    pub fn get<K: Hash + Eq + Display + ?Sized>(&self, key: &K) -> Arc<Breaker> {
        let sandbox_copy = self.sandbox_copy();
        let this = sandbox_copy.or(self);
        this.table().get(key, this)
    }

    /// The name that its keys' names begin with.
    pub fn name(&self) -> &str {
        self.name.get_or_init(|| self.naming.resolve())
    }

    /// [`Breaker::reconfigure`] for every key, present and future.
    pub fn reconfigure(&self, config: Config) {
        self.reconfigure_quietly(&config);
        // Each step lets listeners hear of what changed, now that no lock is held.
        self.members().iter().for_each(|member| _ = member.state());
    }

    #[inline]
    fn table(&self) -> &Table {
        self.table.get_or_init(|| Table::new(self.config.clone()))
    }

    #[inline(always)]
    fn sandbox_copy(&self) -> SandboxCopy<Self> {
        self.environment.sandbox_copy(|environment| {
            Arc::new(Self {
                environment,
                ..Self::declared(self.naming, self.site, self.config.clone(), self.max_keys)
            })
        })
    }
}

impl Group for KeyedBreaker {
    fn name(&self) -> &str {
        self.name()
    }

    fn site(&self) -> Site {
        self.site
    }

    fn declared_config(&self) -> &Config {
        &self.config
    }

    fn members(&self) -> Vec<Arc<Breaker>> {
        self.sandbox_copy().or(self).table.get().map(Table::members).unwrap_or_default()
    }

    fn retired(&self) -> Totals {
        self.sandbox_copy().or(self).table.get().map(Table::retired).unwrap_or_default()
    }

    fn reconfigure_quietly(&self, config: &Config) {
        self.sandbox_copy().or(self).table().reconfigure_quietly(config);
    }
}

impl fmt::Debug for KeyedBreaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyedBreaker").field("name", &self.name()).finish_non_exhaustive()
    }
}
