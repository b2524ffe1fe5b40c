//! What calls allocate, and what keys keep.

mod common;

use breaker_runtime::{KeyedBreaker, Outcome, all, circuit_breaker, keyed_breaker};
use common::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::task::{Context, Waker};
use std::{alloc::System, fmt::Display, hint::black_box, pin::pin, thread};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn answer(fails: bool) -> Reply {
    if fails { Err(Fault::Down) } else { Ok(1) }
}

#[circuit_breaker(open_for = "1h")]
fn in_a_row(fails: bool) -> Reply {
    answer(fails)
}

#[circuit_breaker]
async fn awaited() -> Reply {
    answer(false)
}

#[circuit_breaker(failure_rate = "50%", slow_call = "1h")]
fn count_window(fails: bool) -> Reply {
    answer(fails)
}

#[circuit_breaker(failure_rate = "50%", window = "10ms", min_calls = 1000)]
fn time_window(fails: bool) -> Reply {
    answer(fails)
}

#[circuit_breaker(key = key)]
fn per_key(key: impl Display) -> Reply {
    answer(false)
}

#[track_caller]
fn allocates_nothing_after_the_first<R>(call: impl Fn(u32) -> R) {
    black_box(call(0));
    // The allocator also sees the test harness starting up, so one quiet round in three will do.
    let allocations = |_| {
        let region = Region::new(ALLOCATOR);
        (1..10_000).for_each(|i| _ = black_box(call(i)));
        region.change().allocations + region.change().reallocations
    };
    assert_eq!((0..3).map(allocations).min(), Some(0));
}

fn calls_allocate_nothing() {
    allocates_nothing_after_the_first(|_| in_a_row(false));
    allocates_nothing_after_the_first(|i| in_a_row(i % 64 == 63));
    allocates_nothing_after_the_first(|i| count_window(i % 64 == 63));
    allocates_nothing_after_the_first(|i| time_window(i % 64 == 63));
    allocates_nothing_after_the_first(|_| {
        pin!(awaited()).poll(&mut Context::from_waker(Waker::noop()))
    });
    let long = "x".repeat(1000);
    allocates_nothing_after_the_first(|_| (per_key("host"), per_key(7), per_key(&long)));
    while in_a_row(true) == Err(Fault::Down) {}
    allocates_nothing_after_the_first(|_| in_a_row(false).unwrap_err());
}

fn a_million_keys_leave_about_2_kib_a_live_key() {
    static HOSTS: &KeyedBreaker =
        keyed_breaker!(name = "hosts", failure_rate = "50%", window = "10s");
    const THREADS: usize = 64;

    let region = Region::new(ALLOCATOR);
    let flood = |thread: usize| {
        for n in 0..1_000_000 / THREADS {
            let padding = if n % 100 == 0 { 10_000 } else { 0 };
            let key = format!("{thread}-{n}{}", "x".repeat(padding));
            record(&HOSTS.get(&key), Outcome::Success, 1);
        }
    };
    thread::scope(|scope| (0..THREADS).for_each(|thread| _ = scope.spawn(move || flood(thread))));
    let kept = region.change().bytes_allocated - region.change().bytes_deallocated;
    assert_eq!(all().iter().filter(|it| it.name().starts_with("hosts[")).count(), 10_000);
    assert!(kept <= 10_000 * 2300, "{} bytes a key", kept / 10_000);
}

// One test, since the allocator counts for the whole process.
#[test]
fn memory() {
    calls_allocate_nothing();
    a_million_keys_leave_about_2_kib_a_live_key();
}
