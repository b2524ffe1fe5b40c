//! One module for each cargo feature. What is public here is re-exported at the crate's root.

#[cfg(feature = "admin")]
pub mod admin;
#[cfg(feature = "redis")]
pub mod fleet;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "tokio")]
mod idle;
#[cfg(feature = "keyed")]
mod keyed;
#[cfg(feature = "tracing")]
mod logging;
#[cfg(any(feature = "admin", feature = "redis", feature = "serde"))]
mod lookup;
#[cfg(feature = "metrics")]
pub mod metrics;
#[cfg(feature = "serde")]
pub mod settings;
#[cfg(feature = "test-util")]
pub mod testing;
#[cfg(feature = "tokio")]
mod timeout;
#[cfg(feature = "tower")]
pub mod tower;
#[cfg(feature = "tokio")]
mod waiting;

#[cfg(feature = "keyed")]
pub use {
    breaker_macros::keyed_breaker,
    keyed::{KeyedBreaker, SecretKey},
};

/// All that generated code may name. It is not public API, and may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "keyed")]
    pub use super::keyed::macro_support::*;
    #[cfg(feature = "tokio")]
    pub use super::{idle::*, timeout::*, waiting::*};
    pub use crate::macro_support::*;
}
