//! Tests that need no sandbox. Plain `cargo test` runs them without `test-util`, and so on the code
//! that users ship. With `--workspace`, cargo turns that feature on for every package.

#[path = "../common/calls.rs"]
mod common;
#[path = "../twins/mod.rs"]
mod twins;

mod clock;
mod counting;
mod listeners;
mod settings;

use breaker_runtime as runtime;
