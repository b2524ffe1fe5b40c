//! A breaker's name, cheap to put in every refusal.

use crate::sync::unpoisoned;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::{fmt, ops::Deref};

/// Both pointers are thin, to keep a `Result` that holds a [`Rejected`](crate::Rejected) small.
#[derive(Clone)]
pub(crate) enum Name {
    /// Leaked, so that a refusal can copy it without touching a shared reference count. With
    /// one, refusing on two threads took six times as long.
    Static(&'static String),
    Shared(Arc<String>),
}

impl Name {
    /// This happens once for each static, so the leak cannot grow.
    pub(crate) fn of_static(naming: Naming) -> Self {
        Self::Static(Box::leak(Box::new(naming.resolve())))
    }

    /// Leaks the first 256 short names, which covers most programs. Later names are reference
    /// counted, so a program that keeps making up names leaks no more than that.
    pub(crate) fn intern(name: String) -> Self {
        const MOST: usize = 256;
        const LONGEST: usize = 128;
        static KEPT: Mutex<BTreeSet<&'static String>> = Mutex::new(BTreeSet::new());

        let mut kept = unpoisoned(KEPT.lock());
        match kept.get(&name) {
            Some(known) => Self::Static(known),
            None if kept.len() < MOST && name.capacity() <= LONGEST => {
                let name = Box::leak(Box::new(name));
                kept.insert(name);
                Self::Static(name)
            }
            None => Self::Shared(Arc::new(name)),
        }
    }
}

/// Where a declared breaker gets its name.
#[derive(Clone, Copy, Debug)]
pub enum Naming {
    /// From the `name` option.
    Given(&'static str),
    /// From the `type_name` of an item that the macro puts inside the function or static.
    Marker(fn() -> &'static str),
    /// From the type of an `impl` block, and its trait if it has one.
    Block(fn() -> &'static str, Option<&'static str>),
}

impl Naming {
    fn resolve(self) -> String {
        match self {
            Self::Given(name) => name.to_owned(),
            Self::Block(type_name, None) => type_name().to_owned(),
            Self::Block(type_name, Some(of_trait)) => format!("<{} as {of_trait}>", type_name()),
            Self::Marker(type_name) => {
                let path = type_name();
                let enclosing = path.rsplit_once("::").map_or(path, |(enclosing, _)| enclosing);
                enclosing.replace("::{{closure}}", "")
            }
        }
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Static(name) => name,
            Self::Shared(name) => name,
        }
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
