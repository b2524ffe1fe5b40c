//! Breakers and events in the API's JSON form.

use crate::machine::Total;
use crate::{Breaker, Event, State};
use serde::Serialize;
use std::collections::BTreeMap;

pub(super) fn word(state: State) -> &'static str {
    State::WORDS.iter().find(|(it, _)| *it == state).expect("every state has a word").1
}

#[derive(Serialize)]
pub(super) struct BreakerView {
    name: String,
    state: &'static str,
    shadow: bool,
    consecutive_failures: u64,
    retry_after_ms: Option<u128>,
    calls_in_window: u64,
    failure_rate: Option<f64>,
    slow_rate: Option<f64>,
    in_flight: u64,
    in_flight_limit: Option<u64>,
    excess_failures: u64,
    opening_bar: Option<u64>,
    usual_error_rate: Option<f64>,
    usual_latency_ms: Option<f64>,
    #[serde(flatten)]
    totals: BTreeMap<&'static str, u64>,
}

impl BreakerView {
    pub(super) fn of(breaker: &Breaker) -> Self {
        let snapshot = breaker.snapshot();
        Self {
            name: breaker.name().into(),
            state: word(snapshot.state),
            shadow: snapshot.shadow,
            consecutive_failures: snapshot.consecutive_failures,
            retry_after_ms: snapshot.retry_after.map(|wait| wait.as_nanos().div_ceil(1_000_000)),
            calls_in_window: snapshot.calls_in_window,
            failure_rate: snapshot.failure_rate,
            slow_rate: snapshot.slow_rate,
            in_flight: snapshot.in_flight,
            in_flight_limit: snapshot.in_flight_limit,
            excess_failures: snapshot.excess_failures,
            opening_bar: snapshot.opening_bar,
            usual_error_rate: snapshot.usual_error_rate,
            usual_latency_ms: snapshot.usual_latency.map(|it| it.as_secs_f64() * 1000.0),
            totals: Total::ALL.iter().map(|total| (total.name, (total.read)(&snapshot))).collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct EventView {
    name: String,
    from: &'static str,
    to: &'static str,
    reason: String,
    sequence: u64,
    age_ms: u128,
}

impl EventView {
    pub(super) fn of(event: &Event, age: std::time::Duration) -> Self {
        Self {
            name: event.name().into(),
            from: word(event.from),
            to: word(event.to),
            reason: event.reason.to_string(),
            sequence: event.sequence,
            age_ms: age.as_millis(),
        }
    }
}
