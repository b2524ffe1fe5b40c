//! Measures the harm that a breaker does where callers and dependencies react to it.
//!
//! An episode is played with no breaker, with two plain fixed settings, and in an overload with a
//! limit that suits it. The *harm* of a guard is the share of the best one's work that it loses.
//! This does not reward sparing a dependency, so read it beside the score of the incidents.

mod executor;
pub mod families;
pub mod options;
mod traffic;

use crate::{dice, driver::Driver};
use families::{Draw, Family};
use options::LIMIT;

/// Each guard's name, and its options if it is a breaker. The first two are the ones that are judged.
pub const GUARDS: [(&str, Option<&str>); 5] = [
    ("no options", Some("")),
    ("`max_in_flight = \"auto\"`", Some(LIMIT)),
    ("no breaker", None),
    ("5 in a row, 5 s", Some("threshold = 5, open_for = '5s'")),
    ("50% in 10 s, 5 s", Some("failure_rate = '50%', window = '10s', open_for = '5s'")),
];

/// The harm in one episode, in percent, of each of [`GUARDS`] and then of each of `peers`.
pub fn harm(family: &Family, seed: u64, peers: &[fn() -> Driver]) -> Vec<f64> {
    let draw = || Draw { rng: dice::seeded(seed, 0), ideal_limit: None };
    let play = |options: Option<&str>| {
        let mut draw = draw();
        (traffic::play(options, || (family.traffic)(&mut draw)), draw.ideal_limit)
    };
    let runs = GUARDS.map(|(_, options)| play(options));
    let limited = runs[0].1.map_or(0.0, |limit| play(Some(&format!("max_in_flight = {limit}"))).0);
    let best = runs[2..].iter().map(|run| run.0).fold(limited, f64::max);
    let of_peers =
        peers.iter().map(|peer| traffic::play_peer(peer(), || (family.traffic)(&mut draw())));
    runs.iter()
        .map(|run| run.0)
        .chain(of_peers)
        .map(|done| (100.0 * (1.0 - done / best)).max(0.0))
        .collect()
}
