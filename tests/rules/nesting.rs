//! Calls that are made by the body of another call through the same breaker.

use crate::common::*;
use breaker_runtime::{Breaker, Config, Outcome, State, circuit_breaker, testing::Sandbox};
use futures_util::{Stream, StreamExt, stream};
use pollster::block_on;
use std::{future::pending, sync::Arc, time::Duration};

const DOWN: Reply = Err(Fault::Down);

struct Store(Arc<Breaker>);

#[circuit_breaker(breaker = self.0, timeout = "50ms", failure_if = |it| *it == Fault::Down)]
impl Store {
    fn get(&self, reply: Reply) -> Result<u32, Fault> {
        reply
    }

    /// Runs `body` as the outer call.
    fn around<T>(&self, body: impl FnOnce() -> Reply<T>) -> Result<T, Fault> {
        body()
    }

    #[circuit_breaker(fallback_on = "failure", fallback = |_| Ok(99))]
    fn price(&self) -> Result<u32, Fault> {
        DOWN
    }

    #[circuit_breaker(fallback_on = "failure", fallback = |_| Ok(0))]
    fn around_or_zero(&self, body: &dyn Fn() -> Reply) -> Result<u32, Fault> {
        body()
    }

    async fn hang(&self) -> Result<u32, Fault> {
        pending().await
    }

    async fn is_cached(&self) -> Result<bool, Fault> {
        Ok(self.hang().await? > 0)
    }

    fn watch(&self, items: Vec<Reply>) -> Result<impl Stream<Item = Reply> + use<>, Fault> {
        Ok(stream::iter(items))
    }

    fn watch_again(&self, items: Vec<Reply>) -> Result<impl Stream<Item = Reply> + use<>, Fault> {
        self.watch(items)
    }
}

/// Runs `test` with and without a limit, on a new breaker and on one whose calls take the fast path.
fn on_each_store(test: impl Fn(&Sandbox, &Store, &dyn Fn() -> [u64; 5])) {
    for (config, warm_up) in [(fixed(), 0), (fixed(), 30), (fixed().max_in_flight(1), 30)] {
        let (sandbox, breaker) = sandboxed(config);
        succeed(&breaker, warm_up);
        let store = Store(breaker);
        test(&sandbox, &store, &|| {
            let mut totals = totals(&store.0.snapshot());
            totals[0] -= u64::from(warm_up);
            totals
        });
        assert_eq!(store.0.snapshot().in_flight, 0);
    }
}

#[test]
fn an_inner_failure_counts_though_a_fallback_or_a_success_surrounds_it() {
    on_each_store(|_, store, totals| {
        assert_eq!(store.around(|| store.price()), Ok(99));
        assert_eq!(store.around(|| store.get(Ok(1)).and(store.get(DOWN))), DOWN);
        assert_eq!(store.around(|| store.get(Ok(1)).and(DOWN)), DOWN);
        assert_eq!((store.0.state(), totals()), (State::Open, [0, 3, 0, 0, 0]));
    });
}

#[tokio::test(start_paused = true)]
async fn an_inner_timeout_counts_though_the_outer_classifier_passes_over_it() {
    let (_sandbox, breaker) = sandboxed(fixed());
    let store = Store(breaker);
    for _ in 0..3 {
        assert_eq!(store.is_cached().await, Err(Fault::TimedOut));
    }
    let it = store.0.snapshot();
    assert_eq!((it.state, it.timed_out, totals(&it)), (State::Open, 3, [0, 3, 0, 0, 0]));
}

#[test]
fn a_function_that_calls_itself_counts_once() {
    #[circuit_breaker(name = "recursive")]
    fn descend(depth: u32, reply: Reply) -> Reply {
        if depth == 0 { reply } else { descend(depth - 1, reply) }
    }

    let _sandbox = Sandbox::new();
    (0..30).for_each(|_| assert_eq!(descend(6, Ok(1)), Ok(1)));
    assert_eq!(descend(6, DOWN), DOWN);
    assert_eq!(totals(&snapshot("recursive")), [30, 1, 0, 0, 0]);
}

#[test]
fn one_that_does_so_by_way_of_another_needs_no_second_slot_and_can_recover() {
    #[circuit_breaker(name = "mutual", max_in_flight = 1, threshold = 1)]
    fn even(depth: u32) -> Reply {
        odd(depth)
    }

    fn odd(depth: u32) -> Reply {
        match depth {
            0 => Ok(1),
            99 => DOWN,
            _ => even(depth - 1),
        }
    }

    let sandbox = Sandbox::new();
    assert_eq!([even(3), even(99)], [Ok(1), DOWN]);
    sandbox.advance(SECOND);
    assert_eq!((even(3), snapshot("mutual").state), (Ok(1), State::Closed));
}

#[test]
fn a_transfer_is_not_cut_because_others_opened_the_breaker() {
    let (sandbox, breaker) = sandboxed(fixed());
    let (store, sandbox_handle) = (Store(breaker), sandbox.handle());
    let transfer = || {
        store.get(Ok(1))?;
        std::thread::scope(|scope| {
            _ = scope.spawn(|| (sandbox_handle.enter(), fail(&store.0, 3)).1)
        });
        store.get(Ok(2))
    };
    assert_eq!((store.around(transfer), store.0.state()), (Ok(2), State::Open));
}

#[test]
fn the_first_inner_failure_is_the_verdict_at_once_and_the_slot_stays_taken() {
    let (sandbox, breaker) = sandboxed(fixed().max_in_flight(1));
    let store = Store(breaker);
    fail(&store.0, 3);
    sandbox.advance(30 * SECOND);
    let during = store.around(|| Ok((store.get(DOWN), store.0.snapshot()).1)).unwrap();
    assert_eq!((during.state, during.probes_failed, during.in_flight), (State::Open, 1, 1));
    assert_eq!((totals(&store.0.snapshot()), store.0.snapshot().in_flight), ([0, 4, 0, 0, 0], 0));
}

#[test]
fn a_loop_that_goes_on_after_a_failure_is_refused_and_recovers() {
    on_each_store(|sandbox, store, totals| {
        let run = || {
            let ran = (0..100).filter(|_| store.get(DOWN) == DOWN).count();
            sandbox.advance(30 * SECOND);
            Ok((ran, (0..10).flat_map(|_| store.get(Ok(1))).count()))
        };
        assert_eq!(store.around(run), Ok((3, 10)));
        assert_eq!((store.0.state(), totals()), (State::Closed, [10, 3, 0, 0, 97]));
    });
}

#[test]
fn a_call_that_succeeds_inside_after_a_second_is_a_loop() {
    for (time, counted) in [(SECOND, 0), (SECOND + MILLI, 5)] {
        on_each_store(|sandbox, store, totals| {
            let run = || {
                store.get(Ok(1))?;
                sandbox.advance(time);
                (0..6).try_for_each(|_| store.get(Ok(1)).map(drop))?;
                assert_eq!(totals()[0], counted);
                store.around(|| store.get(DOWN))
            };
            assert_eq!(store.around(run), DOWN);
            assert_eq!(totals()[..2], [counted, 1], "its failure counts once");
        });
    }
}

#[test]
fn a_loop_passes_as_a_probe_and_is_no_hang_and_no_latency() {
    let (sandbox, breaker) = seasoned(Config::builder().threshold(3));
    let store = Store(breaker);
    for is_probe in [false, true] {
        if is_probe {
            fail(&store.0, 3);
            store.0.probe_now();
        }
        let run = in_flight(store.0.call_async(async {
            sandbox.advance(2 * SECOND);
            store.get(Ok(1))?;
            sandbox.advance(2 * SECOND);
            store.get(Ok(1))?;
            pending::<Reply>().await
        }));
        sandbox.advance(60 * SECOND);
        drop(run);
        let it = store.0.snapshot();
        assert_eq!((it.state, it.hung, it.in_flight), (State::Closed, 0, 0));
        assert!(it.usual_latency < Some(Duration::from_millis(11)));
    }
}

#[test]
fn a_force_refuses_inner_calls_and_that_is_no_failure() {
    on_each_store(|sandbox, store, totals| {
        for is_loop in [false, true] {
            let run = || {
                store.get(Ok(1))?;
                sandbox.advance(2 * SECOND * is_loop.into());
                store.get(Ok(1))?;
                store.0.force_open();
                assert_eq!(store.get(Ok(1)), Err(Fault::Refused(State::ForcedOpen)));
                DOWN
            };
            assert_eq!(store.around_or_zero(&run), DOWN);
            store.0.reset();
        }
        assert_eq!(totals(), [0, 0, 2, 0, 2]);
    });
}

#[test]
fn dropping_a_whole_nest_counts_once_and_so_does_giving_up_on_an_inner_call() {
    let (sandbox, breaker) = sandboxed(fixed());
    let inner = || breaker.call_async(pending::<Reply>());
    let nest = in_flight(breaker.call_async(breaker.call_async(inner())));
    assert_eq!(breaker.snapshot().in_flight, 1);
    sandbox.advance(SECOND);
    drop(nest);
    let give_up = || {
        let _inner = in_flight(inner());
        sandbox.advance(SECOND);
        Reply::Ok(())
    };
    assert_eq!(breaker.call(give_up), Ok(()));
    assert_eq!((breaker.snapshot().hung, totals(&breaker.snapshot())), (2, [0, 2, 0, 0, 0]));
}

#[test]
fn a_stream_that_is_passed_up_counts_once_however_it_ends() {
    on_each_store(|_, store, totals| {
        block_on(store.watch_again(vec![Ok(1), Ok(2)]).unwrap().count());
        block_on(store.watch_again(vec![Ok(1), DOWN]).unwrap().count());
        drop(store.watch_again(vec![Ok(1)]));
        assert_eq!(totals(), [2, 1, 0, 0, 0]);
    });
}

#[test]
fn an_inner_call_that_outlives_the_outer_one_counts_for_itself() {
    on_each_store(|_, store, totals| {
        store.around(|| Ok(store.0.acquire_owned()?)).unwrap().record(Outcome::Failure);
        assert_eq!(totals(), [1, 1, 0, 0, 0]);
    });
}

#[test]
fn a_call_through_another_breaker_in_between_hides_nothing() {
    on_each_store(|_, store, totals| {
        let other = Store(Breaker::new("other", Config::default()));
        assert_eq!(store.around(|| other.around(|| store.price())), Ok(99));
        assert_eq!((totals(), other.0.snapshot().successes), ([0, 1, 0, 0, 0], 1));
    });
}

#[test]
fn a_slow_inner_call_is_the_verdict_too() {
    let (sandbox, breaker) = sandboxed(fixed().slow_call("2s"));
    let slow = || breaker.call(|| Reply::Ok(3 * SECOND).map(|time| sandbox.advance(time)));
    assert_eq!(breaker.call(slow), Ok(()));
    assert_eq!((breaker.snapshot().too_slow, totals(&breaker.snapshot())), (1, [0, 1, 0, 0, 0]));
}
