//! Time per call through the attribute, beside failsafe and recloser, and through the tower layer,
//! beside tower-resilience.

use breaker_benches::subjects::*;
use breaker_benches::timing::{Subject, is_wanted, time};
use breaker_runtime::tower::{AnyError, BreakerLayer};
use breaker_runtime::{Breaker, Config, State, breaker, circuit_breaker, find};
use dashmap::DashMap;
use failsafe::{CircuitBreaker, FailurePolicy, StateMachine};
use quick_cache::sync::Cache;
use recloser::{AsyncRecloser, Recloser};
use std::{convert::Infallible, sync::Arc, time::Duration};
use tower::{Layer, service_fn};
use tower_resilience_circuitbreaker::CircuitBreakerLayer;

/// Declares a function of this name, with a breaker of this name and these options.
macro_rules! guarded {
    ($($name:ident($($options:tt)*);)*) => {$(
        #[circuit_breaker(name = stringify!($name), $($options)*)]
        fn $name(i: u64, fail_mask: u64) -> Result<u64, Error> {
            body(i, fail_mask)
        }
    )*};
}

guarded! {
    plain();
    open(open_for = "1h");
    count_window(failure_rate = "50%", window_calls = 100);
    time_window(failure_rate = "50%", window = "10s");
}

#[circuit_breaker]
async fn awaited(i: u64) -> Result<u64, Error> {
    wait_once().await;
    body(i, NEVER)
}

#[circuit_breaker(key = host)]
fn per_host(host: &str, i: u64) -> Result<u64, Error> {
    body(i, NEVER)
}

#[circuit_breaker(key = i)]
fn per_number(i: u64, fail_mask: u64) -> Result<u64, Error> {
    body(i, fail_mask)
}

fn main() {
    println!("Nanoseconds added to the bare call.\n");
    println!("| Case | Threads | Ours | failsafe | recloser | Ratio |\n|---|---|---|---|---|---|");
    let by_run = || (failsafe_in_a_row(3, HOUR), recloser_over(100, HOUR));
    let by_rate = || (failsafe_over_time(Duration::from_secs(10), HOUR), recloser_over(100, HOUR));
    let breaker = |name| find(name).expect("declared above");

    compare_sync("healthy", plain, by_run(), NEVER);
    compare_sync("1 in 64 fails", plain, by_run(), ONE_IN_64);
    compare_sync("refusing", open, by_run(), ALWAYS);
    compare_async();
    compare_sync("count window", count_window, by_run(), NEVER);
    compare_sync("time window", time_window, by_rate(), NEVER);
    compare_keyed();
    compare_new_keys("a new key each call, table full", NEVER);
    compare_new_keys("the same, and each call fails", ALWAYS);
    compare_tower();

    let states = ["plain", "count_window"].map(|name| breaker(name).state());
    assert_eq!(states, [State::Closed; 2]);
    assert_eq!(breaker("plain").snapshot().opened, 0);
}

/// A peer's call twice: returning its own error, and returning the application's as ours does.
macro_rules! both_ways {
    ($call:expr) => {
        [Subject::sync(|i| $call(i)), Subject::sync(|i| $call(i).map_err(Error::from))]
    };
}

fn compare_sync<Policy: FailurePolicy + Send>(
    case: &str,
    ours: impl Fn(u64, u64) -> Result<u64, Error> + Sync,
    (failsafe, recloser): (StateMachine<Policy, ()>, Recloser),
    fail_mask: u64,
) {
    let bare = |i| work(i, fail_mask);
    let (failsafe, recloser) = (|i| failsafe.call(|| bare(i)), |i| recloser.call(|| bare(i)));
    let ours = Subject::sync(|i| ours(i, fail_mask));
    compare(case, ours, [both_ways!(bare), both_ways!(failsafe), both_ways!(recloser)]);
}

fn compare_async() {
    fn both_ways<'a, E: Into<Error>, F: Future<Output = Result<u64, E>>>(
        call: impl Fn(u64) -> F + Copy + Sync + 'a,
    ) -> [Subject<'a>; 2] {
        [Subject::spun(call), Subject::spun(move |i| async move { call(i).await.map_err(E::into) })]
    }

    let failsafe = failsafe_in_a_row(3, HOUR);
    let recloser = AsyncRecloser::from(recloser_over(100, HOUR));
    let bare = |i| async move {
        wait_once().await;
        work(i, NEVER)
    };
    let failsafe = |i| failsafe::futures::CircuitBreaker::call(&failsafe, bare(i));
    let others = [both_ways(bare), both_ways(failsafe), both_ways(|i| recloser.call(bare(i)))];
    compare("async, pending once", Subject::spun(awaited), others);
}

fn compare_keyed() {
    let hosts = hosts(1000);
    let host = |i| hosts[scatter(i, hosts.len())].as_str();
    let failsafe: DashMap<_, _> =
        hosts.iter().map(|host| (host.clone(), failsafe_in_a_row(3, HOUR))).collect();
    let recloser: DashMap<_, _> =
        hosts.iter().map(|host| (host.clone(), recloser_over(100, HOUR))).collect();
    let failsafe = |i| failsafe.get(host(i)).expect("a known host").call(|| work(i, NEVER));
    let recloser = |i| recloser.get(host(i)).expect("a known host").call(|| work(i, NEVER));
    let bare = |i| work(i, NEVER).inspect(|_| _ = std::hint::black_box(host(i)));
    let ours = Subject::sync(|i| per_host(host(i), i));
    compare(
        "1,000 text keys",
        ours,
        [both_ways!(bare), both_ways!(failsafe), both_ways!(recloser)],
    );
}

fn compare_new_keys(case: &str, fail_mask: u64) {
    fn entry<T: Clone>(cache: &Cache<u64, T>, key: u64, make: impl FnOnce() -> T) -> T {
        let Ok(entry) = cache.get_or_insert_with(&key, || Ok::<_, Infallible>(make()));
        entry
    }

    let (failsafe, recloser) = (Cache::new(10_000), Cache::new(10_000));
    let bare = |i| work(i, fail_mask);
    let failsafe = |i| entry(&failsafe, i, || failsafe_in_a_row(3, HOUR)).call(|| bare(i));
    let recloser = |i| entry(&recloser, i, || Arc::new(recloser_over(100, HOUR))).call(|| bare(i));
    let others = [both_ways!(bare), both_ways!(failsafe), both_ways!(recloser)];
    compare(case, Subject::sync(|i| per_number(i, fail_mask)), others);
}

fn compare_tower() {
    let inner = service_fn(|i| std::future::ready(work(i, NEVER).map_err(Error::from)));
    let peer =
        CircuitBreakerLayer::builder().consecutive_failures(3).build().expect("a valid config");
    let subjects = [
        Subject::service(BreakerLayer::new(breaker!(), AnyError).layer(inner)),
        Subject::service(
            BreakerLayer::new(Breaker::new("tower", Config::default()), AnyError).layer(inner),
        ),
        Subject::service(peer.layer(inner)),
    ];
    println!("\n| tower layer, the whole call | Threads | Ours | tower-resilience | Ratio |");
    println!("|---|---|---|---|---|");
    for threads in (1..=2).filter(|_| is_wanted("tower")) {
        let times = time(threads, &subjects);
        for (case, ours) in ["static breaker", "`Arc<Breaker>`"].into_iter().zip(&times) {
            println!(
                "| {case} | {threads} | {ours:.1} | {:.1} | {:.1}x |",
                times[2],
                times[2] / ours
            );
        }
    }
}

/// `others` are the bare call and each peer, both ways. A peer is credited with its better way.
fn compare(case: &str, ours: Subject<'_>, others: [[Subject<'_>; 2]; 3]) {
    let subjects: Vec<_> = [ours].into_iter().chain(others.into_iter().flatten()).collect();
    for threads in (1..=2).filter(|_| is_wanted(case)) {
        let times = time(threads, &subjects);
        let added = |at: usize| (times[at] - times[1]).min(times[at + 1] - times[2]);
        let (ours, failsafe, recloser) = (times[0] - times[2], added(3), added(5));
        let ratio = failsafe.min(recloser) / ours;
        println!(
            "| {case} | {threads} | {ours:.1} | {failsafe:.1} | {recloser:.1} | {ratio:.1}x |"
        );
    }
}
