//! What generated code names for `key` and `keyed_breaker!`.

pub use super::KeyedBreaker;
use crate::breaker::{Listing, Naming};
use crate::config::{Config, Opt};
use std::{panic::Location, sync::Arc};

/// The default of `max_keys`.
pub const MAX_KEYS: u64 = Opt::max_keys.default_amount();

/// Builds a keyed breaker.
#[track_caller]
pub const fn keyed(naming: Naming, config: Config, max_keys: u64) -> KeyedBreaker {
    KeyedBreaker::unnamed(Some(naming), Location::caller(), config, max_keys)
}

/// The registry's entry for a keyed breaker.
pub const fn list_keyed(keyed: &'static KeyedBreaker) -> Listing {
    Listing::group(keyed)
}

/// What `breaker = ...` may name beside `key`.
#[diagnostic::on_unimplemented(
    message = "beside `key`, `breaker` must be a `&KeyedBreaker`, not `{Self}`",
    label = "has no keys",
    note = "declare it with `keyed_breaker!(...)`, or remove `key`"
)]
pub trait Keys {
    /// Gives the keyed breaker itself.
    fn keys(&self) -> &KeyedBreaker;
}

#[diagnostic::do_not_recommend]
impl Keys for &KeyedBreaker {
    #[inline(always)]
    fn keys(&self) -> &KeyedBreaker {
        self
    }
}

#[diagnostic::do_not_recommend]
impl Keys for Arc<KeyedBreaker> {
    #[inline(always)]
    fn keys(&self) -> &KeyedBreaker {
        self
    }
}

#[diagnostic::do_not_recommend]
impl Keys for &Arc<KeyedBreaker> {
    #[inline(always)]
    fn keys(&self) -> &KeyedBreaker {
        self
    }
}
