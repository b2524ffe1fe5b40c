//! Every interleaving of the real fast path and slow path with up to three preemptions, on loom's atomics and mutex:
//!
//! ```sh
//! RUSTFLAGS="--cfg breaker_loom" cargo test --release -p breaker-runtime --features keyed,test-util,tokio --test loom
//! ```
//!
//! Loom runs its threads on one real thread, so one sandbox stops the clock for all of them.

#![cfg(breaker_loom)]

use breaker_runtime::testing::Sandbox;
use breaker_runtime::{
    Breaker, Config, ConfigBuilder, Event, KeyedBreaker, Outcome, Snapshot, State, keyed_breaker,
};
use loom::thread::{self, JoinHandle};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::{future::poll_fn, io, pin::Pin};

const WARM_UP: u64 = 21;

/// Checks `model` twice: with per-thread counters, and with the shared ones that keys use.
fn check(config: ConfigBuilder, model: fn(Arc<Breaker>)) {
    check_automatic(config.open_for("1s"), model);
}

/// The same without a given wait.
fn check_automatic(config: ConfigBuilder, model: fn(Arc<Breaker>)) {
    static KEYED: &KeyedBreaker = keyed_breaker!();
    let makers: [fn(Config) -> Arc<Breaker>; 2] = [
        |config| Breaker::new("model", config),
        |config| {
            KEYED.reconfigure(config);
            KEYED.get("key")
        },
    ];
    for make in makers {
        let config = config.clone().build().unwrap();
        let mut loom = loom::model::Builder::new();
        (loom.max_branches, loom.preemption_bound) = (10_000, Some(3));
        loom.check(move || {
            let _sandbox = Sandbox::new();
            let breaker = make(config.clone());
            // The gate lets calls through only once the breaker is no longer new.
            for _ in 0..WARM_UP {
                call(&breaker, Outcome::Success);
            }
            assert_eq!(breaker.state(), State::Closed);
            model(breaker);
        });
    }
}

fn spawn<T: 'static>(
    breaker: &Arc<Breaker>,
    run: impl FnOnce(Arc<Breaker>) -> T + 'static,
) -> JoinHandle<T> {
    let breaker = Arc::clone(breaker);
    thread::spawn(move || run(breaker))
}

fn call(breaker: &Breaker, outcome: Outcome) -> bool {
    breaker.acquire().map(|permit| permit.record(outcome)).is_ok()
}

#[test]
fn never_more_than_probes_are_out() {
    check(Config::builder().threshold(1), |breaker| {
        call(&breaker, Outcome::Failure);
        let other = spawn(&breaker, |breaker| {
            drop(breaker.acquire());
            breaker.acquire_owned().ok()
        });
        breaker.probe_now();
        let mine = breaker.acquire().ok();
        let theirs = other.join().unwrap();
        let out = [mine.is_some(), theirs.is_some(), breaker.acquire().is_ok()];
        // Exactly one: the slot was neither given twice nor lost.
        assert_eq!(out.into_iter().filter(|&is_out| is_out).count(), 1);
    });
}

#[test]
fn a_period_opens_once_and_says_so_once() {
    check(Config::builder().threshold(1), |breaker| {
        let told = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&told);
        let _listening = breaker.subscribe(move |event| log.lock().unwrap().push(event.to));
        let other = spawn(&breaker, |breaker| call(&breaker, Outcome::Failure));
        call(&breaker, Outcome::Failure);
        other.join().unwrap();
        assert_eq!(*told.lock().unwrap(), [State::Open]);
        assert_eq!(breaker.snapshot().opened, 1);
    });
}

#[test]
fn no_count_is_lost() {
    check(Config::builder().threshold(3), |breaker| {
        let caller = spawn(&breaker, |breaker| [(); 3].map(|()| call(&breaker, Outcome::Success)));
        let mine = call(&breaker, Outcome::Success);
        breaker.force_open();
        breaker.snapshot();
        let admitted =
            caller.join().unwrap().into_iter().chain([mine]).filter(|&it| it).count() as u64;
        let snapshot = breaker.snapshot();
        assert_eq!((snapshot.successes - WARM_UP, snapshot.rejected), (admitted, 4 - admitted));
    });
}

#[test]
fn a_stale_success_does_not_act() {
    check(Config::builder().threshold(2), |breaker| {
        let permit = Arc::clone(&breaker).acquire_owned().unwrap();
        let late = spawn(&breaker, move |breaker| {
            // This gives the thread its own counters, so that its success can go by the fast path.
            call(&breaker, Outcome::Ignored);
            permit.record(Outcome::Success);
        });
        breaker.reset();
        call(&breaker, Outcome::Failure);
        late.join().unwrap();
        call(&breaker, Outcome::Failure);
        assert_eq!((breaker.state(), breaker.snapshot().successes), (State::Open, WARM_UP + 1));
    });
}

#[test]
fn a_success_that_races_a_failure_to_min_calls_is_still_judged() {
    check(Config::builder().failure_rate("50%").window_calls(4), |breaker| {
        // This empties the window, and its first success brings the fast path back.
        breaker.reset();
        [Outcome::Success, Outcome::Failure].into_iter().for_each(|it| _ = call(&breaker, it));
        let other = spawn(&breaker, |breaker| {
            call(&breaker, Outcome::Ignored);
            call(&breaker, Outcome::Success);
        });
        call(&breaker, Outcome::Failure);
        other.join().unwrap();
        assert!(breaker.acquire().is_err());
    });
}

#[test]
fn a_success_that_races_a_failure_is_in_the_excess_exactly_once() {
    check_automatic(Config::builder(), |breaker| {
        call(&breaker, Outcome::Failure);
        let other = spawn(&breaker, |breaker| {
            call(&breaker, Outcome::Ignored);
            call(&breaker, Outcome::Success);
        });
        call(&breaker, Outcome::Failure);
        other.join().unwrap();
        assert_eq!(breaker.snapshot().excess_failures, 1);
    });
}

#[test]
fn calls_that_move_between_threads_leave_nothing_in_flight() {
    check_automatic(Config::builder(), |breaker| {
        let (owner, mut is_waiting) = (Arc::clone(&breaker), false);
        let body = poll_fn(move |_| match std::mem::replace(&mut is_waiting, true) {
            false => Poll::Pending,
            true => Poll::Ready(io::Result::Ok(())),
        });
        let mut call = Box::pin(async move { owner.call_async(body).await });
        let mut poll =
            move || call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready();
        assert!(!poll());
        let other = spawn(&breaker, move |_| assert!(poll()));
        assert!(breaker.snapshot().in_flight <= 1);
        other.join().unwrap();
        let end = breaker.snapshot();
        assert_eq!((end.in_flight, end.successes), (0, 22));
    });
}

#[test]
fn never_more_than_max_in_flight_are_out_and_no_slot_is_lost() {
    check(Config::builder().threshold(2).max_in_flight(1), |breaker| {
        let other = spawn(&breaker, |breaker| {
            call(&breaker, Outcome::Success);
            breaker.acquire_owned().ok()
        });
        let mine = breaker.acquire().ok();
        let theirs = other.join().unwrap();
        assert_eq!(u64::from(mine.is_some()) + u64::from(theirs.is_some()), 1);
        drop((mine, theirs));
        assert_eq!(breaker.snapshot().in_flight, 0);
    });
}

#[test]
fn two_failures_that_race_to_the_automatic_bar_open_it_once() {
    check_automatic(Config::builder(), |breaker| {
        // Each failure raises the call rate, and so may raise the bar.
        let is_one_short = |it: Snapshot| it.excess_failures + 1 >= it.opening_bar.unwrap();
        while !is_one_short(breaker.snapshot()) {
            call(&breaker, Outcome::Failure);
        }
        let [mine, theirs] = [(); 2].map(|()| breaker.acquire_owned().unwrap());
        let other = spawn(&breaker, |_| theirs.record(Outcome::Failure));
        mine.record(Outcome::Failure);
        other.join().unwrap();
        assert_eq!((breaker.state(), breaker.snapshot().opened), (State::Open, 1));
    });
}

#[test]
fn an_automatic_limit_loses_no_slot_and_no_call_while_it_is_replaced() {
    let config = || Config::builder().threshold(2).open_for("1s");
    check(config().max_in_flight("auto"), |breaker| {
        call(&breaker, Outcome::Success);
        let other = spawn(&breaker, |breaker| [(); 2].map(|()| call(&breaker, Outcome::Success)));
        breaker.reconfigure(breaker.config().to_builder().max_in_flight(1).build().unwrap());
        assert_eq!(other.join().unwrap(), [true; 2]);
        assert_eq!(breaker.snapshot().successes, WARM_UP + 3);
        let [first, second] = [(); 2].map(|()| breaker.acquire());
        assert!(first.is_ok() && second.is_err());
    });
}

#[test]
fn calls_through_an_open_shadow_breaker_are_each_counted_once() {
    check(Config::builder().threshold(1).shadow(true), |breaker| {
        call(&breaker, Outcome::Failure);
        let other = spawn(&breaker, |breaker| {
            [Outcome::Success, Outcome::Failure].map(|it| call(&breaker, it))
        });
        call(&breaker, Outcome::Success);
        breaker.snapshot();
        other.join().unwrap();
        let end = breaker.snapshot();
        assert_eq!(
            (end.would_reject, end.successes, end.failures, end.in_flight),
            (3, WARM_UP + 2, 2, 0)
        );
    });
}

#[test]
fn events_of_two_threads_are_all_delivered_in_order() {
    check(Config::builder(), |breaker| {
        let told = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&told);
        let listener = move |event: &Event| {
            if event.sequence == 1 {
                thread::yield_now();
            }
            log.lock().unwrap().push(event.sequence);
        };
        let _listening = breaker.subscribe(listener);
        let other = spawn(&breaker, |breaker| breaker.force_open());
        breaker.force_closed();
        other.join().unwrap();
        assert_eq!(*told.lock().unwrap(), [1, 2]);
    });
}

#[breaker_runtime::circuit_breaker(breaker = breaker, queue_for = "1h")]
async fn queued(breaker: Arc<Breaker>) -> io::Result<()> {
    Ok(())
}

/// A call in the queue, which is polled again only if it has been woken.
struct Waiter {
    call: Pin<Box<dyn Future<Output = io::Result<()>>>>,
    is_woken: Arc<Flag>,
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Waiter {
    fn new(breaker: &Arc<Breaker>) -> Self {
        Self { call: Box::pin(queued(Arc::clone(breaker))), is_woken: Arc::new(Flag(true.into())) }
    }

    fn has_run(&mut self) -> bool {
        let waker = Arc::clone(&self.is_woken).into();
        let mut poll = || self.call.as_mut().poll(&mut Context::from_waker(&waker)).is_ready();
        std::iter::from_fn(|| self.is_woken.0.swap(false, Relaxed).then(&mut poll)).any(|it| it)
    }
}

#[test]
fn a_slot_that_comes_back_as_a_caller_begins_to_wait_wakes_it() {
    check(Config::builder().max_in_flight(1), |breaker| {
        let slot = breaker.acquire_owned().unwrap();
        let other = thread::spawn(move || slot.record(Outcome::Success));
        let mut waiter = Waiter::new(&breaker);
        let has_run = waiter.has_run();
        other.join().unwrap();
        assert!(has_run || waiter.has_run());
    });
}

#[test]
fn a_waiter_that_is_dropped_takes_no_slot_and_loses_no_wake_up() {
    check(Config::builder().max_in_flight(1), |breaker| {
        let slot = breaker.acquire_owned().unwrap();
        let [mut first, mut second] = [(); 2].map(|()| Waiter::new(&breaker));
        assert!(!first.has_run() && !second.has_run());
        let other = thread::spawn(move || slot.record(Outcome::Success));
        drop(first);
        let has_run = second.has_run();
        other.join().unwrap();
        assert!(has_run || second.has_run());
        assert_eq!((breaker.snapshot().in_flight, breaker.snapshot().waiting), (0, 0));
    });
}
