//! The conditions under which incidents are played.

use crate::episode::{Episode, Family};

/// Draws an episode of a family from a seed.
pub type Condition = fn(Family, u64) -> Episode;

pub const CONDITIONS: [(&str, Condition); 7] = [
    ("standard", Episode::draw),
    ("other-seeds", |family, seed| Episode::draw(family, seed + 1000)),
    ("batches", |family, seed| Episode { batch: 20, ..Episode::draw(family, seed) }),
    ("long-tails", |family, seed| Episode { spread: 2.5, ..Episode::draw(family, seed) }),
    ("quiet", |family, seed| {
        // A call every ten seconds would miss most incidents, so they last ten times as long.
        let episode = Episode::draw(family, seed);
        let incidents = episode.incidents.iter().map(|(from, to)| (from * 10.0, to * 10.0));
        Episode { rate: 0.1, end: episode.end * 10.0, incidents: incidents.collect(), ..episode }
    }),
    ("slow", |family, seed| {
        let episode = Episode::draw(family, seed);
        Episode { latency: episode.latency * 10.0, timeout: episode.timeout * 10.0, ..episode }
    }),
    ("scarce", |family, seed| Episode { capacity: 0.1, ..Episode::draw(family, seed) }),
];
