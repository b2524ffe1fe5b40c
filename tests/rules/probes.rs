//! Half-open: who gets a slot, and how it comes back.

use crate::common::{script::play, *};
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, ConfigBuilder, State, breaker, circuit_breaker};
use pollster::block_on;
use std::{future::pending, panic::catch_unwind, sync::Barrier, thread};

fn touchy() -> ConfigBuilder {
    Config::builder().threshold(1).open_for("1s")
}

#[test]
fn of_64_callers_exactly_probes_get_through() {
    for probes in [1, 3] {
        let (sandbox, breaker) = sandboxed(touchy().probes(probes));
        fail(&breaker, 1);
        sandbox.advance(SECOND);
        let (handle, start) = (sandbox.handle(), Barrier::new(64));
        let call = || {
            let _sandbox = handle.enter();
            start.wait();
            breaker.acquire()
        };
        let answers: Vec<_> = thread::scope(|scope| {
            [(); 64].map(|()| scope.spawn(call)).map(|caller| caller.join().unwrap()).into()
        });
        assert_eq!(answers.iter().flatten().count(), probes as usize);
        assert_eq!(breaker.snapshot().rejected, 64 - u64::from(probes));
    }
}

#[test]
fn reading_the_state_takes_no_slot() {
    play(touchy(), "fail; wait 1s; 3x is half-open; begin a; refused");
}

#[test]
fn one_failed_probe_reopens_for_a_whole_wait() {
    let story = "fail; wait 1s; 2x ok; is half-open; fail; wait 999ms; refused; wait 1ms;
        2x ok; is half-open; ok; is closed";
    let end = play(touchy().successes(3), story);
    assert_eq!((end.opened, end.probes_succeeded, end.probes_failed), (2, 5, 1));
}

#[test]
fn a_dropped_or_ignored_probe_gives_its_slot_back_and_decides_nothing() {
    let story = "fail; wait 1s; begin a; begin b; refused; drop a; begin c; refused;
        end b ignored; 3x ignored; is half-open; end c ok; is closed";
    play(touchy().probes(2), story);
}

#[test]
fn a_hung_probe_loses_its_slot_exactly_at_probe_timeout() {
    play(
        touchy(),
        "fail; wait 1s; begin a; wait 59999999999ns; refused; wait 1ns; begin b; refused",
    );
}

#[test]
fn a_verdict_after_probe_timeout_counts_but_frees_no_other_slot() {
    let config = || touchy().probe_timeout("5s").successes(2);
    let late = "fail; wait 1s; begin a; wait 5s; begin b";
    play(config(), &format!("{late}; end a ok; refused; end b ok; is closed"));
    play(config(), &format!("{late}; end a fail; is open; end b ok; is open"));
}

#[test]
fn a_probe_of_an_earlier_half_open_period_changes_nothing() {
    let story =
        "fail; wait 1s; begin a; fail; wait 1s; begin b; begin c; end a ok; refused; is half-open";
    play(touchy().probes(2), story);
}

static TOUCHY: &Breaker = breaker!(threshold = 1, open_for = "1s", hung_after = "1s");

fn half_open(breaker: &Breaker) -> Sandbox {
    let sandbox = Sandbox::new();
    fail(breaker, 1);
    sandbox.advance(SECOND);
    sandbox
}

#[test]
fn a_probe_that_panics_or_hangs_reopens_and_the_next_can_close() {
    #[circuit_breaker(breaker = TOUCHY)]
    fn explode() -> Reply {
        panic!("on purpose")
    }

    let sandbox = half_open(TOUCHY);
    assert!(catch_unwind(explode).is_err());
    assert_eq!(TOUCHY.state(), State::Open);

    sandbox.advance(SECOND);
    let hung = in_flight(TOUCHY.call_async(pending::<Reply>()));
    sandbox.advance(SECOND);
    drop(hung);
    assert_eq!(TOUCHY.state(), State::Open);

    sandbox.advance(SECOND);
    succeed(TOUCHY, 1);
    assert_eq!(TOUCHY.state(), State::Closed);
}

#[circuit_breaker(breaker = TOUCHY)]
fn countdown(from: u32) -> Reply {
    if from == 0 { Ok(0) } else { countdown(from - 1) }
}

#[test]
fn a_probe_that_calls_its_own_breaker_recovers() {
    let _sandbox = half_open(TOUCHY);
    assert_eq!(countdown(3), Ok(0));
    assert_eq!((TOUCHY.state(), totals(&TOUCHY.snapshot())), (State::Closed, [1, 1, 0, 0, 0]));
}

#[test]
fn an_async_probe_covers_its_own_calls_on_any_thread_and_nobody_elses() {
    #[circuit_breaker(breaker = TOUCHY)]
    async fn outer(go: tokio::sync::oneshot::Receiver<()>) -> Reply {
        go.await.unwrap();
        countdown(0)
    }

    let sandbox = half_open(TOUCHY);
    let (go, wait) = tokio::sync::oneshot::channel();
    let probe = in_flight(outer(wait));
    assert_eq!(countdown(0), Err(Fault::Refused(State::HalfOpen)));
    go.send(()).unwrap();
    let handle = sandbox.handle();
    let elsewhere = thread::spawn(move || {
        let _sandbox = handle.enter();
        block_on(probe)
    });
    assert_eq!(elsewhere.join().unwrap(), Ok(0));
    assert_eq!(TOUCHY.state(), State::Closed);
}

#[test]
fn a_probes_own_calls_do_not_free_its_slot() {
    let sandbox = half_open(TOUCHY);
    let handle = sandbox.handle();
    let stranger = move || {
        let _sandbox = handle.enter();
        countdown(0)
    };
    let answer = TOUCHY.call(|| countdown(0).map(|_| thread::spawn(stranger).join().unwrap()));
    assert_eq!(answer, Ok(Err(Fault::Refused(State::HalfOpen))));
}

#[test]
fn a_probe_does_not_cover_another_breaker_or_a_spawned_thread() {
    let sandbox = half_open(TOUCHY);
    let other = Breaker::new("other", touchy().build().unwrap());
    fail(&other, 1);
    other.probe_now();
    let _held = other.acquire().unwrap();
    let handle = sandbox.handle();
    let spawned = move || {
        let _sandbox = handle.enter();
        countdown(0)
    };
    let answers =
        TOUCHY.call(|| Reply::Ok([other.call(|| Ok(0)), thread::spawn(spawned).join().unwrap()]));
    assert_eq!(answers, Ok([const { Err(Fault::Refused(State::HalfOpen)) }; 2]));
}

#[test]
fn a_call_admitted_while_ramping_up_covers_its_own_calls() {
    let (sandbox, breaker) = sandboxed(touchy().ramp_up("10s"));
    fail(&breaker, 1);
    sandbox.advance(SECOND);
    succeed(&breaker, 1);
    let answer = breaker.call(|| breaker.call(|| Reply::Ok(1)));
    assert_eq!((answer, breaker.state()), (Ok(1), State::RampingUp));
    assert_eq!(totals(&breaker.snapshot()), [2, 1, 0, 0, 0]);
}
