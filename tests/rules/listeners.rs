//! Listeners that read and steer other breakers, or are slow.

use crate::common::*;
use breaker_runtime::{Breaker, KeyedBreaker, Reason, State, subscribe, testing::Sandbox};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

#[test]
fn a_listener_that_reads_a_thousand_keys_never_runs_inside_itself() {
    let sandbox = Sandbox::new();
    let keyed = KeyedBreaker::new("read by a listener", fixed().build().unwrap());
    let keys: Vec<_> = (0..1000).map(|key| keyed.get(&key)).collect();
    keys.iter().for_each(|key| fail(key, 3));
    sandbox.advance(30 * SECOND);
    let (depth, (sender, depths)) = (AtomicUsize::new(0), mpsc::channel());
    let _listening = subscribe(move |_| {
        sender.send(depth.fetch_add(1, Relaxed)).unwrap();
        keys.iter().for_each(|key| _ = key.state());
        depth.fetch_sub(1, Relaxed);
    });
    assert_eq!(keyed.get(&0).state(), State::HalfOpen);
    assert_eq!(depths.try_iter().collect::<Vec<_>>(), [0; 1000]);
}

#[test]
fn two_listeners_that_steer_each_others_breakers_let_their_caller_go() {
    let _sandbox = Sandbox::new();
    let pair = ["ping", "pong"].map(|name| Breaker::new(name, fixed().build().unwrap()));
    let _listening = [0, 1].map(|own| {
        let other = Arc::clone(&pair[1 - own]);
        pair[own].subscribe(move |_| (other.force_open(), other.reset()).1)
    });
    pair[0].force_open();
    assert_eq!(pair[1].state(), State::Closed);
}

#[test]
fn calls_on_its_keys_deliver_a_keyed_breakers_own_events() {
    let sandbox = Sandbox::new();
    let keyed = KeyedBreaker::new("slowly heard", fixed().build().unwrap());
    let (clock, (sender, heard)) = (sandbox.handle(), mpsc::channel());
    let steered = Arc::clone(&keyed);
    let _listening = subscribe(move |event| {
        clock.enter().advance(6 * MILLI);
        if event.name() == steered.name() {
            sender.send(event.reason).unwrap();
            if event.sequence == 1 {
                (steered.reset(), steered.force_closed(), steered.reset()).0
            }
        }
    });
    keyed.force_open();
    (0..3).for_each(|_| succeed(&keyed.get("key"), 1));
    let expected = [Reason::Forced, Reason::Reset, Reason::Forced, Reason::Reset];
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), expected);
}

#[test]
fn an_evicted_keys_listener_is_dropped_at_once_and_under_no_lock() {
    /// Its destructor takes the settings' lock, and the table's.
    struct Meddler(Arc<KeyedBreaker>, mpsc::Sender<()>);

    impl Drop for Meddler {
        fn drop(&mut self) {
            breaker_runtime::settings::Settings::default().apply().unwrap();
            self.0.reset();
            self.1.send(()).unwrap();
        }
    }

    let _sandbox = Sandbox::new();
    let keyed = KeyedBreaker::with_max_keys("evicting", fixed().build().unwrap(), 1).unwrap();
    let (sender, dropped) = mpsc::channel();
    let meddler = Meddler(Arc::clone(&keyed), sender);
    keyed.get("old").subscribe(move |_| _ = &meddler).detach();
    keyed.get("new");
    assert_eq!(dropped.try_iter().count(), 1);
}

#[test]
fn an_event_says_whether_the_breaker_is_only_a_shadow() {
    let (_sandbox, breaker) = sandboxed(fixed().shadow(true));
    let (sender, events) = mpsc::channel();
    let _listening = breaker.subscribe(move |event| _ = sender.send(event.clone()));
    fail(&breaker, 3);
    let event = events.try_recv().unwrap();
    let start = r#""under test" in shadow mode: closed -> open (3 failures in a row)"#;
    assert!(event.shadow && event.to_string().starts_with(start), "{event}");
}
