//! The cargo features, against real servers where they have any.

#[path = "../common/mod.rs"]
mod common;

mod grpc;
mod http;
mod http_clients;
mod http_servers;
mod keys;
mod metrics;
mod readiness;
mod settings;
mod tower;
