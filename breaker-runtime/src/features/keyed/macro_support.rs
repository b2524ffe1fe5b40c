//! What generated code names for `key` and `keyed_breaker!`.

pub use super::KeyedBreaker;
use crate::breaker::{Breaker, Listing, Naming};
use crate::config::{Config, Opt};
use std::{borrow::Cow, fmt::Display, panic::Location, rc::Rc, sync::Arc};

/// The default of `max_keys`.
pub const MAX_KEYS: u64 = Opt::max_keys.default_amount();

/// Builds a keyed breaker.
#[track_caller]
pub const fn keyed(
    naming: Naming,
    config: Config,
    may_declare_timeout: bool,
    max_keys: u64,
) -> KeyedBreaker {
    let mut keyed = KeyedBreaker::unnamed(Some(naming), Location::caller(), config, max_keys);
    keyed.may_declare_timeout = may_declare_timeout;
    keyed
}

/// The registry's entry for a keyed breaker.
pub const fn list_keyed(keyed: &'static KeyedBreaker) -> Listing {
    Listing::group(keyed)
}

/// The breaker for `key`. `text` is from [`KeyOf`].
#[inline(always)]
pub fn for_key<K: Display + ?Sized>(
    keyed: &KeyedBreaker,
    key: &K,
    text: Option<&str>,
) -> Arc<Breaker> {
    keyed.get_by_text(key, text)
}

/// `KeyOf(key).text()` picks the inherent method for a string, and falls back on [`AnyKey`].
#[derive(Debug)]
pub struct KeyOf<'a, K: ?Sized>(pub &'a K);

impl<'a, K: PlainText + ?Sized> KeyOf<'a, K> {
    /// The text that the key would display.
    #[inline(always)]
    pub fn text(self) -> Option<&'a str> {
        Some(self.0.as_ref())
    }
}

/// See [`KeyOf`].
pub trait AnyKey: Sized {
    /// The key has to be written out.
    #[inline(always)]
    fn text(self) -> Option<&'static str> {
        None
    }
}

impl<K: ?Sized> AnyKey for KeyOf<'_, K> {}

/// A type that is known to display as the text that it holds.
pub trait PlainText: AsRef<str> {}

impl PlainText for str {}
impl PlainText for String {}
impl PlainText for Box<str> {}
impl PlainText for Rc<str> {}
impl PlainText for Arc<str> {}
impl PlainText for Cow<'_, str> {}
impl<K: PlainText + ?Sized> PlainText for &K {}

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
