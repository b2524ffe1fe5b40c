//! A circuit breaker that you add with one attribute.
//!
//! ```
//! use breaker_runtime::circuit_breaker;
//! use std::io;
//!
//! #[circuit_breaker(threshold = 3, open_for = "30s", fallback = |_| Ok(vec!["bestseller"]))]
//! fn recommendations(user: u64) -> io::Result<Vec<&'static str>> {
//!     Err(io::Error::other(format!("no answer for user {user}")))
//! }
//!
//! for _ in 0..3 {
//!     assert!(recommendations(7).is_err());
//! }
//! // Open: the body does not run and the fallback answers.
//! assert_eq!(recommendations(7).unwrap(), ["bestseller"]);
//! ```
//!
//! The attribute declares **one static breaker per function**. It serves every `self` and every
//! instantiation of a generic function. To give each its own, use `key` or
//! `breaker = self.breaker`; to share one between functions, use [`breaker!`].
//!
//! # Where to go next
//!
//! - [`circuit_breaker`] has an example for each common use.
//! - The [`guide`] explains how a breaker decides, its options, fallbacks, testing and operating.
//! - [`Breaker`] is the same thing without the attribute.
//!
//! # Cargo features
//!
//! All are off by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `tokio` | `timeout`, `idle_timeout`, `Breaker::ready`, and `queue_for` and `retries` on an `async fn` |
//! | `keyed` | a breaker for each key: the `key` option and `KeyedBreaker` |
//! | `test-util` | `testing`: fresh breakers on a clock that the test moves |
//! | `tracing` | a log line when an outage starts and when it ends |
//! | `metrics` | `metrics`: states and totals for the `metrics` crate |
//! | `serde` | `settings`: options from a file or the environment |
//! | `admin` | `admin`: a live page and a JSON API, as an axum router |
//! | `http` | `http`: judging HTTP responses |
//! | `reqwest` | the same for reqwest's responses |
//! | `hyper-util`, `reqwest-middleware` | the same for the errors of those crates' clients |
//! | `axum` | `Rejected` and `TimedOut` as a handler's response; `admin` includes it |
//! | `tower` | `tower`: a layer for clients and servers |
//! | `redis` | `fleet`: sharing outages between instances |
//! | `redis-tls` | the same over `rediss://` |

#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations, unnameable_types, unreachable_pub)]
#![cfg_attr(docsrs, feature(doc_cfg))]
// The core does not know which features are on, so parts of it go unused without them. Dead code
// is still reported where they are all on.
#![cfg_attr(
    not(all(
        feature = "admin",
        feature = "http",
        feature = "keyed",
        feature = "metrics",
        feature = "redis",
        feature = "serde",
        feature = "tokio",
        feature = "tower",
        feature = "tracing"
    )),
    allow(dead_code, unused_imports)
)]

// The layers, from the top. Each imports only from those below it.

mod features;

mod macro_support;

mod call;

mod breaker;

mod engine;

mod environment;

mod machine;

mod config;

mod sync;

#[cfg(all(doc, not(doctest)))]
pub mod guide;

pub use breaker::{Breaker, Event, Handle, Subscription, all, find, subscribe};
pub use breaker_macros::{breaker, circuit_breaker};
pub use call::{BreakerError, Cause, OwnedPermit, Permit, Rejected, TimedOut};
pub use config::{Config, ConfigBuilder, ConfigError, Count, OptionChange, Span};
pub use features::*;
pub use machine::{Failure, FailureKind, Outage, Outcome, Reason, RejectedReason, Snapshot, State};
