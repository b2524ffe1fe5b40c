//! Which breaker a section's name means.

use super::SettingsError;
use super::SettingsErrorKind::AmbiguousBreaker;
use crate::breaker::Entry;
use crate::features::lookup::{BadName, Shown, split_key};
use std::collections::{BTreeSet, HashMap, HashSet};

/// What a section applies to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Default,
    /// The breakers of this name.
    Named(String),
    /// Any breaker whose name [`fits`] the second of these. The first is that one made [`loose`].
    Optional(String, String),
}

/// A name without its case and punctuation, which the name of a variable cannot keep. Numbers stay
/// apart, since `10.0.1.11` is not `10.0.11.1`.
pub(super) fn loose(name: &str) -> String {
    let mut loose = String::new();
    for word in name.split(|it: char| !it.is_alphanumeric()) {
        if loose.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            loose.push('_');
        }
        loose.push_str(&word.to_lowercase());
    }
    loose
}

/// Whether an optional section, in lower case, is for this name. It may be meant for a breaker that does not
/// exist yet, so only case is ignored, and `_` stands for any punctuation.
pub(super) fn fits(section: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    let mut pieces = section.split('_');
    let rest = name.strip_prefix(pieces.next().unwrap_or_default());
    let after = |rest: &'_ str, piece: &str| {
        let word = rest.trim_start_matches(|it: char| !it.is_alphanumeric());
        (word.len() < rest.len() && word.starts_with(piece)).then(|| word.len() - piece.len())
    };
    section == name
        || rest.and_then(|rest| {
            pieces.try_fold(rest, |rest, piece| Some(&rest[rest.len() - after(rest, piece)?..]))
        }) == Some("")
}

pub(super) struct Names<'a> {
    keyed: HashSet<String>,
    by_loose_name: HashMap<String, BTreeSet<&'a str>>,
}

impl<'a> Names<'a> {
    pub(super) fn of(entries: &'a [Entry]) -> Self {
        let mut by_loose_name = HashMap::<_, BTreeSet<_>>::new();
        for name in entries.iter().map(Entry::name) {
            by_loose_name.entry(loose(name)).or_default().insert(name);
        }
        let keyed = entries.iter().filter(|it| matches!(it, Entry::Group(_)));
        Self { keyed: keyed.map(|it| loose(it.name())).collect(), by_loose_name }
    }

    /// The target of a section, and the key if its name is of the form `name[key]` or `name.keys.key`.
    pub(super) fn resolve<'n>(
        &self,
        name: &'n str,
        is_optional: bool,
    ) -> Result<(Target, Option<&'n str>), SettingsError> {
        let (name, key) = match split_key(name) {
            Some((name_alone, key)) if !self.has(name) => (name_alone, Some(key)),
            _ => self.split_at_keys(name).map_or((name, None), |(name, key)| (name, Some(key))),
        };
        let lower = name.to_lowercase();
        let alike: Vec<_> =
            self.alike(name).filter(|it| !is_optional || fits(&lower, it)).collect();
        let target = match alike[..] {
            _ if self.has(name) => Target::Named(name.into()),
            _ if name.eq_ignore_ascii_case("default") && key.is_none() => match self.has("default")
            {
                true => Target::Named("default".into()),
                false => Target::Default,
            },
            [] | [_] if is_optional => Target::Optional(loose(name), lower),
            [only] => Target::Named(only.into()),
            [] => {
                let all = self.by_loose_name.values().flatten().copied();
                return Err(BadName::unknown(name, all).into());
            }
            _ => {
                let alike: Vec<_> = alike.iter().take(10).map(|it| Shown(it).to_string()).collect();
                let (name, alike) = (Shown(name), alike.join(" or "));
                return Err(AmbiguousBreaker
                    .because(format_args!("{name} could mean {alike}; spell it exactly")));
            }
        };
        Ok((target, key))
    }

    /// The two parts of `name.keys.key`. That spelling is for libraries that read brackets as an index.
    fn split_at_keys<'n>(&self, name: &'n str) -> Option<(&'n str, &'n str)> {
        const KEYS: &str = ".keys.";
        let at =
            name.to_ascii_lowercase().find(KEYS).filter(|_| self.alike(name).next().is_none())?;
        self.keyed.contains(&loose(&name[..at])).then(|| (&name[..at], &name[at + KEYS.len()..]))
    }

    fn has(&self, name: &str) -> bool {
        self.by_loose_name.get(&loose(name)).is_some_and(|names| names.contains(name))
    }

    fn alike(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.by_loose_name.get(&loose(name)).into_iter().flatten().copied()
    }
}
