//! One breaker's options, checked one by one.

use super::SettingsError;
use super::SettingsErrorKind::{BadValue, Duplicate, UnknownOption};
use super::read::{Pairs, Written};
use crate::config::{Config, Nanos, Opt, OptionChange, Value};
use crate::features::lookup::{Shown, nearest};
use serde::de::{Deserialize, Deserializer, Error};

const OPTIONAL: &str = "optional";
const LONGEST_NAME: usize = 500;
const DEEPEST: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Section {
    /// They have not been checked against each other.
    pub(super) options: Config,
    /// What replaces the `timeout` of the calls.
    pub(super) timeout: Option<Nanos>,
    /// Whether it may name a breaker that does not exist yet.
    pub(super) is_optional: bool,
}

/// Gives each section with its name. A library reads a name such as `api.stripe` as a table inside a
/// table, so those are joined again.
pub(super) fn sections(
    name: &str,
    written: &Pairs<Written>,
    depth: usize,
) -> Result<Vec<(String, Section)>, SettingsError> {
    // Each table inside has a copy of this name.
    if name.len() > LONGEST_NAME || depth > DEEPEST {
        let limits = format!("a name may have {LONGEST_NAME} bytes, and lie {DEEPEST} tables deep");
        return Err(BadValue.because(limits).in_breaker(name));
    }
    let (mut all, mut own) = (Vec::new(), Vec::new());
    for pair in &written.0 {
        match pair {
            (word, Written::Table(inner)) if option(word).is_err() || !inner.0.is_empty() => {
                all.extend(sections(&format!("{name}.{word}"), inner, depth + 1)?);
            }
            _ => own.push(pair),
        }
    }
    if all.is_empty() || !own.is_empty() {
        all.push((name.into(), Section::read(own).map_err(|error| error.in_breaker(name))?));
    }
    Ok(all)
}

impl Section {
    fn read<'a>(
        pairs: impl IntoIterator<Item = &'a (String, Written)>,
    ) -> Result<Self, SettingsError> {
        let mut section = Self::default();
        for (word, written) in pairs {
            if word.eq_ignore_ascii_case(OPTIONAL) {
                let Value::Flag(is_optional) = written.value() else {
                    return Err(BadValue.because("`optional` takes `true` or `false`"));
                };
                section.is_optional = is_optional;
                continue;
            }
            let option = option(word)?;
            let is_repeated = match option {
                Opt::timeout => {
                    section.timeout.replace(option.check_amount(written.value())?).is_some()
                }
                _ => {
                    let is_given = section.options.gives(option);
                    section.options.set(option, written.value()).map(|()| is_given)?
                }
            };
            if is_repeated {
                let name = option.name();
                return Err(Duplicate.because(format_args!("`{name}` is given twice; keep one")));
            }
        }
        Ok(section)
    }

    /// Adds a section that spells the same name in another way, as a file and a variable may.
    pub(super) fn merge(&mut self, other: &Self) -> Result<(), SettingsError> {
        let timeouts = (self.timeout != other.timeout)
            .then(|| OptionChange::of_timeout(self.timeout, other.timeout));
        let mut differences = self.options.changes_to(&other.options).chain(timeouts);
        if let Some(clash) = differences.find(|it| it.before().and(it.after()).is_some()) {
            return Err(Duplicate.because(format_args!(
                "`{}` is given twice, under two spellings of the name; spell them alike, so that \
                 one can override the other",
                clash.option()
            )));
        }
        drop(differences);
        self.timeout = self.timeout.or(other.timeout);
        other.options.options().for_each(|option| self.options.copy(option, &other.options));
        Ok(())
    }
}

fn option(word: &str) -> Result<Opt, SettingsError> {
    let plain = word.to_ascii_lowercase().replace('-', "_");
    let settable = || Opt::OF_BREAKER.iter().chain([&Opt::timeout]);
    if let Some(&option) = settable().find(|option| option.name() == plain) {
        return Ok(option);
    }
    let names: Vec<_> = settable().map(|it| it.name()).chain([OPTIONAL]).collect();
    let is_fixed = plain == "name" || Opt::ALL.iter().any(|option| option.name() == plain);
    let shown = Shown(word);
    Err(UnknownOption.because(match nearest(word, names.iter().copied()) {
        _ if is_fixed => format!("`{plain}` is fixed when the breaker is declared"),
        Some(nearest) => format!("unknown option {shown}; did you mean `{nearest}`?"),
        None => format!("unknown option {shown}; the options are {}", names.join(", ")),
    }))
}

/// A table of options, read as one section of [`Settings`](super::Settings) is, but without `timeout`.
impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let section = Section::read(&Pairs::deserialize(deserializer)?.0).map_err(Error::custom)?;
        if section.timeout.is_some() {
            let fix = "`timeout` belongs to a call, and a `Config` has none; give it in the attribute, \
                       to the layer, or in `Settings`";
            return Err(Error::custom(fix));
        }
        section.options.without_conflicts().map_err(Error::custom)
    }
}
