//! Listeners under real threads, and listeners that misbehave.

use crate::common::*;
use breaker_runtime::{Breaker, Config, Event, State};
use std::{panic::panic_any, sync::Arc, sync::mpsc, thread};

fn touchy() -> Arc<Breaker> {
    Breaker::new("touchy", Config::builder().threshold(1).open_for("1h").build().unwrap())
}

#[test]
fn events_from_many_threads_arrive_in_order() {
    let breaker = touchy();
    let (sender, events) = mpsc::channel::<Event>();
    breaker.subscribe(move |event| sender.send(event.clone()).unwrap()).detach();
    let flap = || {
        for _ in 0..2000 {
            _ = breaker.call(|| Reply::<()>::Err(Fault::Down));
            breaker.reset();
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(flap)));
    // The last thread to deliver may have left some for the breaker's next use.
    let rest = || {
        Some((breaker.state(), events.try_iter().collect::<Vec<_>>()).1).filter(|it| !it.is_empty())
    };
    let events: Vec<_> = std::iter::from_fn(rest).flatten().collect();
    assert_eq!(events.len() as u64, 2 * breaker.snapshot().opened);
    assert!(events.is_sorted_by(|a, b| (a.sequence + 1, a.to) == (b.sequence, b.from)));
}

#[test]
fn a_panic_whose_payload_panics_when_dropped_reaches_no_caller() {
    struct Bomb;

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic_any(Self);
        }
    }

    let breaker = touchy();
    breaker.subscribe(|_| panic_any(Bomb)).detach();
    fail(&breaker, 1);
    assert_eq!(breaker.state(), State::Open);
}
