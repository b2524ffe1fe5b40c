//! Random options and random traffic, against a reference that has no fast path.

mod automatic;
mod reference;

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, KeyedBreaker, Outcome, State, keyed_breaker};
use fastrand::Rng;
use reference::{Options, Reference, Window};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;

fn random_options(rng: &mut Rng) -> Options {
    let mut maybe = |range| rng.bool().then(|| rng.u32(range));
    let (failure_rate, slow_call) = (maybe(1..101), maybe(1..30));
    let slow_rate = slow_call.and(maybe(1..101));
    let has_rate = failure_rate.or(slow_rate).is_some();
    let threshold = maybe(1..6).or((!has_rate).then_some(3));
    let [hung_after, extra_wait, ramp_up] =
        [1..40, 1..200, 1..100].map(|range| maybe(range).map(u64::from));
    let open_for = rng.u64(1..50);
    let (window, most_calls) = match rng.u8(0..3) {
        _ if !has_rate => (Window::None, 1),
        0 => (Window::Time(10 * rng.u64(1..20)), 20),
        kind => {
            let size = rng.u32(1..if kind == 1 { 12 } else { 150 });
            (Window::Calls(size), size)
        }
    };
    Options {
        threshold,
        open_for,
        probes: rng.u32(1..4),
        successes: rng.u32(1..4),
        probe_timeout: rng.u64(1..60),
        failure_rate,
        window,
        min_calls: rng.u32(1..=most_calls),
        hung_after,
        slow_call: slow_call.map(u64::from),
        slow_rate,
        max_open_for: extra_wait.map(|extra| open_for + extra),
        ramp_up,
        shadow: rng.u8(0..5) == 0,
    }
}

fn config(options: &Options) -> Config {
    let time = |millis: Option<u64>| millis.map_or("off".into(), |millis| format!("{millis}ms"));
    let share =
        |percent: Option<u32>| percent.map_or("off".into(), |percent| format!("{percent}%"));
    let builder = Config::builder()
        .open_for(Duration::from_millis(options.open_for))
        .probes(options.probes)
        .successes(options.successes)
        .probe_timeout(Duration::from_millis(options.probe_timeout))
        .failure_rate(&share(options.failure_rate))
        .hung_after(&*time(options.hung_after))
        .slow_call(&*time(options.slow_call))
        .slow_rate(&share(options.slow_rate))
        .max_open_for(&*time(options.max_open_for))
        .ramp_up(&*time(options.ramp_up))
        .shadow(options.shadow);
    let builder = match options.threshold {
        Some(threshold) => builder.threshold(threshold),
        None => builder.threshold("off"),
    };
    let builder = match options.window {
        Window::None => builder,
        Window::Calls(size) => builder.window_calls(size).min_calls(options.min_calls),
        Window::Time(span) => {
            builder.window(Duration::from_millis(span)).min_calls(options.min_calls)
        }
    };
    builder.build().unwrap()
}

#[breaker_runtime::circuit_breaker(breaker = breaker, classify = |it: &Option<_>| it.unwrap(), fallback = |_| None)]
async fn call(breaker: &Breaker, outcome: oneshot::Receiver<Outcome>) -> Option<Outcome> {
    outcome.await.ok()
}

fn compare(breaker: &Breaker, model: &Reference, context: &str) {
    let (real, window) = (breaker.snapshot(), model.window());
    let share = |bad: usize| (!window.is_empty()).then(|| bad as f64 / window.len() as f64);
    assert_eq!((real.state, totals(&real)), (model.state, model.totals()), "{context}");
    assert_eq!(real.consecutive_failures, model.failures_in_a_row(), "{context}");
    assert_eq!((real.opened, real.would_reject), (model.opened, model.would_reject), "{context}");
    assert_eq!(real.retry_after, model.wait_left().map(Duration::from_millis), "{context}");
    assert_eq!(real.calls_in_window, window.len() as u64, "{context}");
    assert_eq!(real.failure_rate, share(window.iter().filter(|it| it.failed).count()), "{context}");
    assert_eq!(real.slow_rate, share(window.iter().filter(|it| it.slow).count()), "{context}");
}

fn run(seed: u64, make: impl Fn(Config) -> Arc<Breaker>) {
    let mut rng = Rng::with_seed(seed);
    let options = random_options(&mut rng);
    let context = format!("seed {seed}, {options:?}");
    let sandbox = Sandbox::new();
    let breaker = make(config(&options));
    let mut model = Reference::new(options);
    compare(&breaker, &model, &context);
    let failures_in_100 = rng.choice([2, 15, 40, 80]).unwrap();
    let mut in_flight = Vec::new();
    for _ in 0..600 {
        match rng.u32(0..200) {
            0..80 => {
                let (answer, outcome) = oneshot::channel();
                let mut future = Box::pin(call(&breaker, outcome));
                let (admitted, number) = (poll_once(&mut future).is_pending(), model.begin());
                assert_eq!(admitted, number.is_some(), "{context}");
                in_flight.extend(number.map(|number| (number, future, answer)));
            }
            80..170 if !in_flight.is_empty() => {
                let (number, future, answer) = in_flight.swap_remove(rng.usize(..in_flight.len()));
                let outcome = match (rng.u32(0..100) < failures_in_100, rng.u8(0..10)) {
                    (_, 0) => None,
                    (_, 1) => Some(Outcome::Ignored),
                    (true, 2) => Some(Outcome::RetryAfter(rng.u32(0..100) * MILLI)),
                    (true, _) => Some(Outcome::Failure),
                    (false, _) => Some(Outcome::Success),
                };
                match outcome {
                    Some(outcome) => {
                        answer.send(outcome).unwrap();
                        pollster::block_on(future);
                    }
                    None => drop(future),
                }
                model.end(number, outcome);
            }
            170..194 => {
                let longest = if rng.u8(0..10) == 0 { 300 } else { 10 };
                let time = rng.u32(0..longest);
                sandbox.advance(time * MILLI);
                model.advance(time.into());
            }
            194 => steer(&mut rng, &breaker, &mut model),
            // Seldom, since reading folds the fast path's counts and would hide its mistakes.
            195..198 => compare(&breaker, &model, &context),
            _ => {}
        }
    }
    compare(&breaker, &model, &context);
}

fn steer(rng: &mut Rng, breaker: &Breaker, model: &mut Reference) {
    match rng.u8(0..8) {
        0 => {
            breaker.force_open();
            model.enter(State::ForcedOpen);
        }
        1 => {
            breaker.force_closed();
            model.close(State::ForcedClosed);
        }
        2 | 3 if model.state == State::Open => {
            breaker.probe_now();
            model.asked_until = 0;
            model.enter(State::HalfOpen);
        }
        _ => {
            breaker.reset();
            model.close(State::Closed);
        }
    }
}

#[test]
fn with_per_thread_counters_it_decides_as_the_reference_does() {
    (0..1000).for_each(|seed| run(seed, |config| Breaker::new("model", config)));
}

#[test]
fn with_a_shared_counter_it_decides_as_the_reference_does() {
    static KEYED: &KeyedBreaker = keyed_breaker!();
    let key = |config| {
        KEYED.reconfigure(config);
        KEYED.get("key")
    };
    (1000..1500).for_each(|seed| run(seed, key));
}
