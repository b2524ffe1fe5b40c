//! `retries`, alone and with `queue_for`.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Cause, Config, ConfigBuilder, Outcome, State, circuit_breaker};
use futures_util::stream::{self, BoxStream, StreamExt};
use std::{cell::Cell, sync::Arc, time::Duration};
use tokio::time::{Instant, sleep};

#[circuit_breaker(breaker = breaker, retries = 2, queue_for = patience, timeout = "1s", failure_if = Fault::is_technical)]
async fn retried(breaker: &Breaker, patience: Duration, body: impl AsyncFn() -> Reply) -> Reply {
    body().await
}

#[circuit_breaker(breaker = breaker, retries = 2, fallback = |_| Ok(0))]
fn sync_retried(breaker: &Breaker, body: &mut dyn FnMut() -> Reply) -> Reply {
    body()
}

fn paused(config: ConfigBuilder) -> (Sandbox, Arc<Breaker>) {
    (Sandbox::following_tokio(), Breaker::new("retried", config.build().unwrap()))
}

/// Gives the reply of a call whose every attempt does `body`, and how many attempts there were.
async fn attempts(
    breaker: &Breaker,
    patience: Duration,
    body: impl AsyncFn() -> Reply,
) -> (Reply, u32) {
    let made = Cell::new(0);
    let reply =
        retried(breaker, patience, async || (made.set(made.get() + 1), body().await).1).await;
    (reply, made.get())
}

const NO_QUEUE: Duration = Duration::ZERO;

#[tokio::test(start_paused = true)]
async fn it_repeats_failures_and_timeouts_and_nothing_else() {
    let (_sandbox, breaker) = paused(fixed().threshold(10).slow_call("500ms"));
    let after = async |time, reply: Reply| {
        attempts(&breaker, NO_QUEUE, async || (sleep(time).await, reply.clone()).1).await
    };
    assert_eq!(after(MILLI, Err(Fault::Down)).await, (Err(Fault::Down), 3));
    assert_eq!(after(2 * SECOND, Ok(1)).await, (Err(Fault::TimedOut), 3));
    assert_eq!(after(700 * MILLI, Ok(1)).await, (Ok(1), 1));
    assert_eq!(breaker.snapshot().consecutive_failures, 3, "only first failures count");
    assert_eq!(after(MILLI, Err(Fault::Declined)).await, (Err(Fault::Declined), 1));
    let inner_refusal = async || {
        breaker.force_open();
        breaker.call(|| Ok(1))
    };
    assert_eq!(attempts(&breaker, NO_QUEUE, inner_refusal).await.1, 1);
    assert_eq!((breaker.snapshot().retries, breaker.snapshot().failures), (4, 7));
}

#[tokio::test(start_paused = true)]
async fn pauses_grow_hold_no_slot_and_obey_retry_after() {
    #[circuit_breaker(breaker = breaker, retries = 3, retry_backoff = "1s", classify = |_| outcome)]
    async fn timed(breaker: &Breaker, outcome: Outcome, times: &mut Vec<Instant>) -> Reply {
        times.push(Instant::now());
        Ok(1)
    }
    let (_sandbox, breaker) = paused(fixed().threshold(10).max_in_flight(1));
    let pauses = async |outcome| {
        let mut times = Vec::new();
        let other = async { (sleep(MILLI).await, assert!(attempt(&breaker, Outcome::Ignored))) };
        _ = tokio::join!(timed(&breaker, outcome, &mut times), other);
        times.windows(2).map(|it| (it[1] - it[0]).as_secs_f64()).collect::<Vec<_>>()
    };
    let grown = pauses(Outcome::Failure).await;
    assert!(
        grown.len() == 3
            && grown
                .iter()
                .zip([1.0, 2.0, 4.0])
                .all(|(it, least)| (least..1.51 * least).contains(it)),
        "{grown:?}"
    );
    assert!(
        pauses(Outcome::RetryAfter(60 * SECOND)).await.iter().filter(|&&it| it >= 60.0).count()
            == 3
    );
    assert!(pauses(Outcome::RetryAfter(61 * SECOND)).await.is_empty());
}

#[test]
fn a_later_refusal_gives_the_last_real_error_and_no_fallback() {
    let (_sandbox, breaker) = sandboxed(fixed().threshold(1));
    assert_eq!(sync_retried(&breaker, &mut || Err(Fault::Down)), Err(Fault::Down));
    assert_eq!(breaker.snapshot().fallbacks, 0);
    assert_eq!((sync_retried(&breaker, &mut || Ok(1)), breaker.snapshot().fallbacks), (Ok(0), 1));
}

#[test]
fn a_fallback_on_failure_runs_once_at_the_end() {
    #[circuit_breaker(name = "once", retries = 2, fallback_on = "failure", fallback = |why| match why {
        Cause::Failed(last) => Ok(last.unwrap_err().to_string() + &word),
        _ => Ok("refused".into()),
    })]
    fn count(word: String, made: &mut u32) -> anyhow::Result<String> {
        *made += 1;
        anyhow::bail!("{made} of {}", word.len())
    }
    let _sandbox = Sandbox::new();
    assert_eq!(count("!".into(), &mut 0).unwrap(), "3 of 1!");
    assert_eq!(snapshot("once").fallbacks, 1);
}

#[tokio::test(start_paused = true)]
async fn the_budget_is_a_fifth_of_the_calls_and_ten_more() {
    let (_sandbox, breaker) = paused(fixed().threshold(1_000_000));
    let call = async |number: u32| {
        sleep(number * 10 * MILLI).await;
        attempts(&breaker, NO_QUEUE, async || Err(Fault::Down)).await.1
    };
    let made = futures_util::future::join_all((0..6000).map(call)).await;
    let end = breaker.snapshot();
    assert!((1000..=1260).contains(&end.retries) && end.retries_denied > 5000, "{end:?}");
    let most = made.windows(1000).map(|span| span.iter().sum::<u32>()).max().unwrap();
    assert!(most <= 1215, "{most}");
}

#[test]
fn only_the_outermost_call_with_retries_repeats() {
    let (_sandbox, breaker) = sandboxed(fixed().threshold(100));
    let made = Cell::new(0);
    let inner = || sync_retried(&breaker, &mut || (made.set(made.get() + 1), Err(Fault::Down)).1);
    _ = sync_retried(&breaker, &mut || inner());
    assert_eq!(made.take(), 3);
    _ = breaker.call(inner);
    assert_eq!((made.take(), breaker.snapshot().consecutive_failures), (3, 2));
}

#[tokio::test(start_paused = true)]
async fn a_failed_probe_spends_nothing_where_it_can_queue_again() {
    let (_sandbox, breaker) = paused(fixed());
    fail(&breaker, 3);
    let back = Instant::now() + 290 * SECOND;
    let body = async || if Instant::now() < back { Err(Fault::Down) } else { Ok(1) };
    assert_eq!(attempts(&breaker, 100 * SECOND, body).await, (Err(Fault::Down), 3));
    assert_eq!(attempts(&breaker, 600 * SECOND, body).await, (Ok(1), 7));
    assert_eq!(breaker.snapshot().retries, 0);
}

#[tokio::test(start_paused = true)]
async fn a_bad_request_cannot_keep_it_open() {
    for config in [fixed(), Config::builder()] {
        let (_sandbox, breaker) = paused(config);
        fail(&breaker, 3);
        let good = async {
            for _ in 0..650 {
                sleep(101 * MILLI).await;
                attempt(&breaker, Outcome::Success);
            }
            breaker.state()
        };
        let (_, state) =
            tokio::join!(attempts(&breaker, 3600 * SECOND, async || Err(Fault::Down)), good);
        assert_eq!(state, State::Closed);
    }
}

#[tokio::test(start_paused = true)]
async fn workers_lose_nothing_through_an_outage_that_fails_them_all_at_once() {
    let (_sandbox, breaker) = paused(Config::builder());
    let down = Instant::now() + 10_030 * MILLI;
    let body = async || {
        let answer = Instant::now() + 100 * MILLI;
        if answer < down || answer > down + 60 * SECOND {
            return (tokio::time::sleep_until(answer).await, Ok(1)).1;
        }
        (tokio::time::sleep_until(down).await, Err(Fault::Down)).1
    };
    let worker = async |_| {
        for _ in 0..200 {
            assert_eq!(retried(&breaker, 600 * SECOND, body).await, Ok(1));
        }
    };
    futures_util::future::join_all((0..16).map(worker)).await;
    assert!(breaker.snapshot().opened > 0);
}

#[tokio::test(start_paused = true)]
async fn of_a_stream_only_the_outer_result_is_repeated() {
    #[circuit_breaker(name = "opened", retries = 2, queue_for = "1s")]
    async fn open(made: &mut u32) -> Result<BoxStream<'static, Reply>, Fault> {
        *made += 1;
        if *made == 1 { Err(Fault::Down) } else { Ok(stream::iter([Err(Fault::Down)]).boxed()) }
    }
    let (_sandbox, mut made) = (Sandbox::new(), 0);
    let opening: futures_util::future::BoxFuture<'_, _> = Box::pin(open(&mut made));
    assert_eq!(opening.await.unwrap().collect::<Vec<_>>().await, [Err(Fault::Down)]);
    assert_eq!((made, snapshot("opened").failures), (2, 2));
}
