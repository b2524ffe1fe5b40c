//! The rules of a breaker, on a sandbox's clock.

#[path = "../common/mod.rs"]
mod common;

mod automatic;
mod business_errors;
mod config;
mod endings;
mod events;
mod forces;
mod guide;
mod hangs;
mod layers;
mod limits;
mod lock_free;
mod model;
mod options;
mod outages;
mod overload;
mod probes;
mod rates;
mod recovery;
mod registry;
mod sandbox;
mod states;
mod waits;
