//! Random incidents of each family: who calls, and how the provider behaves. Times are in seconds.

use crate::dice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// No incident; 1% to 20% of calls always fail.
    Noisy,
    /// Healthy but slow, and some callers leave before the answer.
    Impatient,
    /// Healthy, and traffic rises for a while.
    Rush,
    /// Healthy, but slower for a while, whatever the load.
    Slower,
    /// Everything fails for a moment, again and again.
    Blips,
    /// A minority of calls fails, as when one shard is down. Refusing makes it worse.
    Partial,
    /// Most calls fail.
    Severe,
    Dead,
    /// Calls hang until a timeout inside the guarded function.
    Hang,
    /// Calls hang until the caller drops them.
    HangDropped,
    Flapping,
    /// Capacity falls, and calls queue past their timeout. Abandoned work is still done.
    Overload,
    /// Dead, then back with a capacity that grows.
    ColdStart,
    /// Capacity falls, and the excess fails at once.
    Throttled,
}
use Family::*;

pub const FAULTS: [Family; 11] =
    [Noisy, Impatient, Rush, Slower, Blips, Partial, Severe, Dead, Hang, HangDropped, Flapping];
pub const OVERLOADS: [Family; 3] = [Overload, ColdStart, Throttled];

#[derive(Clone, Debug)]
pub struct Episode {
    pub family: Family,
    pub seed: u64,
    pub rate: f64,
    /// How many calls arrive together.
    pub batch: u64,
    pub latency: f64,
    /// How widely latencies vary around their median.
    pub spread: f64,
    /// The factor of a `Rush` or a `Slower`.
    pub swell: f64,
    pub timeout: f64,
    /// How long a quick failure takes, as a share of the call's latency.
    pub failure_speed: f64,
    pub usual_errors: f64,
    pub incident_errors: f64,
    pub leaving: f64,
    /// As a share of `rate`.
    pub capacity: f64,
    pub incidents: Vec<(f64, f64)>,
    pub end: f64,
}

impl Episode {
    pub fn draw(family: Family, seed: u64) -> Self {
        let rng = &mut dice::seeded(seed, family as u64);
        let mut between = |low, high| dice::between(rng, low, high);
        let is_overload = OVERLOADS.contains(&family);
        let rate = between(if is_overload { 20.0 } else { 1.0 }, 1000.0);
        let latency = if family == Impatient { between(2.0, 10.0) } else { between(0.005, 0.5) };
        let (start, length) =
            (between(20.0, 120.0), between(if is_overload { 30.0 } else { 5.0 }, 300.0));
        let mut incidents =
            vec![(start, start + if family == Rush { length / 10.0 } else { length })];
        if matches!(family, Blips | Flapping) {
            let (down, up) = if family == Blips {
                ((0.02, 0.5), (10.0, 60.0))
            } else {
                ((1.0, 15.0), (1.0, 15.0))
            };
            let mut time = start;
            incidents = (0..6)
                .map(|_| {
                    let span = (time, time + between(down.0, down.1));
                    time = span.1 + between(up.0, up.1);
                    span
                })
                .collect();
        }
        let end = incidents[incidents.len() - 1].1 + 90.0;
        Self {
            family,
            seed,
            rate,
            batch: 1,
            latency,
            spread: 1.0,
            swell: between(2.0, 6.0),
            timeout: (latency * between(8.0, 40.0)).max(1.5),
            failure_speed: between(0.05, 1.0),
            usual_errors: if family == Noisy { between(0.01, 0.2) } else { between(0.0001, 0.03) },
            incident_errors: match family {
                Partial => between(0.1, 0.35),
                Severe => between(0.7, 0.95),
                Noisy | Impatient | Rush | Slower | Overload | Throttled => 0.0,
                _ => 1.0,
            },
            leaving: if family == Impatient { between(0.05, 0.4) } else { 0.0 },
            capacity: between(0.2, 0.7),
            incidents,
            end,
        }
    }

    fn is_sick(&self, now: f64) -> bool {
        self.incidents.iter().any(|&(from, to)| (from..to).contains(&now))
    }

    pub fn rate_at(&self, now: f64) -> f64 {
        self.rate * if self.family == Rush && self.is_sick(now) { self.swell } else { 1.0 }
    }

    pub fn latency_at(&self, now: f64) -> f64 {
        self.latency * if self.family == Slower && self.is_sick(now) { self.swell } else { 1.0 }
    }

    pub fn errors(&self, now: f64) -> f64 {
        self.usual_errors.max(if self.is_sick(now) { self.incident_errors } else { 0.0 })
    }

    pub fn hangs(&self, now: f64) -> bool {
        matches!(self.family, Hang | HangDropped) && self.is_sick(now)
    }

    /// Calls a second that the provider can serve.
    pub fn throughput(&self, now: f64) -> f64 {
        let back = self.incidents[0].1;
        self.rate
            * match self.family {
                Overload | Throttled if self.is_sick(now) => self.capacity,
                Overload | Throttled => 1.5,
                ColdStart if now >= back => (self.capacity / 2.0 + (now - back) / 40.0).min(1.5),
                _ => f64::INFINITY,
            }
    }
}
