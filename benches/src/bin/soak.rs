//! 100 million calls from 64 threads and 10,000 tasks, while the provider flaps and an operator
//! meddles. Totals must add up, memory stay flat, and the breaker close once the provider is well.

use breaker_benches::subjects::Error;
use breaker_runtime::{Breaker, Config, Outcome, State, breaker, circuit_breaker};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, Instant};
use std::{alloc::System, future::poll_fn, panic, pin::pin, thread};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const THREADS: u64 = 64;
const TASKS: u64 = 10_000;
const CALLS: u64 = 100_000_000;
const MILLI: Duration = Duration::from_millis(1);

static PROVIDER: &Breaker = breaker!(max_open_for = "2ms", hung_after = "off");
static IS_SICK: AtomicBool = AtomicBool::new(false);
/// Successes, failures, ignored, cancelled and rejected, as the callers saw them.
static SEEN: [AtomicU64; 5] = [const { AtomicU64::new(0) }; 5];

static ATTEMPTS: AtomicU64 = AtomicU64::new(0);

fn provide(roll: u32) -> Result<(), Error> {
    match roll {
        // Unwinds without the panic hook's message.
        0 => panic::resume_unwind(Box::new("on purpose")),
        1..100 => Err(Error::TimedOut),
        100..200 => Err(Error::Failed),
        _ if IS_SICK.load(Relaxed) => Err(Error::Failed),
        _ => Ok(()),
    }
}

fn classify(result: &Result<(), Error>) -> Outcome {
    match result {
        Ok(()) => Outcome::Success,
        Err(Error::Failed) => Outcome::Failure,
        Err(_) => Outcome::Ignored,
    }
}

#[circuit_breaker(breaker = PROVIDER, classify = classify, queue_for = patience(roll), low_priority = roll.is_multiple_of(3))]
fn blocking(roll: u32) -> Result<(), Error> {
    provide(roll)
}

#[circuit_breaker(breaker = PROVIDER, classify = classify, queue_for = patience(roll), low_priority = roll.is_multiple_of(3))]
async fn awaited(roll: u32) -> Result<(), Error> {
    tokio::task::yield_now().await;
    provide(roll)
}

/// One call in a hundred would sooner wait than be refused.
fn patience(roll: u32) -> Duration {
    if roll % 100 == 7 { 5 * MILLI } else { Duration::ZERO }
}

/// It has a breaker of its own, since its attempts are calls that its callers do not see.
#[circuit_breaker(
    name = "retried",
    max_open_for = "2ms",
    retries = 2,
    retry_backoff = "1ms",
    queue_for = "5ms",
    max_in_flight = 8
)]
async fn retried(attempts: &AtomicU64) -> Result<(), Error> {
    attempts.fetch_add(1, Relaxed);
    tokio::task::yield_now().await;
    provide(fastrand::u32(1..10_000))
}

/// Which total a call belongs in.
fn total(result: thread::Result<Result<(), Error>>) -> usize {
    match result {
        Ok(Ok(())) => 0,
        Ok(Err(Error::Failed)) | Err(_) => 1,
        Ok(Err(Error::Rejected(_))) => 4,
        Ok(Err(_)) => 2,
    }
}

fn report(seen: [u64; 5]) {
    SEEN.iter().zip(seen).for_each(|(all, mine)| _ = all.fetch_add(mine, Relaxed));
}

fn run_thread() {
    let mut seen = [0; 5];
    for _ in 0..CALLS / 2 / THREADS {
        let total = total(panic::catch_unwind(|| blocking(fastrand::u32(..10_000))));
        seen[total] += 1;
        // Paces the threads, so that they last for as long as the tasks do.
        if fastrand::u32(..200) == 0 {
            thread::sleep(MILLI);
        }
    }
    report(seen);
}

async fn run_task() {
    let mut seen = [0; 5];
    for _ in 0..CALLS / 2 / TASKS {
        // A waiter that leaves was never a call, so only the others give up.
        let roll = fastrand::u32(..10_000);
        let (mut call, gives_up) =
            (pin!(awaited(roll)), fastrand::u8(..20) == 0 && patience(roll).is_zero());
        if roll == 1 {
            _ = retried(&ATTEMPTS).await;
        }
        let ending = poll_fn(|cx| {
            match panic::catch_unwind(panic::AssertUnwindSafe(|| call.as_mut().poll(cx))) {
                Ok(Poll::Pending) if gives_up => Poll::Ready(3),
                Ok(poll) => poll.map(|result| total(Ok(result))),
                Err(panic) => Poll::Ready(total(Err(panic))),
            }
        });
        seen[ending.await] += 1;
        tokio::task::coop::consume_budget().await;
    }
    report(seen);
}

fn meddle() {
    let base = || Config::builder().open_for("2ms").hung_after("off");
    let configs = [
        Config::builder().max_open_for("2ms").hung_after("off"),
        Config::builder().max_open_for("4ms").hung_after("off").ramp_up("5ms").jitter("50%"),
        base().threshold(3).max_in_flight(5000),
        Config::builder().max_open_for("2ms").hung_after("off").max_in_flight("auto"),
        base().failure_rate("50%").window_calls(1000).probes(3).successes(2),
        base().failure_rate("30%").window("20ms").ramp_up("5ms"),
        base().ramp_up("50ms").max_in_flight("auto").shadow(true),
        base().max_open_for("8ms").jitter("50%").shadow(true),
    ];
    match fastrand::u8(..20) {
        0 => PROVIDER.force_open(),
        1 => PROVIDER.force_closed(),
        2 => PROVIDER.force_open_for(2 * MILLI),
        3..6 => PROVIDER.reset(),
        6..9 => PROVIDER
            .reconfigure(configs[fastrand::usize(..configs.len())].clone().build().expect("valid")),
        _ => IS_SICK.store(fastrand::u8(..3) == 0, Relaxed),
    }
}

#[tokio::main]
async fn main() {
    let start = Instant::now();
    let threads: Vec<_> = (0..THREADS).map(|_| thread::spawn(run_thread)).collect();
    let tasks: Vec<_> = (0..TASKS).map(|_| tokio::spawn(run_task())).collect();
    let mut heap = Vec::with_capacity(200_000);
    while !(threads.iter().all(|it| it.is_finished()) && tasks.iter().all(|it| it.is_finished())) {
        assert!(start.elapsed() < Duration::from_secs(540), "something is stuck");
        meddle();
        heap.push(
            ALLOCATOR.stats().bytes_allocated.saturating_sub(ALLOCATOR.stats().bytes_deallocated),
        );
        thread::sleep(3 * MILLI);
    }

    let it = PROVIDER.snapshot();
    let counted = [it.successes, it.failures, it.ignored, it.cancelled, it.rejected];
    println!("{counted:?} in {:.0?}, with {} openings", start.elapsed(), it.opened);
    assert_eq!(counted, SEEN.each_ref().map(|seen| seen.load(Relaxed)));
    assert_eq!((counted.iter().sum::<u64>(), it.in_flight, it.waiting), (CALLS, 0, 0));
    let it = breaker_runtime::find("retried").expect("declared above").snapshot();
    println!("{} retries, and {} denied", it.retries, it.retries_denied);
    assert_eq!(
        (it.successes + it.failures, it.in_flight, it.waiting),
        (ATTEMPTS.load(Relaxed), 0, 0)
    );

    let peaks = heap
        .chunks(heap.len().div_ceil(5))
        .map(|fifth| fifth.iter().max().map_or(0, |it| it / 1024));
    let peaks: Vec<_> = peaks.collect();
    println!("peak heap in each fifth of the run, KiB: {peaks:?}");
    assert!(peaks.iter().all(|&peak| peak <= peaks[0] * 11 / 10));

    // Leave it open and unforced; from there only good calls may close it.
    PROVIDER.reset();
    IS_SICK.store(true, Relaxed);
    while PROVIDER.state() != State::Open {
        let _ = blocking(500);
    }
    IS_SICK.store(false, Relaxed);
    let well = Instant::now();
    while PROVIDER.state() != State::Closed {
        assert!(well.elapsed() < Duration::from_secs(5), "it does not close");
        let _ = blocking(500);
    }
    println!("closed {:.0?} after the provider was well", well.elapsed());
}
