//! Totals are exact, whichever threads make the calls.

use crate::common::*;
use breaker_runtime::{Breaker, Config, Outcome, breaker};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{sync::Barrier, thread};

#[test]
fn across_many_short_lived_threads() {
    let breaker = Breaker::new("busy", Config::builder().threshold(u32::MAX).build().unwrap());
    let work = || {
        succeed(&breaker, 100);
        fail(&breaker, 2);
        record(&breaker, Outcome::Ignored, 1);
        drop(breaker.acquire());
    };
    for _ in 0..100 {
        thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
    }
    assert_eq!(totals(&breaker.snapshot()), [80_000, 1600, 800, 800, 0]);
}

#[test]
fn with_more_live_threads_than_there_are_slots() {
    const THREADS: u64 = 300;
    let breaker = Breaker::new("crowded", Config::default());
    let together = Barrier::new(THREADS as usize);
    let work = || {
        succeed(&breaker, 2000);
        if together.wait().is_leader() {
            breaker.force_open();
        }
        together.wait();
        assert!((0..100).all(|_| breaker.acquire().is_err()));
    };
    thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(work)));
    assert_eq!(totals(&breaker.snapshot()), [THREADS * 2000, 0, 0, 0, THREADS * 100]);
}

#[test]
fn from_a_thread_local_destructor() {
    static AT_EXIT: &Breaker = breaker!();

    struct Flush;

    impl Drop for Flush {
        fn drop(&mut self) {
            assert_eq!(AT_EXIT.call(|| Reply::Ok(1)), Ok(1));
        }
    }

    thread_local!(static FLUSH: Flush = const { Flush });

    // Destroyed after the thread's slot is returned, before it, and as the thread's first call.
    for (before, after) in [(0, 5), (5, 0), (0, 0)] {
        let thread = thread::spawn(move || {
            succeed(AT_EXIT, before);
            FLUSH.with(|_| ());
            succeed(AT_EXIT, after);
        });
        thread.join().unwrap();
    }
    assert_eq!(totals(&AT_EXIT.snapshot()), [13, 0, 0, 0, 0]);
}

#[test]
fn a_limit_is_never_exceeded_and_no_slot_is_lost() {
    let config = Config::builder().threshold(u32::MAX).max_in_flight(3);
    let breaker = Breaker::new("limited", config.build().unwrap());
    let inside = AtomicU32::new(0);
    let body = || {
        assert!(inside.fetch_add(1, SeqCst) < 3);
        thread::yield_now();
        inside.fetch_sub(1, SeqCst);
        Reply::Ok(1)
    };
    let work = || (0..5000).for_each(|_| _ = breaker.call(body));
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
    let end = breaker.snapshot();
    assert_eq!((end.successes + end.rejected, end.in_flight), (40_000, 0));
}
