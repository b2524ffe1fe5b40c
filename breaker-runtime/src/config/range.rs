//! The rules that a value must meet on its own.
//!
//! They are `const`, so the compiler applies them to an attribute, and the running program applies
//! the very same ones to a builder or a settings file.

use super::value::{SECOND, Value};

/// Ten years. Even when jitter doubles it, it can be added to the clock's reading without overflow.
pub(super) const LONGEST: u64 = 10 * 31_557_600 * SECOND;

/// A value that has passed its option's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Off,
    Auto,
    /// A count, nanoseconds, basis points, or 1 for `true`.
    On(u64),
}

impl Setting {
    pub(crate) const fn amount(self) -> Option<u64> {
        match self {
            Self::On(amount) => Some(amount),
            Self::Off | Self::Auto => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Count,
    Time,
    Share,
    Flag,
}

/// The values that an option takes, and the error for each way to miss them.
pub(super) struct Range {
    pub(super) kind: Kind,
    pub(super) takes_off: bool,
    pub(super) takes_auto: bool,
    pub(super) least: (u64, &'static str),
    pub(super) most: (u64, &'static str),
    pub(super) malformed: &'static str,
    pub(super) capital_m: &'static str,
}

impl Range {
    pub(super) const fn or_off(self) -> Self {
        Self { takes_off: true, ..self }
    }

    pub(super) const fn or_auto(self) -> Self {
        Self { takes_auto: true, ..self }
    }

    pub(super) const fn check(&self, value: Value) -> Result<Setting, &'static str> {
        let amount = match (self.kind, value) {
            (_, Value::Off) if self.takes_off => return Ok(Setting::Off),
            (_, Value::Auto) if self.takes_auto => return Ok(Setting::Auto),
            (Kind::Count, Value::Number(number)) => number,
            (Kind::Time, Value::Time(time)) => time.as_nanos() as i128,
            (Kind::Share, Value::Share(share)) => share as i128,
            (Kind::Flag, Value::Flag(flag)) => flag as i128,
            (Kind::Time, Value::CapitalM) => return Err(self.capital_m),
            _ => return Err(self.malformed),
        };
        if amount < self.least.0 as i128 {
            Err(self.least.1)
        } else if amount > self.most.0 as i128 {
            Err(self.most.1)
        } else {
            Ok(Setting::On(amount as u64))
        }
    }
}

/// Builds a [`Range`]. It is a macro because a `const fn` cannot put a name into a sentence.
macro_rules! range {
    ($name:ident, Count()) => { range!($name, Count(at most 4294967295)) };
    ($name:ident, Count(at most $most:literal)) => {
        range!(@ $name, Count, (1, "at least 1"), ($most, $most), "a whole number", "3")
    };
    ($name:ident, Time()) => { range!(@time $name, (1, "longer than zero")) };
    ($name:ident, Time(at least $millis:literal ms)) => {
        range!(@time $name, ($millis * 1_000_000, concat!("at least ", $millis, "ms")))
    };
    ($name:ident, Share()) => {
        range!(@ $name, Share, (1, "more than 0%"), (super::BASIS_POINTS, "100%"),
            "a percentage in quotes, with at most two decimals", "\"50%\"")
    };
    ($name:ident, Flag()) => {
        range!(@ $name, Flag, (0, "false"), (1, "true"), "`true` or `false`", "true")
    };
    (@time $name:ident, $least:tt) => {
        range!(@ $name, Time, $least, (super::range::LONGEST, "10 years"),
            "a duration with a unit", "\"30s\"")
    };
    (@ $name:ident, $kind:ident, ($least:expr, $least_text:expr), ($most:expr, $most_text:expr),
        $form:literal, $example:literal) => {
        Range {
            kind: super::range::Kind::$kind,
            takes_off: false,
            takes_auto: false,
            least: ($least, concat!("`", stringify!($name), "` must be ", $least_text)),
            most: ($most, concat!("`", stringify!($name), "` must be at most ", $most_text)),
            malformed: concat!("`", stringify!($name), "` takes ", $form,
                ", such as `", stringify!($name), " = ", $example, "`"),
            capital_m: concat!("in `", stringify!($name),
                "`, the unit `M` would mean months; type `m` for minutes, or `months`"),
        }
    };
}

pub(super) use range;

/// An `Option<Setting>` in one word. Every key holds a config, so its size matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Packed(u64);

impl Packed {
    // No amount comes near these, since the largest is `LONGEST`.
    pub(super) const NONE: Self = Self(u64::MAX);
    const OFF: u64 = u64::MAX - 1;
    const AUTO: u64 = u64::MAX - 2;

    pub(super) const fn some(setting: Setting) -> Self {
        Self(match setting {
            Setting::Off => Self::OFF,
            Setting::Auto => Self::AUTO,
            Setting::On(amount) => amount,
        })
    }

    pub(super) const fn get(self) -> Option<Setting> {
        match self.0 {
            u64::MAX => None,
            Self::OFF => Some(Setting::Off),
            Self::AUTO => Some(Setting::Auto),
            amount => Some(Setting::On(amount)),
        }
    }
}
