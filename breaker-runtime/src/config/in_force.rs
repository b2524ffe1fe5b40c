//! The value that each option has in effect, and where that came from.

use super::range::Setting;
use super::{Amount, Config, Opt, WindowSize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It was left out.
    Default,
    /// The attribute, a declaring macro or the builder gave it.
    Code,
    /// The breaker's own section of the settings gave it.
    Settings,
    /// The `default` section of the settings gave it.
    SettingsDefault,
    Reconfigure,
}

impl Config {
    /// Each option's name, its value as users would type it, and its origin. Those that have no
    /// meaning beside the others, such as `min_calls` without a rate, are left out.
    pub(crate) fn in_force(
        &self,
        declared: &Self,
    ) -> impl Iterator<Item = (&'static str, String, Origin)> {
        Opt::OF_BREAKER.iter().filter_map(|&option| {
            Some((
                option.name(),
                option.show(self.effective(option)?),
                self.origin(option, declared),
            ))
        })
    }

    fn effective(&self, option: Opt) -> Option<Setting> {
        let resolved = self.resolved();
        let setting = |amount| match amount {
            Amount::Auto => Setting::Auto,
            Amount::Fixed(amount) => Setting::On(amount),
        };
        match (option, resolved.window) {
            (Opt::threshold, _) => Some(resolved.threshold.map_or(Setting::Off, setting)),
            (Opt::successes, _) => Some(setting(resolved.successes)),
            (Opt::probe_timeout, _) => Some(setting(resolved.probe_timeout)),
            (Opt::window_calls, Some(WindowSize::Calls(size)))
            | (Opt::window, Some(WindowSize::Time(size))) => Some(Setting::On(size)),
            (Opt::min_calls, Some(_)) => Some(Setting::On(resolved.min_calls)),
            (Opt::window_calls | Opt::window | Opt::min_calls, _) => None,
            _ => Some(self.setting(option)),
        }
    }

    fn origin(&self, option: Opt, declared: &Self) -> Origin {
        match option.bit() {
            bit if self.filled & bit != 0 => Origin::SettingsDefault,
            bit if self.overridden & bit != 0 => Origin::Settings,
            _ if !self.gives(option) => Origin::Default,
            _ if self.given[option as usize] == declared.given[option as usize] => Origin::Code,
            _ => Origin::Reconfigure,
        }
    }
}
