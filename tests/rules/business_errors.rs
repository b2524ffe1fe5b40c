//! An error that `failure_if` passes over is a success, since the dependency answered.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, State, circuit_breaker};
use std::time::Duration;

#[circuit_breaker(breaker = breaker, failure_if = Fault::is_technical)]
fn look_up(breaker: &Breaker, sandbox: &Sandbox, takes: Duration, answer: Reply) -> Reply {
    sandbox.advance(takes);
    answer
}

#[test]
fn a_lookup_that_mostly_finds_nothing_is_never_refused() {
    for config in [Config::builder(), Config::builder().failure_rate("50%")] {
        let (sandbox, breaker) = sandboxed(config);
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let answer = match rng.u8(0..200) {
                0 => Ok(1),
                1 => Err(Fault::Down),
                _ => Err(Fault::Declined),
            };
            assert_eq!(look_up(&breaker, &sandbox, MILLI, answer.clone()), answer);
        }
        assert_eq!(breaker.snapshot().ignored, 0);
    }
}

#[test]
fn it_is_never_slow_teaches_no_latency_and_passes_as_a_probe() {
    let (sandbox, breaker) = sandboxed(Config::builder().slow_call("1s"));
    look_up(&breaker, &sandbox, 10 * MILLI, Ok(1)).unwrap();
    let decline = || look_up(&breaker, &sandbox, 5 * SECOND, Err(Fault::Declined)).unwrap_err();
    assert_eq!([(); 50].map(|()| decline()), [const { Fault::Declined }; 50]);
    let end = breaker.snapshot();
    assert_eq!((totals(&end), end.usual_latency), ([51, 0, 0, 0, 0], Some(10 * MILLI)));

    while attempt(&breaker, breaker_runtime::Outcome::Failure) {}
    breaker.probe_now();
    assert_eq!((decline(), breaker.state()), (Fault::Declined, State::Closed));
}
