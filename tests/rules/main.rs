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
mod recorded;
mod recovery;
mod registry;
mod sandbox;
mod states;
mod waits;

// The benchmark's simulator, for `recorded`.
#[path = "../../benches/protection/src/conditions.rs"]
mod conditions;
#[path = "../../benches/protection/src/driver.rs"]
mod driver;
#[path = "../../benches/protection/src/episode.rs"]
mod episode;
#[path = "../../benches/protection/src/play.rs"]
#[expect(dead_code, reason = "the benchmark uses the rest")]
mod play;
