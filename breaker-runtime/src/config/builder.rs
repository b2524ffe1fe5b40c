//! Configs that are made at run time. The table of options generates a method for each option.

use super::{Config, ConfigError, Opt, Value};

/// Builds a [`Config`] with the attribute's option names.
///
/// A duration is a [`Duration`](std::time::Duration) or a string such as `"1m 30s"`, a count is a
/// `u32`, and a percentage is a string such as `"50%"`. An option that can be off takes `"off"`.
#[derive(Clone, Debug)]
#[must_use = "a builder does nothing until `build` is called"]
pub struct ConfigBuilder(Result<Config, ConfigError>);

impl Config {
    /// Starts from the defaults.
    pub fn builder() -> ConfigBuilder {
        Self::DEFAULT.to_builder()
    }

    /// Starts from this config.
    pub fn to_builder(&self) -> ConfigBuilder {
        ConfigBuilder(Ok(self.clone()))
    }
}

impl ConfigBuilder {
    pub(super) fn set(self, option: Opt, value: Value) -> Self {
        Self(self.0.and_then(|mut config| config.set(option, value).map(|()| config)))
    }

    /// Checks the options against each other.
    ///
    /// # Errors
    ///
    /// The first bad value, or else an option that conflicts or could have no effect.
    pub fn build(self) -> Result<Config, ConfigError> {
        self.0?.without_conflicts()
    }
}
