//! A config with its defaults filled in, as the state machine reads it.

use super::{Config, Nanos, Opt};

/// Which calls a rate is taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WindowSize {
    Calls(u64),
    Time(Nanos),
}

/// The table of options says what each field means. `None` is off, and shares are basis points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    pub(crate) threshold: Option<u64>,
    pub(crate) open_for: Nanos,
    pub(crate) probes: u64,
    pub(crate) successes: u64,
    pub(crate) probe_timeout: Nanos,
    pub(crate) failure_rate: Option<u64>,
    pub(crate) window: Option<WindowSize>,
    pub(crate) min_calls: u64,
    pub(crate) hung_after: Option<Nanos>,
    pub(crate) slow_call: Option<Nanos>,
    pub(crate) slow_rate: Option<u64>,
    pub(crate) max_open_for: Option<Nanos>,
    pub(crate) jitter: Option<u64>,
    pub(crate) ramp_up: Option<Nanos>,
    pub(crate) shadow: bool,
}

impl Config {
    pub(crate) fn rules(&self) -> Rules {
        let unless_off = |option| self.setting(option).amount();
        let window_calls = self.amount(Opt::window_calls);
        let window =
            unless_off(Opt::window).map_or(WindowSize::Calls(window_calls), WindowSize::Time);
        let default_min_calls = self.amount(Opt::min_calls).min(window_calls);
        Rules {
            threshold: match self.has(Opt::failure_rate) {
                true => self.given(Opt::threshold),
                false => unless_off(Opt::threshold),
            },
            open_for: self.amount(Opt::open_for),
            probes: self.amount(Opt::probes),
            successes: self.amount(Opt::successes),
            probe_timeout: self.amount(Opt::probe_timeout),
            failure_rate: unless_off(Opt::failure_rate),
            window: self.has_rate().then_some(window),
            min_calls: self.given(Opt::min_calls).unwrap_or(default_min_calls),
            hung_after: unless_off(Opt::hung_after),
            slow_call: unless_off(Opt::slow_call),
            slow_rate: unless_off(Opt::slow_rate),
            max_open_for: unless_off(Opt::max_open_for),
            jitter: unless_off(Opt::jitter),
            ramp_up: unless_off(Opt::ramp_up),
            shadow: self.amount(Opt::shadow) == 1,
        }
    }
}
