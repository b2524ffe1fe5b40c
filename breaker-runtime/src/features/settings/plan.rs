//! Settings with their names resolved, and what they make of each breaker's options.

use super::SettingsErrorKind::{Duplicate, UnknownBreaker, UnknownOption};
use super::names::{Names, Target, loose};
use super::section::{Section, sections};
use super::{Settings, SettingsError};
use crate::breaker::Entry;
use crate::config::{Config, Opt};
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Default)]
pub(super) struct Plan(HashMap<Target, Overrides>);

#[derive(Default)]
struct Overrides {
    whole: Option<Section>,
    keys: BTreeMap<String, Section>,
}

/// The options for one breaker, and for those of its keys that have their own.
pub(super) struct Configs {
    pub(super) whole: Config,
    pub(super) keys: Vec<(String, Config)>,
}

impl Plan {
    pub(super) fn new(settings: &Settings, entries: &[Entry]) -> Result<Self, SettingsError> {
        let (names, mut seen, mut plan) = (Names::of(entries), HashSet::new(), Self::default());
        for (name, written) in &settings.0.0 {
            for (name, section) in sections(name, written)? {
                let (target, key) = names.resolve(&name, section.is_optional)?;
                let added = match seen.insert(name.clone()) {
                    true => plan.add(target, key, &section),
                    false => Err(Duplicate.because("it is given twice; keep one")),
                };
                added.map_err(|error| error.in_breaker(&name))?;
            }
        }
        Ok(plan)
    }

    fn add(
        &mut self,
        target: Target,
        key: Option<&str>,
        section: &Section,
    ) -> Result<(), SettingsError> {
        if target == Target::Default && section.options.gives(Opt::timeout) {
            return Err(UnknownOption.because("`timeout` has no default; give it by name"));
        }
        let is_named = matches!(target, Target::Named(_));
        let overrides = self.0.entry(target).or_default();
        let merged = match key {
            Some(key) => overrides.keys.entry(key.into()).or_default(),
            None => overrides.whole.get_or_insert_default(),
        };
        merged.merge(section)?;
        // A section for a live breaker is checked together with that breaker's options.
        if is_named { Ok(()) } else { Ok(merged.options.check_alone()?) }
    }

    /// Whether a section is about the whole of this breaker.
    pub(super) fn names(&self, name: &str) -> bool {
        self.overrides(name).is_some_and(|it| it.whole.is_some())
    }

    /// Whether any section has a say in this breaker.
    pub(super) fn concerns(&self, name: &str) -> bool {
        self.overrides(name).is_some() || self.0.contains_key(&Target::Default)
    }

    /// Lays the breaker's sections over `base`, and fills in the defaults.
    pub(super) fn configs(&self, entry: &Entry, base: Config) -> Result<Configs, SettingsError> {
        let none = Overrides::default();
        let Overrides { whole, keys } = self.overrides(entry.name()).unwrap_or(&none);
        if !keys.is_empty() && matches!(entry, Entry::Single(_)) {
            return Err(UnknownBreaker.because("it has no keys").in_breaker(entry.name()));
        }
        let lay = |base: &Config, section: &Section, name: &str| {
            // An override may lean on a default, as `min_calls` does on a default rate.
            let on_defaults = |_| self.fill(base.clone()).overridden(&section.options);
            let config = base.clone().overridden(&section.options).or_else(on_defaults);
            config.map_err(|error| SettingsError::from(error).in_breaker(name))
        };
        let whole = whole.iter().try_fold(base, |base, it| lay(&base, it, entry.name()))?;
        let keys = keys.iter().map(|(key, section)| {
            let config = lay(&whole, section, &format!("{}[{key}]", entry.name()))?;
            Ok((key.clone(), self.fill(config)))
        });
        Ok(Configs { keys: keys.collect::<Result<_, SettingsError>>()?, whole: self.fill(whole) })
    }

    pub(super) fn fill(&self, config: Config) -> Config {
        match self.0.get(&Target::Default).and_then(|it| it.whole.as_ref()) {
            Some(defaults) => config.filled_from(&defaults.options),
            None => config,
        }
    }

    fn overrides(&self, name: &str) -> Option<&Overrides> {
        self.0.get(&Target::Named(name.into())).or_else(|| self.0.get(&Target::Later(loose(name))))
    }
}
