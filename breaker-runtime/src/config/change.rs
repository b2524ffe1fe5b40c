//! Options as users would type them, and how two configs differ.

use super::range::{Kind, Packed, Setting};
use super::{Config, Nanos, Opt};
use std::{fmt, time::Duration};

/// One option's old and new value, in [`Reason::Reconfigured`](crate::Reason::Reconfigured).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OptionChange {
    option: Opt,
    before: Packed,
    after: Packed,
}

impl OptionChange {
    pub(crate) fn of_timeout(before: Option<Nanos>, after: Option<Nanos>) -> Self {
        let pack = |it: Option<Nanos>| it.map_or(Packed::NONE, |it| Packed::some(Setting::On(it)));
        Self { option: Opt::timeout, before: pack(before), after: pack(after) }
    }

    /// The option, such as `"threshold"`.
    pub fn option(&self) -> &'static str {
        self.option.name()
    }

    /// Its old value, such as `3`, `1m 30s` or `auto`. It is `None` if the option was left out.
    pub fn before(&self) -> Option<String> {
        self.before.get().map(|setting| self.option.show(setting))
    }

    /// Its new value, in the same form.
    pub fn after(&self) -> Option<String> {
        self.after.get().map(|setting| self.option.show(setting))
    }
}

impl fmt::Display for OptionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let left_out = if self.option == Opt::timeout { "as declared" } else { "its default" };
        let [before, after] =
            [self.before(), self.after()].map(|it| it.unwrap_or_else(|| left_out.into()));
        write!(f, "`{}` was {before} and is now {after}", self.option())
    }
}

impl fmt::Debug for OptionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Config {
    pub(crate) fn changes_to(&self, new: &Self) -> impl Iterator<Item = OptionChange> {
        let change = |&option| {
            let (before, after) = (self.given[option as usize], new.given[option as usize]);
            (before != after).then_some(OptionChange { option, before, after })
        };
        Opt::OF_BREAKER.iter().filter_map(change)
    }
}

/// It lists the options that were given.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_struct("Config");
        for given in Self::DEFAULT.changes_to(self) {
            list.field(given.option(), &format_args!("{}", given.after().unwrap_or_default()));
        }
        list.finish()
    }
}

impl Opt {
    pub(super) fn show(self, setting: Setting) -> String {
        match (setting, self.row().range.kind) {
            (Setting::Off, _) => "off".into(),
            (Setting::Auto, _) => "auto".into(),
            (Setting::On(count), Kind::Count) => count.to_string(),
            (Setting::On(nanos), Kind::Time) => {
                humantime::format_duration(Duration::from_nanos(nanos)).to_string()
            }
            (Setting::On(share), Kind::Share) => format!("{}%", share as f64 / 100.0),
            (Setting::On(flag), Kind::Flag) => (flag == 1).to_string(),
        }
    }
}
