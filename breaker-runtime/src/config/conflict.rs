//! The rules that concern several options at once.

use super::range::Setting;
use super::{Config, ConfigError, Nanos, Opt};

impl Config {
    /// Passes the config on, or gives the first of its conflicts.
    pub(crate) fn without_conflicts(self) -> Result<Self, ConfigError> {
        Opt::OF_BREAKER.iter().find_map(|&option| self.conflict(option)).map_or(Ok(self), Err)
    }

    /// Checks it against the `timeout` of its calls.
    pub(crate) const fn check_timeout(&self, timeout: Nanos) -> Result<(), ConfigError> {
        let sentence = "`slow_call` has no effect unless it is shorter than `timeout`";
        match self.given(Opt::slow_call) {
            Some(slow) if slow >= timeout => Err(ConfigError { option: Opt::slow_call, sentence }),
            _ => Ok(()),
        }
    }

    /// Why `option` conflicts with the others or could have no effect beside them, if it does.
    pub(crate) const fn conflict(&self, option: Opt) -> Option<ConfigError> {
        let is_on = self.has(option);
        let sentence = match option {
            Opt::threshold if matches!(self.setting(option), Setting::Off) && !self.has_rate() => {
                "with `threshold` off nothing could open the breaker; add `failure_rate = \"50%\"`"
            }
            Opt::window_calls if is_on && !self.has_rate() => {
                "`window_calls` has no effect without a rate; add `failure_rate = \"50%\"`"
            }
            Opt::window if is_on && !self.has_rate() => {
                "`window` has no effect without a rate; add `failure_rate = \"50%\"`"
            }
            Opt::window if is_on && self.has(Opt::window_calls) => {
                "`window` and `window_calls` are two kinds of window; keep one"
            }
            Opt::min_calls if is_on && !self.has_rate() => {
                "`min_calls` has no effect without a rate; add `failure_rate = \"50%\"`"
            }
            Opt::min_calls
                if is_on
                    && !self.has(Opt::window)
                    && self.amount(option) > self.amount(Opt::window_calls) =>
            {
                "`min_calls` is more than the window holds; raise `window_calls` (100 by default)"
            }
            Opt::slow_rate if is_on && !self.has(Opt::slow_call) => {
                "`slow_rate` has no effect until a call can be slow; add `slow_call = \"2s\"`"
            }
            Opt::max_open_for
                if is_on
                    && self.has(Opt::open_for)
                    && self.amount(option) <= self.amount(Opt::open_for) =>
            {
                "`max_open_for` must be longer than `open_for`"
            }
            _ => return None,
        };
        Some(ConfigError { option, sentence })
    }
}
