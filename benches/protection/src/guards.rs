//! The breakers that are compared. The other crates run their own code, at their own defaults.

use crate::callers::options::{LIMIT, config};
use crate::clock;
use crate::driver::{Body, Call, Driver, Failed};
use breaker_runtime::{Breaker, testing::Sandbox};
use seatbelt::{RecoveryInfo, ResilienceContext};
use std::rc::Rc;

pub type MakeGuard = fn() -> Driver;

pub const ALL: &[(&str, MakeGuard)] = &[
    ("no options", || ours("")),
    ("`max_in_flight = \"auto\"`", || ours(LIMIT)),
    ("no breaker", || Driver::new(|body| Box::pin(async { _ = body.await }), drop)),
    ("3 in a row, 30 s", || ours("threshold = 3, open_for = '30s', hung_after = '1s'")),
    // These two are the best of 40 fixed settings, picked after the fact.
    ("tuned for faults", || {
        ours("threshold = 10, open_for = '100ms', max_open_for = '1s', hung_after = '1s'")
    }),
    ("tuned for overloads", || {
        ours(
            "failure_rate = '80%', threshold = 'off', window_calls = 10, open_for = '100ms', \
             max_open_for = '3s', hung_after = '1s'",
        )
    }),
    ("failsafe", failsafe),
    ("recloser", recloser),
    ("tower-resilience", tower_resilience),
    ("seatbelt", seatbelt),
];

pub fn ours(options: &str) -> Driver {
    let (sandbox, breaker) = (Sandbox::new(), Breaker::new("subject", config(options)));
    let guard = shared(breaker, async |breaker, body| _ = breaker.call_async(body).await);
    Driver::new(guard, move |time| sandbox.advance(time))
}

fn failsafe() -> Driver {
    use failsafe::futures::CircuitBreaker;
    let breaker = failsafe::Config::new().build();
    Driver::new(shared(breaker, async |it, body| _ = it.call(body).await), clock::advance)
}

fn recloser() -> Driver {
    let breaker = recloser::AsyncRecloser::from(recloser::Recloser::default());
    Driver::new(shared(breaker, async |it, body| _ = it.call(body).await), clock::advance)
}

fn tower_resilience() -> Driver {
    use tower::{Layer, ServiceExt};
    let layer = tower_resilience_circuitbreaker::CircuitBreakerLayer::builder().build();
    let service =
        layer.expect("the defaults are valid").layer(tower::service_fn(|body: Body| body));
    let guard = shared(service, async |it, body| _ = it.clone().oneshot(body).await);
    Driver::new(guard, clock::advance)
}

fn seatbelt() -> Driver {
    use layered::{Execute, Service, Stack};
    let control = tick::ClockControl::new();
    let context = ResilienceContext::new(control.to_clock());
    let layer = seatbelt::breaker::Breaker::layer("subject", &context)
        .recovery_with(|result: &Result<(), Failed>, _| match result {
            Ok(()) => RecoveryInfo::never(),
            Err(Failed) => RecoveryInfo::retry(),
        })
        .rejected_input_error(|_: Body, _| Failed);
    let service = (layer, Execute::new(|body: Body| body)).into_service();
    let guard = shared(service, async |it, body| _ = it.execute(body).await);
    Driver::new(guard, move |time| control.advance(time))
}

/// Turns a call that borrows its breaker into futures that own it.
fn shared<B: 'static>(
    breaker: B,
    call: impl AsyncFn(&B, Body) + Copy + 'static,
) -> impl Fn(Body) -> Call {
    let breaker = Rc::new(breaker);
    move |body| {
        let breaker = Rc::clone(&breaker);
        Box::pin(async move { call(&breaker, body).await })
    }
}

/// The names in [`ALL`] of other libraries.
pub const PEERS: [&str; 4] = ["failsafe", "recloser", "tower-resilience", "seatbelt"];
