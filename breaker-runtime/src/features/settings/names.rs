//! Which breaker a section's name means.

use super::SettingsError;
use super::SettingsErrorKind::AmbiguousBreaker;
use crate::breaker::Entry;
use crate::features::lookup::{BadName, Shown, split_key};
use std::collections::{BTreeSet, HashMap};

/// What a section applies to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Default,
    /// The breakers of this name.
    Named(String),
    /// Breakers that do not exist yet, whose name is this one when both are [`loose`].
    Later(String),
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

pub(super) struct Names<'a> {
    by_loose_name: HashMap<String, BTreeSet<&'a str>>,
}

impl<'a> Names<'a> {
    pub(super) fn of(entries: &'a [Entry]) -> Self {
        let mut by_loose_name = HashMap::<_, BTreeSet<_>>::new();
        for name in entries.iter().map(Entry::name) {
            by_loose_name.entry(loose(name)).or_default().insert(name);
        }
        Self { by_loose_name }
    }

    /// The target of a section, and the key if its name is of the form `name[key]`.
    pub(super) fn resolve<'n>(
        &self,
        name: &'n str,
        is_optional: bool,
    ) -> Result<(Target, Option<&'n str>), SettingsError> {
        let (name, key) = match split_key(name) {
            Some((name_alone, key)) if !self.has(name) => (name_alone, Some(key)),
            _ => (name, None),
        };
        let alike: Vec<_> = self.alike(name).collect();
        let target = match alike[..] {
            _ if self.has(name) => Target::Named(name.into()),
            _ if name.eq_ignore_ascii_case("default") && key.is_none() => match self.has("default")
            {
                true => Target::Named("default".into()),
                false => Target::Default,
            },
            [only] => Target::Named(only.into()),
            [] if is_optional => Target::Later(loose(name)),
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

    fn has(&self, name: &str) -> bool {
        self.by_loose_name.get(&loose(name)).is_some_and(|names| names.contains(name))
    }

    fn alike(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.by_loose_name.get(&loose(name)).into_iter().flatten().copied()
    }
}
