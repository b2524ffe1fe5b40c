//! The cargo features, against real servers where they have any.

#[path = "../common/mod.rs"]
mod common;

mod http;
mod keys;
mod metrics;
mod settings;
mod tower;
