//! Finds the one breaker that a name from outside the program means, or says why there is none.

use crate::breaker::{Entry, Handle, Site};
use std::fmt;

// This defines `nearest`, the function that the macros use to suggest a name.
breaker_macros::__include_nearest!();

pub(crate) trait Named {
    fn name(&self) -> &str;
    fn site(&self) -> Site;
}

impl Named for Handle {
    fn name(&self) -> &str {
        crate::Breaker::name(self)
    }

    fn site(&self) -> Site {
        self.site
    }
}

impl Named for Entry {
    fn name(&self) -> &str {
        Entry::name(self)
    }

    fn site(&self) -> Site {
        Entry::site(self)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum BadName {
    Unknown { name: String, suggestion: Option<String> },
    Ambiguous { name: String, sites: Vec<Site> },
}

pub(crate) fn only<'a, T: Named>(name: &str, among: &'a [T]) -> Result<&'a T, BadName> {
    let named: Vec<_> = among.iter().filter(|it| it.name() == name).collect();
    match named[..] {
        [only] => Ok(only),
        [] => Err(BadName::unknown(name, among.iter().map(T::name))),
        _ => {
            let mut sites: Vec<_> = named.into_iter().map(T::site).collect();
            sites.sort();
            sites.dedup();
            Err(BadName::Ambiguous { name: name.into(), sites })
        }
    }
}

/// The two parts of a name of the form `name[key]`.
pub(crate) fn split_key(name: &str) -> Option<(&str, &str)> {
    name.strip_suffix(']')?.split_once('[')
}

impl BadName {
    pub(crate) fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        Self::Unknown { name: name.into(), suggestion: nearest(name, known).map(String::from) }
    }
}

/// Text from outside the program, quoted and cut short for an error.
pub(crate) struct Shown<'a>(pub(crate) &'a str);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(200) {
            Some((end, _)) => write!(f, "{:?}…", &self.0[..end]),
            None => write!(f, "{:?}", self.0),
        }
    }
}

impl fmt::Display for BadName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown { name, suggestion } => {
                write!(f, "no breaker is named {}", Shown(name))?;
                suggestion.iter().try_for_each(|it| write!(f, "; did you mean {}?", Shown(it)))
            }
            Self::Ambiguous { name, sites } => {
                let sites: Vec<_> = sites.iter().map(ToString::to_string).collect();
                let (name, sites) = (Shown(name), sites.join(" and "));
                let at = if sites.is_empty() { "" } else { ", at " };
                write!(f, "several breakers are named {name}{at}{sites}; give each its own name")
            }
        }
    }
}
