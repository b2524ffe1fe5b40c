//! A config with its defaults filled in, as the state machine reads it.

use super::range::Setting;
use super::{Config, Nanos, Opt, SECOND};
use std::{ops::Deref, sync::Arc};

/// The default of `probe_timeout` where the user has taken charge of probing.
const FIXED_PROBE_TIMEOUT: Nanos = 60 * SECOND;

/// The value of an option that can be learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Amount {
    Auto,
    Fixed(u64),
}

impl Amount {
    pub(crate) fn or(self, automatic: u64) -> u64 {
        match self {
            Self::Auto => automatic,
            Self::Fixed(amount) => amount,
        }
    }
}

/// Which calls a rate is taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WindowSize {
    Calls(u64),
    Time(Nanos),
}

/// A config, and what it comes to.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) config: Config,
    resolved: Resolved,
}

impl Deref for Rules {
    type Target = Resolved;

    fn deref(&self) -> &Resolved {
        &self.resolved
    }
}

/// The table of options says what each field means. `None` is off, and shares are basis points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Resolved {
    pub(crate) threshold: Option<Amount>,
    /// The failures in a row that open it while a time window holds too few calls to judge.
    pub(crate) quiet_threshold: Option<u64>,
    pub(crate) open_for: Amount,
    pub(crate) probes: u64,
    pub(crate) successes: Amount,
    pub(crate) probe_timeout: Amount,
    pub(crate) failure_rate: Option<u64>,
    pub(crate) window: Option<WindowSize>,
    pub(crate) min_calls: u64,
    pub(crate) hung_after: Option<Amount>,
    pub(crate) slow_call: Option<Nanos>,
    pub(crate) slow_rate: Option<u64>,
    pub(crate) max_open_for: Option<Nanos>,
    pub(crate) jitter: Option<u64>,
    pub(crate) ramp_up: Option<Nanos>,
    pub(crate) max_in_flight: Option<Amount>,
    pub(crate) shadow: bool,
}

impl Config {
    /// They come in an `Arc` so that all the keys of a keyed breaker can share them.
    pub(crate) fn rules(&self) -> Arc<Rules> {
        Arc::new(Rules { config: self.clone(), resolved: self.resolved() })
    }

    pub(super) fn resolved(&self) -> Resolved {
        let unless_off = |option| self.setting(option).amount();
        let window_calls = self.amount(Opt::window_calls);
        let window =
            unless_off(Opt::window).map_or(WindowSize::Calls(window_calls), WindowSize::Time);
        let default_min_calls = Opt::min_calls.default_amount();
        let min_calls = self.given(Opt::min_calls).unwrap_or(default_min_calls.min(window_calls));
        let learnable = |option| match self.setting(option) {
            Setting::Off => None,
            Setting::Auto => Some(Amount::Auto),
            Setting::On(amount) => Some(Amount::Fixed(amount)),
        };
        let fixed_or_auto = |option| self.given(option).map_or(Amount::Auto, Amount::Fixed);
        let is_left_out = |option| !self.gives(option);
        let rate_decides = self.has(Opt::failure_rate) && is_left_out(Opt::threshold);
        let probes_by_hand = self.has(Opt::open_for) || self.has(Opt::probes);
        Resolved {
            threshold: learnable(Opt::threshold).filter(|_| !rate_decides),
            quiet_threshold: (rate_decides && self.has(Opt::window))
                .then_some(min_calls.max(default_min_calls)),
            open_for: fixed_or_auto(Opt::open_for),
            probes: self.amount(Opt::probes),
            successes: match self.has(Opt::open_for) && is_left_out(Opt::successes) {
                true => Amount::Fixed(self.amount(Opt::successes)),
                false => fixed_or_auto(Opt::successes),
            },
            probe_timeout: match probes_by_hand && is_left_out(Opt::probe_timeout) {
                true => Amount::Fixed(FIXED_PROBE_TIMEOUT),
                false => fixed_or_auto(Opt::probe_timeout),
            },
            failure_rate: unless_off(Opt::failure_rate),
            window: self.has_rate().then_some(window),
            min_calls,
            hung_after: learnable(Opt::hung_after),
            slow_call: unless_off(Opt::slow_call),
            slow_rate: unless_off(Opt::slow_rate),
            max_open_for: unless_off(Opt::max_open_for),
            jitter: unless_off(Opt::jitter),
            ramp_up: unless_off(Opt::ramp_up),
            max_in_flight: learnable(Opt::max_in_flight),
            shadow: self.amount(Opt::shadow) == 1,
        }
    }
}
