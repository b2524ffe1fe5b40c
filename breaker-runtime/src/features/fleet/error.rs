//! What can go wrong with a fleet.

use crate::features::lookup::BadName;
use std::{error::Error, fmt, io};

/// Why joining or an order failed, or why Redis cannot be used. It never holds the password.
#[derive(Clone, Debug)]
pub struct FleetError {
    kind: FleetErrorKind,
    message: String,
}

/// The kinds of [`FleetError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FleetErrorKind {
    /// The URL, the namespace or the quorum is not valid, no breaker is shared, or TLS has no provider.
    Config,
    /// A name is unknown, ambiguous, keyed, shared already, or not shared with this fleet.
    Name,
    /// Redis has not answered, or answered with an error. Trying again may help.
    Redis,
    /// An order was sent, and Redis did not confirm it. It may have been stored.
    Unconfirmed,
    /// A background thread could not be started.
    Thread,
}

impl FleetError {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> FleetErrorKind {
        self.kind
    }

    pub(super) fn of_thread(error: io::Error) -> Self {
        FleetErrorKind::Thread.because(format!("cannot start a thread: {error}"))
    }
}

impl FleetErrorKind {
    pub(super) fn because(self, message: impl Into<String>) -> FleetError {
        FleetError { kind: self, message: message.into() }
    }
}

impl From<BadName> for FleetError {
    fn from(bad: BadName) -> Self {
        FleetErrorKind::Name.because(bad.to_string())
    }
}

impl fmt::Display for FleetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for FleetError {}
