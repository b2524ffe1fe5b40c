//! Random scripts: calls that succeed, fail, hang, leave, nest and stream, among an operator's orders.

use super::interfaces::Interface;
use crate::common::MILLI;
use breaker_runtime::{Config, ConfigBuilder};
use fastrand::Rng;
use std::time::Duration;

/// The options that a script may start with or change to.
pub const OPTIONS: &[fn() -> ConfigBuilder] = &[
    Config::builder,
    Config::builder,
    || Config::builder().shadow(true),
    || Config::builder().threshold(2).open_for("1s").shadow(true).ramp_up("5s"),
    || Config::builder().threshold(3).open_for("1s").hung_after("300ms").jitter("50%"),
    || Config::builder().probes(2).successes(3).ramp_up("10s"),
    || Config::builder().failure_rate("50%").window_calls(8).max_open_for("2s"),
    || Config::builder().failure_rate("30%").window("5s").min_calls(4),
    || Config::builder().slow_call("500ms").max_in_flight(3),
    || Config::builder().slow_call("100ms").slow_rate("50%").min_calls(6).shadow(true),
    || Config::builder().max_in_flight(2).threshold(4),
    || Config::builder().max_in_flight("auto"),
];

#[derive(Clone, Debug)]
pub struct Script {
    /// An index into [`OPTIONS`].
    pub options: usize,
    /// What it is played through, unless the variant is another interface.
    pub interface: Interface,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Makes a call in this place, and polls it once. Whatever was in the place is dropped.
    Call(usize, Body),
    /// The same for a call whose `Ok` holds a stream. That ends as given, after so many items.
    Stream(usize, Body, u32, End),
    /// Polls the call or the stream in this place.
    Poll(usize),
    Leave(usize),
    Pass(Duration),
    ForceOpen(Option<Duration>),
    ForceClosed(Option<Duration>),
    Reset,
    ProbeNow,
    Reconfigure(usize),
}

/// What a guarded function does.
#[derive(Clone, Debug)]
pub struct Body(pub Vec<Act>, pub End);

#[derive(Clone, Debug)]
pub enum Act {
    /// Returns `Pending` once.
    Wait,
    Take(Duration),
    /// Calls through the same breaker, and returns its error.
    Try(Body),
    /// Calls through the same breaker, and goes on whatever comes of it.
    Ignore(Body),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Succeed,
    Fail,
    /// Fails with a `RetryAfter`.
    AskToWait,
}

/// How many calls and streams may be under way.
pub const PLACES: usize = 80;

/// Draws a script. Without `waits`, no call returns `Pending`, so a sync one can stand in for it.
pub fn draw(seed: u64, interface: Interface, waits: bool) -> Script {
    let mut dice = Dice { rng: Rng::with_seed(seed), waits, errors: 0.0 };
    let options = dice.rng.usize(..OPTIONS.len());
    let mut steps = Vec::new();
    for _ in 0..dice.rng.usize(4..16) {
        dice.errors = dice.pick([0.0, 0.0, 0.0, 0.1, 0.6, 1.0, 1.0]);
        match dice.rng.bool() {
            true => dice.steady_traffic(&mut steps),
            false => (0..dice.rng.usize(..30)).for_each(|_| steps.push(dice.step())),
        }
    }
    Script { options, interface, steps }
}

struct Dice {
    rng: Rng,
    waits: bool,
    /// The share of calls that fail.
    errors: f64,
}

impl Dice {
    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.rng.usize(..N)]
    }

    fn time(&mut self) -> Duration {
        MILLI * self.pick([0, 1, 5, 20, 20, 60, 150, 400, 1100, 3000, 40_000])
    }

    fn end(&mut self) -> End {
        if self.rng.f64() < self.errors { End::Fail } else { End::Succeed }
    }

    fn body(&mut self, depth: u32) -> Body {
        let acts = (0..self.rng.u32(..3 + depth)).filter_map(|_| match self.rng.u32(..8) {
            0 if depth > 0 => Some(Act::Try(self.body(depth - 1))),
            1 if depth > 0 => Some(Act::Ignore(self.body(depth - 1))),
            2 => Some(Act::Take(self.time())),
            _ => self.waits.then_some(Act::Wait),
        });
        let (acts, end) = (acts.collect(), self.end());
        Body(acts, if end == End::Fail && self.rng.u32(..8) == 0 { End::AskToWait } else { end })
    }

    fn step(&mut self) -> Step {
        let place = self.rng.usize(..6);
        match self.rng.u32(..60) {
            0 => Step::ForceOpen(self.rng.bool().then(|| self.time())),
            1 => Step::ForceClosed(self.rng.bool().then(|| self.time())),
            2..=4 => Step::Reset,
            5 => Step::ProbeNow,
            6 => Step::Reconfigure(self.rng.usize(..OPTIONS.len())),
            7..=15 => Step::Pass(self.time()),
            16..=18 => Step::Leave(place),
            19..=35 => Step::Poll(place),
            36..=42 => {
                Step::Stream(place, Body(self.body(1).0, self.end()), self.rng.u32(..3), self.end())
            }
            _ => Step::Call(place, self.body(2)),
        }
    }

    /// Calls of one kind, one after another. Some rules take dozens of those to show.
    fn steady_traffic(&mut self, steps: &mut Vec<Step>) {
        let (latency, streams) = (MILLI * self.pick([0, 5, 20, 200]), self.rng.u32(..3) == 0);
        let leaving = self.pick([0.0, 0.0, 0.5, 1.0]);
        for place in 0..self.rng.usize(..PLACES) {
            let body = Body(self.waits.then_some(Act::Wait).into_iter().collect(), self.end());
            steps.push(match streams {
                true => Step::Stream(place, body, 1, End::Succeed),
                false => Step::Call(place, body),
            });
            steps.extend(match self.rng.f64() < leaving {
                true => [Step::Pass(3 * latency), Step::Leave(place)],
                false => [Step::Pass(latency), Step::Poll(place)],
            });
        }
    }
}
