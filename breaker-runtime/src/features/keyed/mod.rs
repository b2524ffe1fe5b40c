//! One breaker for each host, tenant or other key.

mod eviction;
mod key;
pub(super) mod macro_support;
mod member;
mod table;

use crate::breaker::{
    self, Breaker, Event, Group, Name, Naming, Owner, Site, Subscription, Tuning,
};
use crate::config::{Config, ConfigError, Opt, Value};
use crate::environment::{Environment, SandboxCopy};
use crate::machine::{Order, Position, Snapshot, Totals};
use key::Key;
pub use key::SecretKey;
use once_cell::sync::OnceCell;
use std::fmt::{self, Display};
use std::{panic::Location, sync::Arc, time::Duration};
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
/// A key is its text. About `max_keys` are kept, and a healthy key never pushes out one that is
/// failing, open or forced.
pub struct KeyedBreaker {
    table: OnceCell<Box<Table>>,
    name: OnceCell<Name>,
    /// It is `None` for one that was made at run time, which has its name already.
    naming: Option<Naming>,
    site: Site,
    /// The declared options. The table holds the current ones.
    config: Config,
    max_keys: usize,
    environment: Environment,
    is_registered: bool,
    may_declare_timeout: bool,
}

impl KeyedBreaker {
    const fn unnamed(naming: Option<Naming>, site: Site, config: Config, max_keys: u64) -> Self {
        Self {
            table: OnceCell::new(),
            name: OnceCell::new(),
            naming,
            site,
            config,
            max_keys: max_keys as usize,
            environment: Environment::real(),
            is_registered: false,
            may_declare_timeout: true,
        }
    }

    /// Makes one from options that are known only at run time, as [`Breaker::new`] does.
    #[track_caller]
    pub fn new(name: impl Into<String>, config: Config) -> Arc<Self> {
        Self::create(name.into(), config, Opt::max_keys.default_amount())
    }

    /// [`new`](Self::new), with another `max_keys` than the default.
    ///
    /// # Errors
    ///
    /// A `max_keys` that is out of range.
    #[track_caller]
    pub fn with_max_keys(
        name: impl Into<String>,
        config: Config,
        max_keys: u32,
    ) -> Result<Arc<Self>, ConfigError> {
        Ok(Self::create(name.into(), config, Opt::max_keys.check_amount(Value::count(max_keys))?))
    }

    #[track_caller]
    fn create(name: String, config: Config, max_keys: u64) -> Arc<Self> {
        let mut keyed = Self::unnamed(None, Location::caller(), config, max_keys);
        (keyed.name, keyed.is_registered) = (OnceCell::with_value(Name::intern(name)), true);
        let keyed = Arc::new(keyed);
        breaker::register(&keyed);
        keyed
    }

    /// The breaker for `key`, made now if there is none. It is named `name[key]`.
    ///
    /// Two keys are the same if they display alike, so `7` and `"7"` are. A key is not evicted while
    /// you hold its breaker.
    #[inline]
    pub fn get<K: Display + ?Sized>(&self, key: &K) -> Arc<Breaker> {
        self.get_by_text(key, None)
    }

    /// [`get`](Self::get). If the key is plain `text`, it need not be written out.
    #[inline(always)]
    fn get_by_text<K: Display + ?Sized>(&self, key: &K, text: Option<&str>) -> Arc<Breaker> {
        let mut written = Key::default();
        let text = text.filter(|it| Key::is_kept_whole(it)).unwrap_or_else(|| {
            written.read(key);
            &written
        });
        self.sandbox_copy().or(self).table().get_or_insert(text)
    }

    /// The name that its keys' names begin with.
    pub fn name(&self) -> &str {
        self.shareable_name()
    }

    /// The options that its keys share.
    pub fn config(&self) -> Config {
        self.whole().config()
    }

    /// [`Breaker::reconfigure`] for every key, present and future.
    pub fn reconfigure(&self, config: Config) {
        self.tune_quietly(&Tuning { config, timeout: self.whole().replaced_timeout() }, &[]);
        self.announce();
    }

    /// [`Breaker::force_open`] for every key, present and future.
    pub fn force_open(&self) {
        self.order(Order::force(Position::Open, None));
    }

    /// [`Breaker::force_open_for`] for every key, present and future.
    pub fn force_open_for(&self, time: Duration) {
        self.order(Order::force(Position::Open, Some(time)));
    }

    /// [`Breaker::force_closed`] for every key, present and future.
    pub fn force_closed(&self) {
        self.order(Order::force(Position::Closed, None));
    }

    /// [`Breaker::force_closed_for`] for every key, present and future.
    pub fn force_closed_for(&self, time: Duration) {
        self.order(Order::force(Position::Closed, Some(time)));
    }

    /// [`Breaker::reset`] for every key. It ends every force.
    pub fn reset(&self) {
        self.order(Order::Reset);
    }

    /// [`Breaker::probe_now`] for every key.
    pub fn probe_now(&self) {
        self.order(Order::ProbeNow);
    }

    /// The sum of its keys' totals, those that are gone included, and of their calls in flight and waiting. The
    /// state is that of any force on all of them.
    pub fn snapshot(&self) -> Snapshot {
        self.with_table(Table::snapshot)
    }

    /// The keys that have opened or been forced and have not closed since, in order. The time that this takes
    /// grows only with their number.
    pub fn troubled_keys(&self) -> Vec<(String, Snapshot)> {
        self.with_table(Table::troubled_keys)
    }

    /// [`Breaker::subscribe`] for every key, present and future, and for what concerns them all.
    pub fn subscribe(&self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
        self.whole().subscribe(listener)
    }

    fn shareable_name(&self) -> &Name {
        self.name.get_or_init(|| Name::of_static(self.naming.expect("it has no name yet")))
    }

    #[inline]
    fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            let (name, config) = (self.shareable_name().clone(), self.config.clone());
            let environment = self.environment.for_another_breaker();
            Box::new(Table::new(
                Breaker::named(name, self.site, Owner::Nobody, config, environment),
                self.max_keys,
            ))
        })
    }

    #[inline(always)]
    fn sandbox_copy(&self) -> SandboxCopy<Self> {
        self.environment.sandbox_copy(|environment| {
            let mut copy =
                Self::unnamed(None, self.site, self.config.clone(), self.max_keys as u64);
            (copy.name, copy.environment) = (self.shareable_name().clone().into(), environment);
            Arc::new(copy)
        })
    }

    fn with_table<T>(&self, act: impl FnOnce(&Table) -> T) -> T {
        act(self.sandbox_copy().or(self).table())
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

    fn may_declare_timeout(&self) -> bool {
        self.may_declare_timeout
    }

    fn for_each(&self, visit: &mut dyn FnMut(Arc<Breaker>)) {
        self.with_table(|table| table.for_each(visit));
    }

    fn live(&self, key: &str) -> Option<Arc<Breaker>> {
        self.with_table(|table| table.live(key))
    }

    fn retired(&self) -> Totals {
        self.with_table(Table::retired)
    }

    fn take_overflows(&self) -> u64 {
        self.with_table(Table::take_overflows)
    }

    fn member(&self, key: &str) -> Arc<Breaker> {
        self.get(key)
    }

    fn whole(&self) -> Arc<Breaker> {
        self.with_table(|table| Arc::clone(&table.whole))
    }

    fn order(&self, order: Order) {
        self.with_table(|table| table.order(order));
        self.announce();
    }

    fn tune_quietly(&self, all: &Tuning, keys: &[(String, Tuning)]) {
        self.with_table(|table| table.tune(all, keys));
    }

    fn announce(&self) {
        self.with_table(Table::announce);
    }
}

impl Drop for KeyedBreaker {
    fn drop(&mut self) {
        if self.is_registered {
            let totals = self.table.get().map(|table| table.take_totals()).unwrap_or_default();
            breaker::unregister(self, self.shareable_name(), totals);
        }
    }
}

impl fmt::Debug for KeyedBreaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyedBreaker").field("name", &self.name()).finish_non_exhaustive()
    }
}
