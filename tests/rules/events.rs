//! Listeners and `tracing`.

use crate::common::*;
use breaker_runtime::{
    Breaker, Config, ConfigBuilder, Event, Outcome, State, Subscription, subscribe,
    testing::Sandbox,
};
use std::sync::{Arc, Mutex, mpsc};
use std::{cell::RefCell, io};

fn listen(breaker: &Breaker) -> (Subscription, mpsc::Receiver<Event>) {
    let (sender, events) = mpsc::channel();
    (breaker.subscribe(move |event| sender.send(event.clone()).unwrap()), events)
}

fn touchy() -> ConfigBuilder {
    Config::builder().threshold(1)
}

#[test]
fn every_transition_and_probe_result_is_told_with_its_reason() {
    let (sandbox, breaker) = sandboxed(Config::builder().successes(2).ramp_up("1s"));
    let (_subscription, events) = listen(&breaker);
    fail(&breaker, 3);
    sandbox.advance(30 * SECOND);
    fail(&breaker, 1);
    breaker.probe_now();
    succeed(&breaker, 2);
    sandbox.advance(SECOND);
    breaker.force_open();
    breaker.force_open();
    breaker.reset();

    let events: Vec<_> = events.try_iter().collect();
    assert!(events.iter().map(|event| event.sequence).eq(1..=9));
    let expected = [
        "closed -> open (3 failures in a row); last failure: an error; next probe in 1s",
        "open -> half-open (the wait is over)",
        "half-open -> open (a probe failed); last failure: an error; next probe in 1s 600ms",
        "open -> half-open (the wait was ended by hand)",
        "half-open -> half-open (probe 1 of 2 succeeded)",
        "half-open -> ramping up (probe 2 of 2 succeeded); the outage is over: it lasted 30s, \
         began with 3 failures in a row (an error) and refused 0 calls",
        "ramping up -> closed (the ramp-up is complete)",
        "closed -> forced open (forced by hand)",
        "forced open -> closed (reset by hand)",
    ];
    let told: Vec<_> = events.iter().map(Event::to_string).collect();
    assert_eq!(told, expected.map(|it| format!("\"under test\": {it}")));
}

#[test]
fn a_reason_gives_its_figures() {
    let rated = || Config::builder().min_calls(100).slow_call("1s");
    for (config, good, slow, reason) in [
        (rated().failure_rate("54%"), 46, 54, "54% of 100 calls failed"),
        (rated().slow_rate("30%"), 70, 30, "30% of 100 calls ran slow"),
        (touchy().slow_call("1s"), 0, 1, "1 failure in a row"),
    ] {
        let (sandbox, breaker) = sandboxed(config);
        let (_subscription, events) = listen(&breaker);
        succeed(&breaker, good);
        let permits: Vec<_> = (0..slow).map(|_| breaker.acquire().unwrap()).collect();
        sandbox.advance(2 * SECOND);
        permits.into_iter().for_each(|permit| permit.record(Outcome::Success));
        assert_eq!(events.try_recv().unwrap().reason.to_string(), reason);
    }
}

#[test]
fn a_listener_to_all_hears_every_breaker_until_it_unsubscribes() {
    let (_sandbox, first) = sandboxed(touchy());
    let (sender, names) = mpsc::channel();
    let subscription = subscribe(move |event| sender.send(event.name().to_owned()).unwrap());
    fail(&first, 1);
    Breaker::new("later", Config::default()).force_open();
    drop(subscription);
    first.reset();
    // The channel ends, so the listener itself has been dropped.
    assert_eq!(names.iter().collect::<Vec<_>>(), ["under test", "later"]);
}

#[test]
fn a_listener_may_read_call_reset_subscribe_and_panic() {
    let (_sandbox, breaker) = sandboxed(touchy());
    let weak = Arc::downgrade(&breaker);
    let meddler = move |event: &Event| {
        let breaker = weak.upgrade().unwrap();
        if event.to == State::Open && breaker.snapshot().opened > 0 && breaker.acquire().is_err() {
            drop(breaker.subscribe(|_| ()));
            breaker.reset();
        }
        panic!("on purpose");
    };
    breaker.subscribe(meddler).detach();
    let (_subscription, events) = listen(&breaker);
    fail(&breaker, 2);
    let states: Vec<_> = events.try_iter().map(|event| event.to).collect();
    assert_eq!(states, [State::Open, State::Closed, State::Open, State::Closed]);
}

#[test]
fn behind_a_stuck_listener_the_oldest_events_go_and_leave_a_gap() {
    let (_sandbox, breaker) = sandboxed(touchy());
    let weak = Arc::downgrade(&breaker);
    let stuck = move |event: &Event| {
        let breaker = weak.upgrade().unwrap();
        let rounds = if event.sequence == 1 { 40_000 } else { 0 };
        for _ in 0..rounds {
            breaker.reset();
            breaker.force_open();
        }
    };
    breaker.subscribe(stuck).detach();
    let (_subscription, events) = listen(&breaker);
    breaker.force_open();
    // Each use of the breaker delivers a part.
    (0..100).for_each(|_| _ = breaker.state());
    let last_65536 = 80_002 - 65_536..=80_001;
    assert!(events.try_iter().map(|event| event.sequence).eq([1].into_iter().chain(last_65536)));
}

/// Gives the breaker a listener that takes 150 ms on the sandbox's clock, after it has run `also`.
fn listen_slowly(sandbox: Sandbox, breaker: &Arc<Breaker>, also: fn(&Breaker, &Event)) {
    thread_local!(static CLOCK: RefCell<Option<Sandbox>> = const { RefCell::new(None) });
    CLOCK.set(Some(sandbox));
    let weak = Arc::downgrade(breaker);
    let listener = move |event: &Event| {
        also(&weak.upgrade().unwrap(), event);
        CLOCK.with_borrow(|it| it.as_ref().unwrap().advance(150 * MILLI));
    };
    breaker.subscribe(listener).detach();
}

#[test]
fn a_listeners_time_is_not_charged_to_the_probe() {
    let (sandbox, breaker) = sandboxed(touchy().open_for("100ms").slow_call("100ms"));
    listen_slowly(sandbox, &breaker, |_, _| ());
    fail(&breaker, 1);
    succeed(&breaker, 1);
    assert_eq!((breaker.state(), breaker.snapshot().probes_failed), (State::Closed, 0));
}

#[test]
fn a_call_delivers_only_its_share_and_healthy_calls_deliver_the_rest_in_order() {
    let (sandbox, breaker) = sandboxed(touchy().open_for("1h"));
    // This stands for other callers, whose events pile up while the first is being delivered.
    listen_slowly(sandbox, &breaker, |breaker, event| {
        for _ in 0..if event.sequence == 1 { 10 } else { 0 } {
            breaker.force_open();
            breaker.reset();
        }
    });
    let (_subscription, events) = listen(&breaker);
    let heard = || events.try_iter().map(|event| event.sequence).collect::<Vec<_>>();
    fail(&breaker, 1);
    assert_eq!(heard(), [1]);
    for call in 1..=10 {
        succeed(&breaker, 1);
        assert_eq!(heard(), [2 * call, 2 * call + 1], "one as it is admitted, and one as it ends");
    }
    assert_eq!(totals(&breaker.snapshot()), [10, 1, 0, 0, 0]);
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn tracing_gets_an_outages_start_and_end_its_probes_at_debug_and_nothing_for_calls() {
    let written = Log::default();
    let writer = written.clone();
    let subscriber = tracing_subscriber::fmt().without_time().with_max_level(tracing::Level::TRACE);
    // Global, since tracing caches per process whether anyone listens.
    subscriber.with_writer(move || writer.clone()).init();

    let breaker =
        Breaker::new("traced\nWARN forged", touchy().open_for("1h").successes(2).build().unwrap());
    succeed(&breaker, 100);
    fail(&breaker, 1);
    assert!(breaker.acquire().is_err());
    breaker.probe_now();
    fail(&breaker, 1);
    breaker.probe_now();
    succeed(&breaker, 2);

    let log = String::from_utf8(written.0.lock().unwrap().clone()).unwrap();
    let lines: Vec<_> = log.lines().filter(|line| line.contains("traced")).map(str::trim).collect();
    let levels: Vec<_> = lines.iter().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(levels, ["WARN", "DEBUG", "DEBUG", "DEBUG", "DEBUG", "INFO"]);
    let opening = r#"WARN breaker_runtime: circuit breaker is open breaker="traced\nWARN forged" from=closed to=open reason=1 failure in a row sequence=1 failure=error wait=1h"#;
    assert_eq!(lines[0], opening);
    assert!(lines[5].starts_with("INFO breaker_runtime: circuit breaker is closed"));
    assert!(lines[5].ends_with("began_with=1 failure in a row rejected=1"), "{}", lines[5]);

    breaker.reconfigure(touchy().open_for("2h").successes(2).build().unwrap());
    let log = String::from_utf8(written.0.lock().unwrap().clone()).unwrap();
    let is_the_change =
        |it: &str| it.contains("INFO") && it.contains("`open_for` was 1h and is now 2h");
    assert!(log.lines().any(is_the_change));
}
