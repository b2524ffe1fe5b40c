//! What a breaker says of an outage: how calls failed, since when, and at what cost.

use crate::common::*;
use breaker_runtime::{
    Breaker, Config, Event, FailureKind, Outcome, Reason, State, circuit_breaker,
};
use breaker_runtime::{breaker, testing::Sandbox};
use std::future::pending;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{sync::mpsc, time::Duration};

fn events_of(breaker: &Breaker) -> mpsc::Receiver<Event> {
    let (sender, events) = mpsc::channel();
    breaker.subscribe(move |event| _ = sender.send(event.clone())).detach();
    events
}

fn take(sandbox: &Sandbox, breaker: &Breaker, time: Duration) {
    let permit = breaker.acquire().unwrap();
    sandbox.advance(time);
    permit.record(Outcome::Success);
}

#[circuit_breaker(breaker = breaker, timeout = "2s")]
async fn time_out(breaker: &Breaker) -> Reply {
    pending().await
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_failure_is_named_and_counted() {
    let (sandbox, breaker) = sandboxed(fixed().threshold(1).slow_call("10s"));
    let events = events_of(&breaker);
    let mut kinds = Vec::new();
    let mut note_the_kind = || {
        let opening = events.try_recv().unwrap();
        assert_eq!((opening.to, opening.wait), (State::Open, Some(30 * SECOND)));
        assert_eq!(opening.last_failure, breaker.snapshot().last_failure);
        kinds.push(opening.last_failure.unwrap().kind);
        breaker.reset();
        assert_eq!(events.try_recv().unwrap().last_failure, None);
    };
    fail(&breaker, 1);
    note_the_kind();
    time_out(&breaker).await.unwrap_err();
    note_the_kind();
    take(&sandbox, &breaker, 11 * SECOND);
    note_the_kind();
    let hanging = in_flight(breaker.call_async(pending::<Reply>()));
    sandbox.advance(SECOND);
    drop(hanging);
    note_the_kind();
    catch_unwind(AssertUnwindSafe(|| breaker.call(|| -> Reply { panic!("on purpose") })))
        .unwrap_err();
    note_the_kind();

    use FailureKind::*;
    assert_eq!(kinds, [Error, TimedOut, TooSlow, Hung, Panicked]);
    let it = breaker.snapshot();
    assert_eq!(
        [it.errors, it.timed_out, it.too_slow, it.hung, it.panicked, it.failures],
        [1, 1, 1, 1, 1, 5]
    );
}

#[test]
fn a_slow_rate_names_a_slow_call_which_is_no_failure_in_the_totals() {
    let (sandbox, breaker) = sandboxed(fixed().slow_call("1s").slow_rate("50%").min_calls(1));
    take(&sandbox, &breaker, 2 * SECOND);
    let snapshot = breaker.snapshot();
    assert_eq!(snapshot.outage.unwrap().cause.unwrap().kind, FailureKind::TooSlow);
    assert_eq!((snapshot.too_slow, snapshot.successes), (0, 1));
}

#[test]
fn an_outage_lasts_through_its_probes_and_its_last_event_sums_it_up() {
    let (sandbox, breaker) = sandboxed(fixed());
    let events = events_of(&breaker);
    breaker.force_open();
    assert!(!attempt(&breaker, Outcome::Success));
    assert_eq!(breaker.snapshot().outage, None, "a force is no outage");
    breaker.reset();

    fail(&breaker, 3);
    for _ in 0..2 {
        assert!(!attempt(&breaker, Outcome::Success));
        sandbox.advance(30 * SECOND);
        fail(&breaker, 1);
    }
    sandbox.advance(30 * SECOND);
    let outage = breaker.snapshot().outage.unwrap();
    assert_eq!((outage.duration, outage.rejected, outage.probes_failed), (90 * SECOND, 2, 2));
    assert!(matches!(outage.reason, Reason::Threshold { failures: 3, .. }));
    assert_eq!(outage.cause.as_ref().unwrap().age, 90 * SECOND);

    succeed(&breaker, 1);
    assert_eq!(events.try_iter().last().unwrap().outage, Some(outage));
    assert_eq!(breaker.snapshot().outage, None);
    fail(&breaker, 3);
    assert_eq!(breaker.snapshot().outage.unwrap().rejected, 0);
}

#[test]
fn forcing_it_open_does_not_end_an_outage_and_a_shadow_one_refuses_nothing() {
    let (_sandbox, breaker) = sandboxed(fixed().shadow(true));
    let events = events_of(&breaker);
    fail(&breaker, 5);
    breaker.force_open();
    let outage = breaker.snapshot().outage.unwrap();
    assert_eq!((outage.rejected, outage.would_reject), (0, 2));
    breaker.reset();
    assert!(
        events
            .try_iter()
            .last()
            .unwrap()
            .to_string()
            .ends_with("refused 0 calls, and would have refused 2 more outside shadow mode")
    );
}

#[test]
fn a_call_from_an_earlier_period_is_not_the_last_failure() {
    let (_sandbox, breaker) = sandboxed(Config::builder());
    let late = breaker.acquire().unwrap();
    breaker.reset();
    late.record(Outcome::Failure);
    assert_eq!((breaker.snapshot().last_failure, breaker.snapshot().errors), (None, 1));
}

static CATALOGUE: &Breaker = breaker!(threshold = 2, open_for = "30s");

#[circuit_breaker(breaker = CATALOGUE, fallback = |_| Ok(0))]
fn on_refusal(reply: Reply) -> Reply {
    reply
}

#[circuit_breaker(breaker = CATALOGUE, timeout = "1s", fallback_on = "failure", fallback = |_| Ok(0))]
async fn on_failure(reply: Option<Reply>) -> Reply {
    if let Some(reply) = reply { reply } else { pending().await }
}

#[tokio::test(start_paused = true)]
async fn each_fallback_that_answers_is_counted_once() {
    let _sandbox = Sandbox::new();
    let served = || CATALOGUE.snapshot().fallbacks;
    assert_eq!((on_refusal(Err(Fault::Down)), served()), (Err(Fault::Down), 0));
    assert_eq!((on_failure(Some(Ok(1))).await, served()), (Ok(1), 0));
    assert_eq!((on_failure(Some(Err(Fault::Down))).await, served()), (Ok(0), 1));
    assert_eq!((on_failure(None).await, served()), (Ok(0), 2));
    assert_eq!((on_failure(None).await, on_refusal(Ok(1)), served()), (Ok(0), Ok(0), 4));
    assert_eq!((attempt(CATALOGUE, Outcome::Success), served()), (false, 4));
}

#[test]
fn a_relapse_goes_on_with_the_same_outage() {
    for (is_relapse, lasted) in [(true, 40 * SECOND), (false, Duration::ZERO)] {
        let (sandbox, breaker) = seasoned(fixed());
        fail(&breaker, 3);
        sandbox.advance(30 * SECOND);
        succeed(&breaker, if is_relapse { 1 } else { 100 });
        sandbox.advance(10 * SECOND);
        fail(&breaker, 3);
        assert_eq!(breaker.snapshot().outage.unwrap().duration, lasted);
    }
}
