//! Building a static at compile time. A panic here is the user's compile error.
//!
//! The macro gives each call the span of the value that it checks, and `#[track_caller]` puts the
//! caret there.

use crate::breaker::{Breaker, Listing, Naming, Timeout};
use crate::config::{Config, ConfigError, Opt, Value};
use crate::sync::const_unless_loom;
use std::{panic::Location, time::Duration};

/// The config that every declaration starts from.
pub const DEFAULTS: Config = Config::DEFAULT;

/// Sets an option, if its value is good on its own.
#[track_caller]
pub const fn set(config: &mut Config, option: Opt, value: Value) {
    if let Err(error) = config.set(option, value) {
        refuse(&error);
    }
}

/// Checks an option against the others, once all are set.
#[track_caller]
pub const fn check_conflicts(config: &Config, option: Opt) {
    if let Some(error) = config.conflict(option) {
        refuse(&error);
    }
}

/// Checks the `name` option.
#[track_caller]
pub const fn name(name: &'static str) -> Naming {
    assert!(!name.is_empty(), "`name` must not be empty; leave it out for the default");
    Naming::Given(name)
}

const_unless_loom! {
    /// Builds a breaker without keys.
    #[track_caller]
    pub fn single(naming: Naming, config: Config, may_declare_timeout: bool, itself: &'static Breaker) -> Breaker {
        Breaker::declared(naming, Location::caller(), config, Timeout::new(may_declare_timeout), itself)
    }
}

/// The registry's entry for a breaker without keys.
pub const fn list_single(breaker: &'static Breaker) -> Listing {
    Listing::single(breaker)
}

/// The checked value of an option that is no part of a `Config`. A time is in nanoseconds.
#[track_caller]
pub const fn amount(option: Opt, value: Value) -> u64 {
    match option.check_amount(value) {
        Ok(amount) => amount,
        Err(error) => refuse(&error),
    }
}

/// Checks `slow_call` against `timeout`.
#[track_caller]
pub const fn check_slow_call(config: &Config, timeout: Duration) {
    if let Err(error) = config.check_timeout(timeout.as_nanos() as u64) {
        refuse(&error);
    }
}

#[track_caller]
const fn refuse(error: &ConfigError) -> ! {
    panic!("{}", error.sentence)
}

/// The first pause of `retries`, unless `retry_backoff` is given.
pub const RETRY_BACKOFF: std::time::Duration = std::time::Duration::from_millis(100);
