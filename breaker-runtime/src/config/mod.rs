//! What a breaker can be told: the options, their defaults and every rule on their values.

mod builder;
mod change;
mod conflict;
mod in_force;
mod layers;
mod range;
mod rules;
mod table;
mod value;

use range::{Packed, Setting};
use std::{error::Error, fmt};

pub use builder::ConfigBuilder;
pub use change::OptionChange;
pub(crate) use in_force::Origin;
pub(crate) use rules::{Amount, Rules, WindowSize};
pub use table::Opt;
pub(crate) use value::{BASIS_POINTS, MILLI, Nanos, SECOND};
pub use value::{Count, Span, Value};

/// A breaker's options, known to be valid. Two configs are equal if they act alike.
///
/// ```
/// use breaker_runtime::Config;
///
/// let config = Config::builder().failure_rate("50%").open_for("10s").build()?;
/// assert_ne!(config, Config::default());
/// assert_eq!(Config::builder().jitter("off").build()?, Config::default());
///
/// let error = Config::builder().threshold(0).build().unwrap_err();
/// assert_eq!(error.to_string(), "`threshold` must be at least 1");
/// # Ok::<(), breaker_runtime::ConfigError>(())
/// ```
#[derive(Clone)]
pub struct Config {
    /// Only what was given is kept, since some defaults depend on other options.
    given: [Packed; Opt::OF_BREAKER.len()],
    /// A bit for each option that came from the `default` section of settings.
    filled: u32,
    /// The same for the other sections.
    overridden: u32,
}

impl Config {
    pub(crate) const DEFAULT: Self =
        Self { given: [Packed::NONE; Opt::OF_BREAKER.len()], filled: 0, overridden: 0 };

    /// Gives an option a value, if that value is good on its own.
    pub(crate) const fn set(&mut self, option: Opt, value: Value) -> Result<(), ConfigError> {
        match option.check(value) {
            Ok(setting) => self.given[option as usize] = Packed::some(setting),
            Err(error) => return Err(error),
        }
        self.forget_origin(option);
        Ok(())
    }

    const fn forget_origin(&mut self, option: Opt) {
        self.filled &= !option.bit();
        self.overridden &= !option.bit();
    }

    /// The amount that was given for an option, unless it was left out, off or automatic.
    pub(crate) const fn given(&self, option: Opt) -> Option<u64> {
        match self.given[option as usize].get() {
            Some(setting) => setting.amount(),
            None => None,
        }
    }

    pub(crate) const fn has(&self, option: Opt) -> bool {
        self.given(option).is_some()
    }

    pub(crate) const fn has_rate(&self) -> bool {
        self.has(Opt::failure_rate) || self.has(Opt::slow_rate)
    }

    /// What was given for an option, or else its default in the table.
    const fn setting(&self, option: Opt) -> Setting {
        match self.given[option as usize].get() {
            Some(setting) => setting,
            None => option.row().default,
        }
    }

    /// [`setting`](Self::setting) for an option that is known to have an amount.
    const fn amount(&self, option: Opt) -> u64 {
        self.setting(option).amount().expect("the option is neither off nor automatic")
    }
}

impl Opt {
    const fn bit(self) -> u32 {
        1 << self as u32
    }

    const fn check(self, value: Value) -> Result<Setting, ConfigError> {
        match self.row().range.check(value) {
            Ok(setting) => Ok(setting),
            Err(sentence) => Err(ConfigError { option: self, sentence }),
        }
    }

    /// Checks the value of an option that belongs to a call and not to a [`Config`].
    pub(crate) const fn check_amount(self, value: Value) -> Result<u64, ConfigError> {
        match self.check(value) {
            Ok(setting) => Ok(setting.amount().expect("the option cannot be turned off")),
            Err(error) => Err(error),
        }
    }

    pub(crate) const fn default_amount(self) -> u64 {
        self.row().default.amount().expect("the option has a default")
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl PartialEq for Config {
    fn eq(&self, other: &Self) -> bool {
        self.resolved() == other.resolved()
    }
}

impl Eq for Config {}

/// A bad value, or an option that could have no effect. It reads as the compile error would.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    option: Opt,
    pub(crate) sentence: &'static str,
}

impl ConfigError {
    /// The option at fault, such as `"threshold"`.
    pub fn option(&self) -> &'static str {
        self.option.name()
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.sentence)
    }
}

impl Error for ConfigError {}
