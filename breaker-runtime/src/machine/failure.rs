//! How calls fail.

use super::Moment;
use crate::config::Nanos;
use std::{fmt, sync::Arc, time::Duration};

/// The way in which a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// It returned an error, or another value that was judged a failure.
    Error,
    /// It ran past its `timeout`.
    TimedOut,
    /// It succeeded, but took longer than `slow_call`.
    TooSlow,
    /// Its caller dropped it after waiting too long.
    Hung,
    /// Its body or its classifier panicked.
    Panicked,
}

impl FailureKind {
    /// Its word in JSON, logs and metrics.
    pub(crate) const fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::TimedOut => "timed_out",
            Self::TooSlow => "too_slow",
            Self::Hung => "hung",
            Self::Panicked => "panicked",
        }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "an error",
            Self::TimedOut => "timed out",
            Self::TooSlow => "too slow",
            Self::Hung => "hung until its caller left",
            Self::Panicked => "panicked",
        })
    }
}

/// One call that failed or was slow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// How it failed.
    pub kind: FailureKind,
    /// How long ago that was.
    pub age: Duration,
    /// The start of the error's own text, if the call has `error_text = true`.
    pub text: Option<Arc<str>>,
}

// The text is quoted, so that an error cannot forge a log line.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)?;
        self.text.iter().try_for_each(|text| write!(f, ", {text:?}"))
    }
}

/// A [`Failure`] as the machine keeps it.
#[derive(Clone, Debug)]
pub(super) struct FailureRecord {
    pub(super) kind: FailureKind,
    pub(super) at: Moment,
    /// It is zero if the call was not timed.
    pub(super) took: Nanos,
    pub(super) text: Option<Arc<str>>,
}

impl FailureRecord {
    pub(super) fn as_of(&self, now: Moment) -> Failure {
        let age = Duration::from_nanos(now.since(self.at));
        Failure { kind: self.kind, age, text: self.text.clone() }
    }
}
