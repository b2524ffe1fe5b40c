//! Random draws, as both simulators make them.

use fastrand::Rng;

/// Seeds that are neighbours give generators that are not alike.
pub fn seeded(seed: u64, salt: u64) -> Rng {
    Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ salt)
}

/// A value whose logarithm is evenly spread, so that each order of magnitude is as likely.
pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low * (high / low).powf(rng.f64())
}

/// The time to the next of a stream of independent arrivals.
pub fn gap(rng: &mut Rng, rate: f64) -> f64 {
    -(1.0 - rng.f64()).ln() / rate
}
