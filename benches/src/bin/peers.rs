//! Time per call through the attribute, beside failsafe and recloser, and through the tower layer,
//! beside tower-resilience.

use breaker_benches::subjects::*;
use breaker_benches::timing::{Subject, is_wanted, time};
use breaker_runtime::tower::{AnyError, BreakerLayer};
use breaker_runtime::{Breaker, Config, State, breaker, circuit_breaker, find};
use dashmap::DashMap;
use failsafe::{CircuitBreaker, FailurePolicy, StateMachine};
use recloser::{AsyncRecloser, Recloser};
use std::time::Duration;
use tower::{Layer, service_fn};
use tower_resilience_circuitbreaker::CircuitBreakerLayer;

#[circuit_breaker(name = "in a row", threshold = 3)]
fn in_a_row(i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(name = "open", threshold = 3, open_for = "1h")]
fn open(i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(threshold = 3)]
async fn awaited(i: u64) -> Result<u64, Error> {
    Ok(work(i, NEVER)?)
}

#[circuit_breaker(name = "count window", failure_rate = "50%", window_calls = 100)]
fn count_window(i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(failure_rate = "50%", window = "10s")]
fn time_window(i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(threshold = 3, key = host)]
fn per_host(host: &str, i: u64) -> Result<u64, Error> {
    Ok(work(i, NEVER)?)
}

fn main() {
    println!("bare call: {:.1} ns\n", time(1, &[Subject::sync(|i| work(i, NEVER))])[0]);
    println!("| Case | Threads | Ours | failsafe | recloser | Ratio |");
    println!("|---|---|---|---|---|---|");
    let by_run = || (failsafe_in_a_row(3, HOUR), recloser_over(100, HOUR));
    let by_rate = || (failsafe_over_time(Duration::from_secs(10), HOUR), recloser_over(100, HOUR));

    compare_sync("healthy", in_a_row, by_run(), NEVER);
    compare_sync("1 in 64 fails", in_a_row, by_run(), ONE_IN_64);
    compare_sync("open, refusing", open, by_run(), ALWAYS);
    compare_async();
    compare_sync("count window, healthy", count_window, by_run(), NEVER);
    compare_sync("count window, 1 in 64 fails", count_window, by_run(), ONE_IN_64);
    compare_sync("time window, healthy", time_window, by_rate(), NEVER);
    compare_keyed();
    compare_tower();

    for name in ["in a row", "count window"] {
        let snapshot = find(name).expect("declared above").snapshot();
        assert_eq!(
            (snapshot.state, snapshot.rejected),
            (State::Closed, 0),
            "{name} must stay closed"
        );
    }
}

fn compare_sync<Policy: FailurePolicy + Send>(
    case: &str,
    ours: impl Fn(u64, u64) -> Result<u64, Error> + Sync,
    (failsafe, recloser): (StateMachine<Policy, ()>, Recloser),
    fail_mask: u64,
) {
    let subjects = [
        Subject::sync(|i| ours(i, fail_mask)),
        Subject::sync(|i| failsafe.call(|| work(i, fail_mask))),
        Subject::sync(|i| failsafe.call(|| work(i, fail_mask)).map_err(Error::from)),
        Subject::sync(|i| recloser.call(|| work(i, fail_mask))),
        Subject::sync(|i| recloser.call(|| work(i, fail_mask)).map_err(Error::from)),
    ];
    compare(case, &subjects);
}

fn compare_async() {
    let failsafe = failsafe_in_a_row(3, HOUR);
    let recloser = AsyncRecloser::from(recloser_over(100, HOUR));
    let body = |i| async move { work(i, NEVER) };
    let failsafe = |i| failsafe::futures::CircuitBreaker::call(&failsafe, body(i));
    let recloser = |i| recloser.call(body(i));
    let subjects = [
        Subject::future(awaited),
        Subject::future(failsafe),
        Subject::future(|i| async move { failsafe(i).await.map_err(Error::from) }),
        Subject::future(recloser),
        Subject::future(|i| async move { recloser(i).await.map_err(Error::from) }),
    ];
    compare("healthy, async", &subjects);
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
    let subjects = [
        Subject::sync(|i| per_host(host(i), i)),
        Subject::sync(failsafe),
        Subject::sync(|i| failsafe(i).map_err(Error::from)),
        Subject::sync(recloser),
        Subject::sync(|i| recloser(i).map_err(Error::from)),
    ];
    compare("1,000 keys", &subjects);
}

fn compare_tower() {
    let inner = service_fn(|i| std::future::ready(work(i, NEVER).map_err(Error::from)));
    let peer =
        CircuitBreakerLayer::builder().consecutive_failures(3).build().expect("a valid config");
    let subjects = [
        Subject::service(BreakerLayer::new(breaker!(threshold = 3), AnyError).layer(inner)),
        Subject::service(
            BreakerLayer::new(Breaker::new("tower", Config::default()), AnyError).layer(inner),
        ),
        Subject::service(peer.layer(inner)),
    ];
    println!("\n| tower layer | Threads | Ours | tower-resilience | Ratio |");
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

/// Ours, then each peer twice: returning its own error, and returning the application's as ours
/// does. Either can come out faster, and the peer is credited with the better one.
fn compare(case: &str, subjects: &[Subject<'_>; 5]) {
    for threads in (1..=2).filter(|_| is_wanted(case)) {
        let times = time(threads, subjects);
        let (ours, failsafe, recloser) = (times[0], times[1].min(times[2]), times[3].min(times[4]));
        let ratio = failsafe.min(recloser) / ours;
        println!(
            "| {case} | {threads} | {ours:.1} | {failsafe:.1} | {recloser:.1} | {ratio:.1}x |"
        );
    }
}
