//! Streams that stall, or always break.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, ConfigBuilder, State, TimedOut, circuit_breaker};
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use std::{io, sync::Arc, time::Duration};
use tokio::time::{sleep, timeout};

type Items = BoxStream<'static, Reply>;

#[circuit_breaker(breaker = breaker)]
async fn open(breaker: &Breaker, items: Items) -> Result<BoxStream<'static, Reply>, Fault> {
    sleep(20 * MILLI).await;
    Ok(items)
}

#[circuit_breaker(breaker = breaker)]
fn alone(breaker: &Breaker, items: Items) -> BoxStream<'static, Reply> {
    items
}

/// This many good items, 100 ms apart.
fn tokens(count: u32) -> Items {
    stream::iter(0..count).then(async |item| (sleep(100 * MILLI).await, Ok(item)).1).boxed()
}

fn stalling_after(count: u32) -> Items {
    tokens(count).chain(stream::pending()).boxed()
}

fn paused(config: ConfigBuilder) -> (Sandbox, Arc<Breaker>) {
    (Sandbox::following_tokio(), Breaker::new("streams", config.build().unwrap()))
}

/// Opens ten streams a second, whose readers leave after ten seconds of silence. Gives the share refused.
async fn traffic(
    breaker: &Arc<Breaker>,
    seconds: u32,
    is_alone: bool,
    items: impl Fn() -> Items,
) -> f64 {
    let before = breaker.snapshot().rejected;
    for _ in 0..10 * seconds {
        let (breaker, items) = (Arc::clone(breaker), items());
        tokio::spawn(async move {
            let mut items =
                if is_alone { alone(&breaker, items) } else { open(&breaker, items).await? };
            while let Ok(Some(Ok(_))) = timeout(10 * SECOND, items.next()).await {}
            Reply::Ok(())
        });
        sleep(100 * MILLI).await;
    }
    (breaker.snapshot().rejected - before) as f64 / f64::from(10 * seconds)
}

#[tokio::test(start_paused = true)]
async fn answers_that_stall_or_always_break_are_an_outage_and_it_ends() {
    for (items, breaks, is_alone) in (0..12).map(|it| ([0, 1, 40][it % 3], it & 1 == 1, it < 6)) {
        let (_sandbox, breaker) = paused(Config::builder());
        assert_eq!(traffic(&breaker, 60, is_alone, || tokens(50)).await, 0.0);
        let broken = || tokens(items).chain(stream::iter([Err(Fault::Down)])).boxed();
        let refused =
            traffic(
                &breaker,
                300,
                is_alone,
                || if breaks { broken() } else { stalling_after(items) },
            )
            .await;
        assert!(
            refused > 0.8,
            "{refused} after {items} items; breaks: {breaks}, alone: {is_alone}"
        );
        traffic(&breaker, 90, is_alone, || tokens(50)).await;
        assert_eq!(breaker.state(), State::Closed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_subscriptions_silence_says_nothing() {
    for is_alone in [false, true] {
        let (_sandbox, breaker) = paused(Config::builder());
        traffic(&breaker, 60, is_alone, || stalling_after(20)).await;
        traffic(&breaker, 600, is_alone, || stalling_after(0)).await;
        assert_eq!(breaker.snapshot().failures, 0);

        while attempt(&breaker, breaker_runtime::Outcome::Failure) {}
        breaker.probe_now();
        let _quiet = open(&breaker, stalling_after(0)).await;
        assert_eq!(breaker.state(), State::Closed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_or_one_who_never_reads_is_not_the_dependencys_fault() {
    let (_sandbox, breaker) = paused(Config::builder());
    traffic(&breaker, 10, false, || tokens(1)).await;
    let (unread, mut slow) =
        (open(&breaker, tokens(5)).await, open(&breaker, tokens(5)).await.unwrap());
    slow.next().await;
    let mut impatient = open(&breaker, stalling_after(0)).await.unwrap();
    assert!(timeout(500 * MILLI, impatient.next()).await.is_err());
    drop(impatient);
    sleep(600 * SECOND).await;
    drop((unread, slow));
    assert_eq!(totals(&breaker.snapshot()), [102, 0, 0, 1, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_given_hung_after_applies_to_any_silence_and_a_silent_probe_does_not_pass() {
    let (_sandbox, breaker) = paused(fixed());
    for items in [0, 3, 1, 0] {
        breaker.probe_now();
        let mut items = open(&breaker, stalling_after(items)).await.unwrap();
        while timeout(SECOND, items.next()).await.is_ok() {}
    }
    assert_eq!((breaker.snapshot().hung, breaker.state()), (4, State::Open));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_reads_an_inner_stream_for_long_is_a_loop() {
    let (_sandbox, breaker) = paused(fixed());
    let consumer =
        breaker.call_async(async { Reply::Ok(open(&breaker, tokens(1000)).await?.count().await) });
    assert!(timeout(10 * SECOND, consumer).await.is_err());
    assert_eq!(breaker.snapshot().failures, 0);
}

#[tokio::test(start_paused = true)]
async fn idle_timeout_gives_a_last_item_however_the_stream_is_returned() {
    #[circuit_breaker(breaker = breaker, idle_timeout = "3s")]
    fn opaque(breaker: &Breaker, items: Items) -> impl Stream<Item = Reply> + Unpin + use<> {
        items
    }
    #[circuit_breaker(breaker = breaker, idle_timeout = limit, map_err = |_| io::Error::other("outer"))]
    async fn other_error(
        breaker: &Breaker,
        items: Items,
        limit: Duration,
    ) -> io::Result<BoxStream<'static, Reply>> {
        Ok(items)
    }
    #[circuit_breaker(breaker = breaker, idle_timeout = "3s", map_err = |why| why.to_string())]
    fn mapped(
        breaker: &Breaker,
    ) -> Result<impl Stream<Item = Result<u32, String>> + use<>, String> {
        Ok(stream::pending())
    }

    let (_sandbox, breaker) = paused(fixed().threshold(100));
    let permit = || breaker.acquire_owned().unwrap();
    for count in [0, 2] {
        let streams = [
            opaque(&breaker, stalling_after(count)).boxed(),
            other_error(&breaker, stalling_after(count), 3 * SECOND).await.unwrap(),
            permit()
                .watch_timed_stream(Result::<_, TimedOut>::Ok(stalling_after(count)), 3 * SECOND)
                .unwrap()
                .boxed(),
        ];
        for stream in streams {
            // The reader is slower than the limit, and that does not count.
            let items: Vec<_> =
                stream.then(async |item| (sleep(5 * SECOND).await, item).1).collect().await;
            assert!(items.into_iter().eq((0..count).map(Ok).chain([Err(Fault::TimedOut)])));
        }
    }
    let items: Vec<_> = mapped(&breaker).unwrap().collect().await;
    assert!(matches!(&items[..], [Err(text)] if text.contains("timed out after 3s")));
    assert_eq!((breaker.snapshot().timed_out, totals(&breaker.snapshot())), (7, [0, 7, 0, 0, 0]));
}

#[test]
fn item_failure_if_judges_the_items_inside_a_result() {
    #[circuit_breaker(name = "chat", item_failure_if = |error| error.is_technical())]
    fn chat(fault: Fault) -> io::Result<impl Stream<Item = Reply>> {
        Ok(stream::iter([Ok(1), Err(fault)]))
    }
    let _sandbox = Sandbox::new();
    for fault in [Fault::Declined, Fault::Declined, Fault::Declined, Fault::Down] {
        pollster::block_on(chat(fault).unwrap().count());
    }
    assert_eq!(totals(&snapshot("chat")), [3, 1, 0, 0, 0]);
}
