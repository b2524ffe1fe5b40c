//! The table of options. Each row gives an option its name, its builder method and that method's
//! documentation, the values that it takes, and its default.

use super::ConfigBuilder;
use super::range::{Range, Setting, range};
use super::value::{Count, Span, Value};

/// A default, as a [`Setting`] and as users would type it.
macro_rules! default {
    (setting: off) => {
        Setting::Off
    };
    (setting: auto) => {
        Setting::Auto
    };
    (setting: false) => {
        Setting::On(0)
    };

    (setting: $count:literal) => {
        Setting::On($count)
    };
    (text: off) => {
        "off"
    };
    (text: auto) => {
        "`\"auto\"`"
    };

    (text: $value:literal) => {
        concat!("`", $value, "`")
    };
}

/// Turns the argument of a builder method into a [`Value`].
macro_rules! value {
    (Count, $argument:ident) => {
        Count::value($argument)
    };
    (Time, $argument:ident) => {
        Span::value($argument)
    };
    (Share, $argument:ident) => {
        Value::word($argument)
    };
    (Flag, $argument:ident) => {
        Value::Flag($argument)
    };
}

macro_rules! options {
    (
        of_a_breaker {$(
            $(#[$doc:meta])*
            $name:ident($parameter:ty): $kind:ident $(($($limit:tt)*))? $(| $word:ident)*
                = [$($default:tt)*];
        )*}
        of_a_call {$(
            $call_name:ident: $call_kind:ident $(($($call_limit:tt)*))? = [$($call_default:tt)*];
        )*}
    ) => {
        /// An option, spelled as users type it.
        #[allow(non_camel_case_types, missing_docs, reason = "each variant is an option's name")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opt { $($name,)* $($call_name,)* }

        const ROWS: &[Row] = &[
            $(options!(@row $name, $kind($($($limit)*)?), [$($word)*], $($default)*),)*
            $(options!(@row $call_name, $call_kind($($($call_limit)*)?), [], $($call_default)*),)*
        ];

        impl Opt {
            /// Every option that has rules on its value.
            pub const ALL: &[Self] = &[$(Self::$name,)* $(Self::$call_name,)*];
            /// The options that the builder takes.
            pub const OF_BREAKER: &[Self] = &[$(Self::$name),*];
        }

        impl ConfigBuilder {$(
            $(#[$doc])*
            ///
            #[doc = concat!("Default: ", default!(text: $($default)*), ".")]
            pub fn $name(self, value: $parameter) -> Self {
                self.set(Opt::$name, value!($kind, value))
            }
        )*}
    };
    (@row $name:ident, $kind:ident $limit:tt, [$($word:ident)*], $($default:tt)*) => {
        Row {
            name: stringify!($name),
            range: range!($name, $kind $limit) $(.$word())*,
            default: default!(setting: $($default)*),
            default_text: default!(text: $($default)*),
        }
    };
}

options! {
    of_a_breaker {
        /// Opens at this many failures in a row. `"auto"` opens as soon as it is clear that most
        /// calls fail. If `failure_rate` is given and this is not, it is off.
        threshold(impl Count): Count | or_off | or_auto = [auto];
        /// How long calls are refused before the next probe. `"auto"` starts at 100 ms, and grows
        /// with the outage to suit the traffic.
        open_for(impl Span): Time | or_auto = [auto];
        /// How many probes may be in flight at once while half-open.
        probes(u32): Count = [1];
        /// How many probes must succeed for the breaker to close. If this is left out and `open_for`
        /// is automatic, it asks for more after the breaker has closed too early. `"auto"` says the same.
        successes(impl Count): Count | or_auto = [1];
        /// How long a probe may hold its slot before the slot goes to the next caller. `"auto"`
        /// is as long as a wait. If `open_for` or `probes` is given and this is not, it is 60 s.
        probe_timeout(impl Span): Time | or_auto = [auto];
        /// Opens when at least this share of the window has failed.
        failure_rate(&str): Share | or_off = [off];
        /// Takes rates over exactly this many of the last calls.
        window_calls(u32): Count(at most 1000000) = [100];
        /// Takes rates over this span of time, in ten buckets, in place of `window_calls`.
        window(impl Span): Time(at least 10 ms) = [off];
        /// No rate is judged on fewer calls. A smaller `window_calls` lowers the default to match.
        min_calls(u32): Count = [20];
        /// An async call that is dropped after waiting this long counts as a failure. `"auto"` is
        /// clearly longer than recent successes have taken.
        hung_after(impl Span): Time | or_off | or_auto = [auto];
        /// A call that takes longer counts as a failure. Its value is still returned.
        slow_call(impl Span): Time | or_off = [off];
        /// Opens when at least this share of the window was slow. Slow calls then no longer count
        /// as failures.
        slow_rate(&str): Share | or_off = [off];
        /// The longest wait. A given `open_for` doubles with each failed probe, up to this. An
        /// automatic one stops here in place of 30 s.
        max_open_for(impl Span): Time | or_off = [off];
        /// Lengthens each wait by a random share, up to this.
        jitter(&str): Share | or_off = [off];
        /// After closing, the share of calls admitted rises from 10% to 100% over this time.
        ramp_up(impl Span): Time | or_off = [off];
        /// Refuses a call at once if this many are in flight. `"auto"` limits nothing until load is
        /// what hurts the dependency, and then finds the most that it serves well.
        max_in_flight(impl Count): Count | or_off | or_auto = [off];
        /// Changes state and reports as usual, but refuses nothing.
        shadow(bool): Flag = [false];
    }
    of_a_call {
        timeout: Time = [off];
        idle_timeout: Time = [off];
        queue_for: Time = [off];
        retries: Count = [off];
        retry_backoff: Time = [off];
        max_keys: Count(at most 10000000) = [10000];
    }
}

pub(super) struct Row {
    name: &'static str,
    pub(super) range: Range,
    pub(super) default: Setting,
    default_text: &'static str,
}

impl Opt {
    /// Its name, as users type it.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// Its default, as the documentation shows it.
    pub const fn default_text(self) -> &'static str {
        self.row().default_text
    }

    pub(super) const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}
