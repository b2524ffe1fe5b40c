//! Where a breaker gets its time and randomness, and the hook through which a test's sandbox replaces them.
//!
//! A sandbox gives each breaker a fresh *copy* that runs on a simulated clock. Every use of a
//! breaker therefore starts by asking its [`Environment`] for a [`SandboxCopy`]. Without
//! `test-util` both types are empty, and the question compiles away.

mod clock;
#[cfg_attr(not(feature = "test-util"), path = "real.rs")]
#[cfg_attr(feature = "test-util", path = "sandboxed.rs")]
mod selected;

use crate::machine::Moment;
pub(crate) use selected::*;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

fn random_seed() -> u64 {
    RandomState::new().hash_one(())
}

fn time_between(now: Moment, at: Moment) -> Option<Duration> {
    (at != Moment::NEVER).then(|| Duration::from_nanos(at.since(now)))
}
