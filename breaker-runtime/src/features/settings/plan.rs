//! Settings with their names resolved, and what they make of each breaker's options.

use super::SettingsErrorKind::{BadValue, Duplicate, UnknownBreaker, UnknownOption};
use super::names::{Names, Target, fits, loose};
use super::section::{Section, sections};
use super::{Settings, SettingsError};
use crate::breaker::{Entry, Tuning};
use crate::config::{Config, Nanos, Opt};
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub(super) struct Plan(BTreeMap<Target, Overrides>);

#[derive(Default)]
struct Overrides {
    whole: Option<Section>,
    keys: BTreeMap<String, Section>,
}

impl Overrides {
    fn section(&mut self, key: Option<&str>) -> &mut Section {
        match key {
            Some(key) => self.keys.entry(key.into()).or_default(),
            None => self.whole.get_or_insert_default(),
        }
    }
}

/// The options for one breaker, and for those of its keys that have their own.
pub(super) struct Tunings {
    pub(super) whole: Tuning,
    pub(super) keys: Vec<(String, Tuning)>,
}

impl Plan {
    pub(super) fn new(settings: &Settings, entries: &[Entry]) -> Result<Self, SettingsError> {
        let (names, mut seen, mut plan) = (Names::of(entries), HashSet::new(), Self::default());
        for (name, written) in &settings.0.0 {
            for (name, section) in sections(name, written, 1)? {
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
        if target == Target::Default && section.timeout.is_some() {
            return Err(UnknownOption.because("`timeout` has no default; give it by name"));
        }
        let is_named = matches!(target, Target::Named(_));
        let merged = self.0.entry(target).or_default().section(key);
        merged.merge(section)?;
        merged.timeout.map_or(Ok(()), |timeout| merged.options.check_timeout(timeout))?;
        // A section for a live breaker is checked together with that breaker's options.
        if is_named { Ok(()) } else { Ok(merged.options.check_alone()?) }
    }

    /// Whether a section is about the whole of this breaker.
    pub(super) fn names(&self, name: &str) -> bool {
        self.overrides(name).any(|it| it.whole.is_some())
    }

    /// Whether any section has a say in this breaker.
    pub(super) fn concerns(&self, name: &str) -> bool {
        self.overrides(name).next().is_some() || self.0.contains_key(&Target::Default)
    }

    /// Lays the breaker's sections over `base`, and fills in the defaults.
    pub(super) fn tunings(&self, entry: &Entry, base: Config) -> Result<Tunings, SettingsError> {
        let mut merged = Overrides::default();
        for Overrides { whole, keys } in self.overrides(entry.name()) {
            let sections = whole
                .iter()
                .map(|it| (None, it))
                .chain(keys.iter().map(|(key, it)| (Some(&**key), it)));
            for (key, section) in sections {
                merged
                    .section(key)
                    .merge(section)
                    .map_err(|error| error.in_breaker(entry.name()))?;
            }
        }
        let Overrides { whole, keys } = merged;
        if !keys.is_empty() && matches!(entry, Entry::Single(_)) {
            return Err(UnknownBreaker.because("it has no keys").in_breaker(entry.name()));
        }
        let lay = |base: &Tuning, section: &Section| {
            if section.timeout.is_some() && !entry.may_declare_timeout() {
                return Err(
                    BadValue.because("`timeout` can only replace one that the function declares")
                );
            }
            let timeout = section.timeout.or(base.timeout);
            // An override may lean on a default, as `min_calls` does on a default rate.
            let on_defaults =
                |_| self.fill(base.config.clone(), timeout).config.overridden(&section.options);
            let config = base.config.clone().overridden(&section.options).or_else(on_defaults)?;
            timeout.map_or(Ok(()), |timeout| config.check_timeout(timeout))?;
            Ok(Tuning { config, timeout })
        };
        let base = Tuning { config: base, timeout: None };
        let whole = whole.iter().try_fold(base, |base, section| lay(&base, section));
        let whole = whole.map_err(|error| error.in_breaker(entry.name()))?;
        let keys = keys.iter().map(|(key, section)| match lay(&whole, section) {
            Ok(own) => Ok((key.clone(), self.fill(own.config, own.timeout))),
            Err(error) => Err(error.in_breaker(&format!("{}[{key}]", entry.name()))),
        });
        let keys = keys.collect::<Result<_, _>>()?;
        Ok(Tunings { keys, whole: self.fill(whole.config, whole.timeout) })
    }

    /// Fills in the defaults, apart from a `slow_call` that the timeout would make useless.
    pub(super) fn fill(&self, config: Config, timeout: Option<Nanos>) -> Tuning {
        let defaults = self.0.get(&Target::Default).and_then(|it| it.whole.as_ref());
        let mut defaults = defaults.map(|it| it.options.clone()).unwrap_or_default();
        if timeout.is_some_and(|timeout| defaults.check_timeout(timeout).is_err()) {
            defaults.copy(Opt::slow_call, &Config::DEFAULT);
        }
        Tuning { config: config.filled_from(&defaults), timeout }
    }

    /// Those that name it, and the optional ones that fit it.
    fn overrides<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Overrides> {
        let loose = loose(name);
        let alike = self.0.range(Target::Optional(loose.clone(), String::new())..).map_while(
            move |(target, overrides)| match target {
                Target::Optional(it, section) if *it == loose => {
                    Some(fits(section, name).then_some(overrides))
                }
                _ => None,
            },
        );
        self.0.get(&Target::Named(name.into())).into_iter().chain(alike.flatten())
    }
}
