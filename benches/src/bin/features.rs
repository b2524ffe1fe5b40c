//! Time per call of each feature, through each way to call it, healthy and failing.

use breaker_benches::subjects::*;
use breaker_benches::timing::{Subject, is_wanted, time};
use breaker_runtime::tower::{AnyError, BreakerLayer};
use breaker_runtime::{
    Breaker, Config, ConfigBuilder, KeyedBreaker, Outcome, circuit_breaker, keyed_breaker,
};
use futures_util::{Stream, StreamExt, stream};
use std::{hint::black_box, sync::Arc};
use tokio::sync::Semaphore;
use tower::{Layer, service_fn};

#[circuit_breaker(breaker = breaker)]
fn attribute(breaker: &Breaker, i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(breaker = breaker)]
async fn attribute_async(breaker: &Breaker, i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(breaker = breaker, timeout = "1h")]
async fn with_timeout(breaker: &Breaker, i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(breaker = keyed, key = host)]
fn per_key(keyed: &KeyedBreaker, host: &str, i: u64, fail_mask: u64) -> Result<u64, Error> {
    Ok(work(i, fail_mask)?)
}

#[circuit_breaker(breaker = breaker, error_text = true)]
fn with_text(breaker: &Breaker, i: u64, fail_mask: u64) -> Result<u64, Error> {
    body(i, fail_mask)
}

#[circuit_breaker(breaker = breaker, fallback = |_| Ok(0))]
fn with_fallback(breaker: &Breaker, i: u64, fail_mask: u64) -> Result<u64, Error> {
    body(i, fail_mask)
}

#[circuit_breaker(breaker = breaker)]
fn rows(
    breaker: &Breaker,
    count: u64,
    i: u64,
    fail_mask: u64,
) -> impl Stream<Item = Result<u64, Error>> + use<> {
    bare_rows(count, i, fail_mask)
}

/// Only its last item can fail.
fn bare_rows(count: u64, i: u64, fail_mask: u64) -> impl Stream<Item = Result<u64, Error>> {
    stream::iter(
        (0..count).rev().map(move |left| body(i, if left == 0 { fail_mask } else { NEVER })),
    )
}

struct Client(Arc<Breaker>);

#[circuit_breaker(breaker = self.0)]
impl Client {
    fn get(&self, i: u64, fail_mask: u64) -> Result<u64, Error> {
        body(i, fail_mask)
    }
}

/// A threshold that 64 threads failing together do not reach by chance.
fn base() -> ConfigBuilder {
    Config::builder().threshold(100).open_for("1h")
}

fn make(config: ConfigBuilder) -> Arc<Breaker> {
    Breaker::new("timed", config.build().expect("a valid config"))
}

fn main() {
    println!("Nanoseconds a call, on 1 / 2 / 64 threads.\n");
    println!("| Case | Healthy | 1 in 64 fails | All fail |\n|---|---|---|---|");
    interfaces();
    options();
    semaphore();
    recovering();
    many();
}

fn interfaces() {
    let plain = || make(base());
    row("attribute", plain, |it, mask| Subject::sync(move |i| attribute(it, i, mask)));
    row("attribute, async", plain, |it, mask| {
        Subject::future(move |i| attribute_async(it, i, mask))
    });
    row("attribute, `timeout`", plain, |it, mask| {
        Subject::future(move |i| with_timeout(it, i, mask))
    });
    row("attribute, `error_text`", plain, |it, mask| {
        Subject::sync(move |i| with_text(it, i, mask))
    });
    row("attribute, `fallback`", plain, |it, mask| {
        Subject::sync(move |i| with_fallback(it, i, mask))
    });
    row("`impl` block", || Client(plain()), |it, mask| Subject::sync(move |i| it.get(i, mask)));
    for (case, count) in [("stream of 1 item", 1), ("stream of 100 items", 100)] {
        let read = async |row| _ = black_box(&row);
        row(case, plain, |it, mask| {
            Subject::future(move |i| rows(it, count, i, mask).for_each(read))
        });
    }
    row(
        "the same 100 items, unguarded",
        || (),
        |(), mask| {
            Subject::future(move |i| {
                bare_rows(100, i, mask).for_each(async |row| _ = black_box(&row))
            })
        },
    );
    row("`call`", plain, |it, mask| Subject::sync(move |i| it.call(|| body(i, mask))));
    row("`call_async`", plain, |it, mask| {
        Subject::future(move |i| it.call_async(async move { body(i, mask) }))
    });
    let outcome = |i, mask| work(i, mask).map_or(Outcome::Failure, |_| Outcome::Success);
    row("permit", plain, |it, mask| {
        Subject::sync(move |i| it.acquire().map(|permit| permit.record(outcome(i, mask))))
    });
    row("owned permit", plain, |it, mask| {
        Subject::sync(move |i| {
            Arc::clone(it).acquire_owned().map(|permit| permit.record(outcome(i, mask)))
        })
    });
    row("tower, `Arc<Breaker>`", plain, |it, mask| {
        let inner = service_fn(move |i| std::future::ready(body(i, mask)));
        Subject::service(BreakerLayer::new(Arc::clone(it), AnyError).layer(inner))
    });
}

fn options() {
    let rated = || base().failure_rate("99%");
    for (case, config) in [
        ("window of 10", rated().window_calls(10)),
        ("window of 100,000", rated().window_calls(100_000)),
        ("window of 1 s", rated().window("1s")),
        ("`slow_call`", base().slow_call("1m")),
        ("`shadow`", base().shadow(true)),
        ("`max_in_flight = 1000`", base().max_in_flight(1000)),
        ("`max_in_flight = \"auto\"`", base().max_in_flight("auto")),
    ] {
        row(
            case,
            || make(config.clone()),
            |it, mask| Subject::sync(move |i| attribute(it, i, mask)),
        );
    }
}

fn semaphore() {
    row(
        "tokio's `Semaphore`, beside `max_in_flight`",
        || Semaphore::new(1000),
        |it, mask| Subject::sync(move |i| it.try_acquire().map(|_permit| body(i, mask))),
    );
}

fn recovering() {
    let half_open = |config: ConfigBuilder| {
        let breaker = make(config);
        while attribute(&breaker, 0, ALWAYS).is_err_and(|error| matches!(error, Error::Failed)) {}
        breaker.probe_now();
        breaker
    };
    let probing = || {
        let breaker = half_open(base().probe_timeout("1h"));
        std::mem::forget(breaker.acquire());
        breaker
    };
    row("half-open, probe out", probing, |it, mask| Subject::sync(move |i| attribute(it, i, mask)));
    let ramping = || {
        let breaker = half_open(base().ramp_up("1h"));
        attribute(&breaker, 0, NEVER).expect("the probe succeeds");
        breaker
    };
    row("ramping up, at 10%", ramping, |it, mask| Subject::sync(move |i| attribute(it, i, mask)));
}

fn many() {
    let breakers = || (0..10_000).map(|_| make(base())).collect::<Vec<_>>();
    row("10,000 breakers", breakers, |all, mask| {
        Subject::sync(move |i| attribute(&all[scatter(i, all.len())], i, mask))
    });
    let keyed = || KeyedBreaker::new("timed keys", base().build().expect("a valid config"));
    row("tower, 10 keys", keyed, |it, mask| {
        let inner = service_fn(move |i| std::future::ready(body(i, mask)));
        Subject::service(
            BreakerLayer::keyed(Arc::clone(it), |i: &u64| scatter(*i, 10), AnyError).layer(inner),
        )
    });
    let cases = [
        ("10 keys", 10, keyed_breaker!(threshold = 100, open_for = "1h")),
        ("100,000 keys", 100_000, keyed_breaker!(open_for = "1h", max_keys = 100_000)),
        ("100,000 keys, room for 10,000", 100_000, keyed_breaker!(open_for = "1h")),
    ];
    for (case, count, keyed) in cases {
        let fresh = || {
            let hosts = hosts(count);
            hosts.iter().for_each(|host| keyed.get(host).reset());
            hosts
        };
        row(case, fresh, |hosts, mask| {
            Subject::sync(move |i| per_key(keyed, &hosts[scatter(i, count)], i, mask))
        });
    }
}

fn row<T>(case: &str, prepare: impl Fn() -> T, subject: impl Fn(&T, u64) -> Subject<'_>) {
    if !is_wanted(case) {
        return;
    }
    let cells = [NEVER, ONE_IN_64, ALWAYS].map(|fail_mask| {
        let time_on =
            |threads| format!("{:.1}", time(threads, &[subject(&prepare(), fail_mask)])[0]);
        [1, 2, 64].map(time_on).join(" / ")
    });
    println!("| {case} | {} |", cells.join(" | "));
}
