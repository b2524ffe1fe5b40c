//! The rules of a breaker, on a sandbox's clock.

#[path = "../common/mod.rs"]
mod common;

mod agreement;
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
mod listeners;
mod model;
mod nesting;
mod options;
mod outages;
mod overload;
mod priorities;
mod probes;
mod queue;
mod ramp_and_shadow;
mod rates;
mod reacting;
mod recovery;
mod registry;
mod retries;
mod sandbox;
mod scores;
mod stalls;
mod states;
mod waits;

// The benchmark's simulators, for `scores`.
#[path = "../../benches/protection/src/callers/mod.rs"]
mod callers;
#[path = "../../benches/protection/src/dice.rs"]
mod dice;
#[path = "../../benches/protection/src/driver.rs"]
mod driver;
#[path = "../../benches/protection/src/episode.rs"]
mod episode;
#[path = "../../benches/protection/src/play.rs"]
mod play;
