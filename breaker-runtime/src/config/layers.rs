//! Laying an operator's options over a breaker's own, and defaults under them.

use super::range::Packed;
use super::{Config, ConfigError, Opt, Value};

impl Config {
    /// Replaces each option that `overrides` gives.
    ///
    /// An override cannot unset an option. So an option that the overrides make useless is dropped,
    /// and so is the other kind of window. Any other conflict is an error.
    pub(crate) fn overridden(mut self, overrides: &Self) -> Result<Self, ConfigError> {
        for option in overrides.options() {
            self.copy(option, overrides);
            self.overridden |= option.bit();
        }
        let drop_if = |config: &mut Self, option: Opt, is_in_the_way: bool| {
            if is_in_the_way && !overrides.gives(option) {
                config.copy(option, &Self::DEFAULT);
            }
        };
        let is_never_slow = !self.has(Opt::slow_call);
        drop_if(&mut self, Opt::slow_rate, is_never_slow);
        let has_no_rate = !self.has_rate();
        drop_if(&mut self, Opt::window_calls, has_no_rate || overrides.gives(Opt::window));
        drop_if(&mut self, Opt::window, has_no_rate || overrides.gives(Opt::window_calls));
        drop_if(&mut self, Opt::min_calls, has_no_rate);
        self.without_conflicts()
    }

    /// Fills in what is left out, skipping each default that would conflict or is switched off.
    pub(crate) fn filled_from(mut self, defaults: &Self) -> Self {
        let rate_decides = self.has(Opt::failure_rate);
        let is_wanted = |&option: &Opt| !(rate_decides && option == Opt::threshold);
        // One default may need another, so this goes on until no more fit.
        while let Some(fuller) = defaults
            .options()
            .filter(|option| !self.gives(*option) && is_wanted(option))
            .find_map(|option| {
                let mut fuller = self.clone();
                fuller.copy(option, defaults);
                fuller.filled |= option.bit();
                fuller.without_conflicts().ok()
            })
        {
            self = fuller;
        }
        self
    }

    /// Undoes [`filled_from`](Self::filled_from).
    pub(crate) fn unfilled(mut self) -> Self {
        let filled = self.filled;
        for &option in Opt::OF_BREAKER.iter().filter(|&&option| filled & option.bit() != 0) {
            self.copy(option, &Self::DEFAULT);
        }
        self
    }

    /// Finds the conflicts that these options would have with each other on any breaker.
    pub(crate) fn check_alone(&self) -> Result<(), ConfigError> {
        let mut lenient = self.clone();
        if !self.has_rate() {
            lenient.set(Opt::failure_rate, Value::Share(1))?;
        }
        if !self.gives(Opt::slow_call) {
            lenient.set(Opt::slow_call, Value::time(0, 1))?;
        }
        if !self.gives(Opt::window_calls) {
            lenient.copy(Opt::min_calls, &Self::DEFAULT);
        }
        lenient.without_conflicts().map(drop)
    }

    /// Whether the option was given at all, even as `"off"` or `"auto"`.
    pub(crate) fn gives(&self, option: Opt) -> bool {
        self.given[option as usize] != Packed::NONE
    }

    pub(crate) fn options(&self) -> impl Iterator<Item = Opt> {
        Opt::OF_BREAKER.iter().copied().filter(|&option| self.gives(option))
    }

    pub(crate) fn copy(&mut self, option: Opt, from: &Self) {
        self.given[option as usize] = from.given[option as usize];
        self.forget_origin(option);
    }
}
