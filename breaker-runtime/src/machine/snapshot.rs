//! What a breaker reports about itself, and the table of its lifetime totals.

use super::{Failure, FailureKind, Outage, State};
use std::{ops::AddAssign, time::Duration};

/// One row of the table of totals, for the features that export them all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TotalRow {
    /// The name of its field in [`Snapshot`].
    pub(crate) name: &'static str,
    /// What is counted, as one word and as a phrase. Several totals may share these.
    pub(crate) family: (&'static str, &'static str),
    /// The label and the value that tell it from the others in its family.
    pub(crate) label: Option<(&'static str, &'static str)>,
    pub(crate) read: fn(&Totals) -> u64,
}

macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident: $family:expr, $label:expr;)*) => {
        /// A breaker at one moment.
        ///
        /// Every call that has ended is in exactly one of `successes`, `failures`, `ignored`,
        /// `cancelled` and `rejected`. Totals run for the breaker's lifetime, through any `reset`.
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Snapshot {
            /// Its state.
            pub state: State,
            /// Failures since the last success.
            pub consecutive_failures: u64,
            /// The time to the next probe, while open.
            pub retry_after: Option<Duration>,
            /// The time until a force ends, if it was given for a time.
            pub force_ends_in: Option<Duration>,
            /// How long a force has stood, and the calls that it has refused.
            pub(crate) force_so_far: Option<(Duration, u64)>,
            /// The same for a spell of refusals at `max_in_flight`.
            pub(crate) crowding_so_far: Option<(Duration, u64)>,
            /// The outage that it is in. Forcing it open neither begins nor ends one.
            pub outage: Option<Outage>,
            /// The last call that failed or was slow.
            pub last_failure: Option<Failure>,
            /// Calls now in the window; 0 without a rate option.
            pub calls_in_window: u64,
            /// The failed share of the window, from 0 to 1; `None` while it holds no call.
            pub failure_rate: Option<f64>,
            /// The slow share of the window, from 0 to 1; `None` while it holds no call.
            pub slow_rate: Option<f64>,
            /// Whether it only reports what it would refuse.
            pub shadow: bool,
            /// Failures less successes, since that was last zero. An automatic `threshold` opens
            /// the breaker when this reaches `opening_bar`, if the usual successes have gone.
            pub excess_failures: u64,
            /// `None` while the breaker is new, or if `threshold` is not automatic.
            pub opening_bar: Option<u64>,
            /// The share of calls that fail outside outages, from 0 to 1; `None` while the breaker
            /// is new.
            pub usual_error_rate: Option<f64>,
            /// The mean time that a success takes; `None` until one has been timed.
            pub usual_latency: Option<Duration>,
            /// Calls that have begun and not ended. It is exact under `max_in_flight`. Otherwise it
            /// misses most sync calls, and async ones that have not had to wait.
            pub in_flight: u64,
            /// The limit on `in_flight` that is in force now, if any.
            pub in_flight_limit: Option<u64>,
            /// Callers who are waiting, under `queue_for` or in `ready`.
            pub waiting: u64,
            $($(#[$doc])* pub $name: u64,)*
        }

        #[derive(Clone, Copy, Debug, Default)]
        pub(crate) struct Totals {
            $(pub(crate) $name: u64,)*
        }

        impl TotalRow {
            pub(crate) const ALL: &[Self] = &[$(
                Self { name: stringify!($name), family: $family, label: $label, read: |it| it.$name },
            )*];
        }

        impl AddAssign for Totals {
            fn add_assign(&mut self, other: Self) {
                $(self.$name += other.$name;)*
            }
        }

        impl Snapshot {
            pub(crate) fn totals(&self) -> Totals {
                Totals { $($name: self.$name,)* }
            }

            pub(crate) fn set_totals(&mut self, totals: Totals) {
                $(self.$name = totals.$name;)*
            }
        }

        impl Totals {
            pub(crate) fn since(&self, earlier: &Self) -> Self {
                Self { $($name: self.$name.saturating_sub(earlier.$name),)* }
            }
        }
    };
}

impl Totals {
    /// How many calls have ended, in whatever way.
    pub(crate) fn calls(&self) -> u64 {
        self.successes + self.failures + self.ignored + self.cancelled + self.rejected
    }

    pub(super) fn count_failure(&mut self, kind: FailureKind) {
        self.failures += 1;
        *match kind {
            FailureKind::Error => &mut self.errors,
            FailureKind::TimedOut => &mut self.timed_out,
            FailureKind::TooSlow => &mut self.too_slow,
            FailureKind::Hung => &mut self.hung,
            FailureKind::Panicked => &mut self.panicked,
        } += 1;
    }
}

impl Snapshot {
    /// Adds one key to the snapshot of a keyed breaker, whose totals are being summed.
    pub(crate) fn add_key(&mut self, key: &Self, totals: &mut Totals) {
        *totals += key.totals();
        (self.in_flight, self.waiting) =
            (self.in_flight + key.in_flight, self.waiting + key.waiting);
    }

    /// Whether it is half-open only because nobody calls it any more.
    pub(crate) fn is_idle(&self) -> bool {
        let is_old = |failure: &Failure| failure.age > Duration::from_secs(5 * 60);
        self.state == State::HalfOpen
            && self.in_flight == 0
            && self.last_failure.as_ref().is_none_or(is_old)
    }
}

const CALLS: (&str, &str) = ("calls", "Calls ended");
const FAILURES: (&str, &str) = ("failures", "Calls failed");
const PROBES: (&str, &str) = ("probes", "Probes judged");

totals! {
    /// Calls that succeeded, or returned an error that `failure_if` passes over.
    successes: CALLS, Some(("outcome", "success"));
    /// Calls that failed, panicked, hung, timed out or counted as failed for being slow.
    failures: CALLS, Some(("outcome", "failure"));
    /// Calls that said nothing about the dependency's health.
    ignored: CALLS, Some(("outcome", "ignored"));
    /// Calls that were dropped too early to count as hung.
    cancelled: CALLS, Some(("outcome", "cancelled"));
    /// Calls that were refused.
    rejected: CALLS, Some(("outcome", "rejected"));
    /// The `failures` that were an error, or another value that was judged a failure.
    errors: FAILURES, Some(("kind", FailureKind::Error.word()));
    /// The `failures` that ran past their `timeout`.
    timed_out: FAILURES, Some(("kind", FailureKind::TimedOut.word()));
    /// The `failures` that succeeded, but took longer than `slow_call`.
    too_slow: FAILURES, Some(("kind", FailureKind::TooSlow.word()));
    /// The `failures` that were dropped after waiting too long.
    hung: FAILURES, Some(("kind", FailureKind::Hung.word()));
    /// The `failures` that panicked.
    panicked: FAILURES, Some(("kind", FailureKind::Panicked.word()));
    /// The `rejected` calls that were of low priority.
    rejected_low_priority: ("rejected_low_priority", "Calls of low priority refused"), None;
    /// Failed calls that `retries` set out to repeat. Each attempt is a call in the other totals.
    retries: ("retries", "Calls repeated"), None;
    /// Those that it would have repeated, but for the budget.
    retries_denied: ("retries_denied", "Retries that the budget denied"), None;
    /// Refused or failed calls that the attribute's `fallback` answered.
    fallbacks: ("fallbacks", "Calls that a fallback answered"), None;
    /// Calls that ran only because of `shadow`.
    would_reject: ("would_reject", "Calls that only shadow mode let through"), None;
    /// Times that it opened. A failed probe counts, and `force_open` does not.
    opened: ("opened", "Times opened"), None;
    /// Probes that counted towards closing.
    probes_succeeded: PROBES, Some(("outcome", "success"));
    /// Probes that failed or were slow.
    probes_failed: PROBES, Some(("outcome", "failure"));
}
