//! What can be wrong with settings.

use crate::config::ConfigError;
use crate::features::lookup::{BadName, Shown};
use std::{error::Error, fmt};

/// Why [`Settings::apply`](super::Settings::apply) changed nothing. Its text names the breaker and
/// the option.
#[derive(Clone, Debug)]
pub struct SettingsError {
    kind: SettingsErrorKind,
    message: String,
}

/// The kinds of [`SettingsError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingsErrorKind {
    /// No breaker has this name.
    UnknownBreaker,
    /// It differs from several names only in case and punctuation.
    AmbiguousBreaker,
    /// There is no such option, or settings cannot change it.
    UnknownOption,
    /// A breaker or an option is given twice.
    Duplicate,
    /// A value is not valid, or it conflicts with another option.
    BadValue,
}

impl SettingsError {
    /// What kind of mistake it is.
    pub fn kind(&self) -> SettingsErrorKind {
        self.kind
    }

    pub(super) fn in_breaker(self, name: &str) -> Self {
        self.kind.because(format_args!("breaker {}: {self}", Shown(name)))
    }
}

impl SettingsErrorKind {
    pub(super) fn because(self, message: impl fmt::Display) -> SettingsError {
        SettingsError { kind: self, message: message.to_string() }
    }
}

impl From<ConfigError> for SettingsError {
    fn from(error: ConfigError) -> Self {
        SettingsErrorKind::BadValue.because(error)
    }
}

impl From<BadName> for SettingsError {
    fn from(bad: BadName) -> Self {
        match bad {
            BadName::Unknown { .. } => SettingsErrorKind::UnknownBreaker.because(bad),
            BadName::Ambiguous { .. } => SettingsErrorKind::AmbiguousBreaker.because(bad),
        }
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for SettingsError {}
