//! Breakers and events in the API's JSON form.

use super::{Access, history::Record, reading::Reading};
use crate::breaker::Breaker;
use crate::config::{Config, Origin};
use crate::machine::{Failure, Outage, State, TotalRow};
use serde::Serialize;
use std::{collections::BTreeMap, time::Duration};

/// How many are in each state.
pub(super) fn count_states(states: impl Iterator<Item = State>) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    states.for_each(|state| *counts.entry(word(state)).or_default() += 1);
    counts
}

fn word(state: State) -> &'static str {
    State::WORDS.iter().find(|(it, _)| *it == state).expect("every state has a word").1
}

fn millis(time: Duration) -> u128 {
    time.as_nanos().div_ceil(1_000_000)
}

#[derive(Serialize)]
pub(super) struct BreakerView {
    name: String,
    state: &'static str,
    troubled: bool,
    shadow: bool,
    outage: Option<OutageView>,
    at_limit: Option<AtLimitView>,
    last_failure: Option<FailureView>,
    consecutive_failures: u64,
    retry_after_ms: Option<u128>,
    force_ends_in_ms: Option<u128>,
    forced_for_ms: Option<u128>,
    calls_in_window: u64,
    failure_rate: Option<f64>,
    slow_rate: Option<f64>,
    waiting: u64,
    in_flight: u64,
    in_flight_limit: Option<u64>,
    excess_failures: u64,
    opening_bar: Option<u64>,
    usual_error_rate: Option<f64>,
    usual_latency_ms: Option<f64>,
    #[serde(flatten)]
    totals: BTreeMap<&'static str, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<KeysView>,
}

#[derive(Serialize)]
struct AtLimitView {
    duration_ms: u128,
    refused: u64,
}

#[derive(Serialize)]
struct KeysView {
    total: usize,
    troubled: usize,
    states: BTreeMap<&'static str, usize>,
    worst: Option<Box<BreakerView>>,
}

impl BreakerView {
    pub(super) fn of(reading: &Reading, access: Access) -> Self {
        let (snapshot, totals) = (&reading.snapshot, reading.snapshot.totals());
        let troubled = || reading.keys().filter(|key| key.is_troubled());
        Self {
            name: reading.name.clone(),
            state: word(snapshot.state),
            troubled: reading.is_troubled(),
            shadow: snapshot.shadow,
            outage: snapshot.outage.as_ref().map(|it| OutageView::of(it, access)),
            at_limit: snapshot
                .crowding_so_far
                .map(|(time, refused)| AtLimitView { duration_ms: millis(time), refused }),
            last_failure: snapshot.last_failure.as_ref().map(|it| FailureView::of(it, access)),
            consecutive_failures: snapshot.consecutive_failures,
            retry_after_ms: snapshot.retry_after.map(millis),
            force_ends_in_ms: snapshot.force_ends_in.map(millis),
            forced_for_ms: snapshot.force_so_far.map(|(time, _)| millis(time)),
            calls_in_window: snapshot.calls_in_window,
            failure_rate: snapshot.failure_rate,
            slow_rate: snapshot.slow_rate,
            waiting: snapshot.waiting,
            in_flight: snapshot.in_flight,
            in_flight_limit: snapshot.in_flight_limit,
            excess_failures: snapshot.excess_failures,
            opening_bar: snapshot.opening_bar,
            usual_error_rate: snapshot.usual_error_rate,
            usual_latency_ms: snapshot.usual_latency.map(|it| it.as_secs_f64() * 1000.0),
            totals: TotalRow::ALL.iter().map(|total| (total.name, (total.read)(&totals))).collect(),
            keys: reading.keys.as_ref().map(|keys| KeysView {
                total: keys.len(),
                troubled: troubled().count(),
                states: count_states(keys.iter().map(|key| key.snapshot.state)),
                worst: troubled()
                    .min_by_key(|key| key.rank())
                    .map(|it| Self::of(it, access).into()),
            }),
        }
    }
}

#[derive(Serialize)]
struct OutageView {
    duration_ms: u128,
    reason: String,
    cause: Option<FailureView>,
    rejected: u64,
    would_reject: u64,
    probes_failed: u64,
}

impl OutageView {
    fn of(outage: &Outage, access: Access) -> Self {
        Self {
            duration_ms: millis(outage.duration),
            reason: outage.reason.to_string(),
            cause: outage.cause.as_ref().map(|it| FailureView::of(it, access)),
            rejected: outage.rejected,
            would_reject: outage.would_reject,
            probes_failed: outage.probes_failed,
        }
    }
}

#[derive(Serialize)]
struct FailureView {
    kind: &'static str,
    age_ms: u128,
    text: Option<String>,
}

impl FailureView {
    /// An error's text can hold secrets, so it is only for those who gave the token.
    fn of(failure: &Failure, access: Access) -> Self {
        let text = failure.text.as_deref().filter(|_| access == Access::Control).map(String::from);
        Self { kind: failure.kind.word(), age_ms: millis(failure.age), text }
    }
}

#[derive(Serialize)]
pub(super) struct EventView {
    id: u64,
    name: String,
    from: &'static str,
    to: &'static str,
    reason: String,
    shadow: bool,
    last_failure: Option<FailureView>,
    wait_ms: Option<u128>,
    ended_outage: Option<OutageView>,
    sequence: u64,
    age_ms: u128,
}

impl EventView {
    pub(super) fn all(records: Vec<Record>, access: Access) -> Vec<Self> {
        let view = |Record { id, at, event }| Self {
            id,
            name: event.name().into(),
            from: word(event.from),
            to: word(event.to),
            reason: event.reason.to_string(),
            shadow: event.shadow,
            last_failure: event.last_failure.as_ref().map(|it| FailureView::of(it, access)),
            wait_ms: event.wait.map(millis),
            ended_outage: event.ended_outage().map(|it| OutageView::of(it, access)),
            sequence: event.sequence,
            age_ms: at.elapsed().as_millis(),
        };
        records.into_iter().map(view).collect()
    }
}

#[derive(Serialize)]
pub(super) struct OptionView {
    name: &'static str,
    value: String,
    from: &'static str,
}

impl OptionView {
    pub(super) fn all(breaker: &Breaker, declared: &Config) -> Vec<Self> {
        let view = |(name, value, origin)| {
            let from = match origin {
                Origin::Default => "default",
                Origin::Code => "code",
                Origin::Settings => "settings",
                Origin::SettingsDefault => "settings_default",
                Origin::Reconfigure => "reconfigure",
            };
            Self { name, value, from }
        };
        let show = |nanos| humantime::format_duration(Duration::from_nanos(nanos)).to_string();
        let timeout = breaker.replaced_timeout().map(|it| ("timeout", show(it), Origin::Settings));
        breaker.config().in_force(declared).chain(timeout).map(view).collect()
    }
}
