//! A stream of `Result`s is judged by how it ends.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, Outcome, State, breaker, circuit_breaker};
use futures_util::future::{BoxFuture, ready};
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use futures_util::{FutureExt, TryStreamExt};
use pollster::block_on;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

static FEED: &Breaker =
    breaker!(threshold = 100, open_for = "1s", slow_call = "5s", hung_after = "1s");

const GOOD: &[Reply] = &[Ok(1), Ok(2)];
const BROKEN: &[Reply] = &[Ok(1), Err(Fault::Down), Err(Fault::Down)];
const REFUSED: Reply = Err(Fault::Refused(State::ForcedOpen));

fn items(items: &'static [Reply]) -> BoxStream<'static, Reply> {
    stream::iter(items).map(Clone::clone).boxed()
}

fn read(stream: impl Stream<Item = Reply>) -> Vec<Reply> {
    block_on(stream.collect())
}

#[circuit_breaker(breaker = FEED)]
fn alone(stream: BoxStream<'static, Reply>) -> impl Stream<Item = Reply> + Unpin {
    stream
}

#[circuit_breaker(breaker = FEED)]
async fn opened(
    stream: Reply<BoxStream<'static, Reply>>,
) -> Result<BoxStream<'static, Reply>, Fault> {
    stream
}

#[test]
fn its_first_error_is_a_failure_and_its_end_a_success_however_it_is_returned() {
    macro_rules! check {
        ($([$($asyncness:tt)?] $returned:ty = |$it:ident| $body:expr => |$call:ident| $read:expr;)*) => {$({
            #[circuit_breaker(breaker = FEED)]
            $($asyncness)? fn guarded($it: &'static [Reply]) -> $returned {
                $body
            }

            let _sandbox = Sandbox::new();
            let read_all = |script| { let $call = guarded(script); read($read) };
            assert_eq!([GOOD, BROKEN, &[]].map(read_all), [GOOD, BROKEN, &[]]);
            FEED.force_open();
            assert_eq!(read_all(GOOD), [REFUSED]);
            let end = FEED.snapshot();
            assert_eq!((totals(&end), end.in_flight), ([2, 1, 0, 0, 1], 0), stringify!($returned));
        })*};
    }

    type Boxed = Pin<Box<dyn Stream<Item = Reply>>>;
    check! {
        [] impl Stream<Item = Reply> + Send = |it| items(it) => |call| call;
        [] BoxStream<'static, Reply> = |it| items(it) => |call| call;
        [] Pin<Box<dyn Stream<Item = Reply>>> = |it| items(it) as Boxed => |call| call;
        [async] impl Stream<Item = Reply> = |it| items(it) => |call| call.flatten_stream();
        [] Result<impl Stream<Item = Reply>, Fault> = |it| Ok(items(it)) => |call| ready(call).map(|it| it).into_stream().try_flatten();
        [async] Result<impl Stream<Item = Reply>, Fault> = |it| Ok(items(it)) => |call| call.into_stream().try_flatten();
        [async] Result<BoxStream<'static, Reply>, Fault> = |it| Ok(items(it)) => |call| call.into_stream().try_flatten();
        [] BoxFuture<'static, Result<BoxStream<'static, Reply>, Fault>> = |it| ready(Ok(items(it))).boxed() => |call| call.into_stream().try_flatten();
    }
}

#[test]
fn a_reader_who_leaves_is_a_success_once_the_dependency_has_answered() {
    let sandbox = Sandbox::new();
    assert_eq!(read(alone(items(BROKEN)).take(1)), [Ok(1)]);
    drop(block_on(opened(Ok(items(BROKEN)))));
    let mut idle = block_on(opened(Ok(stream::pending().boxed()))).unwrap();
    assert_eq!(idle.next().now_or_never(), None);
    sandbox.advance(900 * MILLI);
    drop(idle);
    assert_eq!(totals(&FEED.snapshot()), [3, 0, 0, 0, 0]);

    // Before any answer, it is a dropped call like any other.
    let (unread, mut hung) = (alone(items(GOOD)), alone(stream::pending().boxed()));
    assert_eq!(hung.next().now_or_never(), None);
    sandbox.advance(60 * SECOND);
    drop((unread, hung));
    assert_eq!(totals(&FEED.snapshot()), [3, 1, 0, 1, 0]);
}

#[test]
fn options_concern_only_the_outer_value() {
    #[circuit_breaker(breaker = FEED, failure_if = |_| false, fallback = |_| Ok(items(BROKEN)))]
    fn download(sandbox: &Sandbox, takes: u32) -> Result<BoxStream<'static, Reply>, Fault> {
        sandbox.advance(takes * SECOND);
        Ok(items(BROKEN))
    }

    let sandbox = Sandbox::new();
    read(download(&sandbox, 0).unwrap());
    drop(download(&sandbox, 6));
    let slow_to_read = block_on(opened(Ok(items(GOOD)))).unwrap();
    sandbox.advance(60 * SECOND);
    read(slow_to_read);
    assert!(block_on(opened(Err(Fault::Down))).is_err());
    FEED.force_open();
    read(download(&sandbox, 0).unwrap());
    assert_eq!(totals(&FEED.snapshot()), [1, 3, 0, 0, 1]);
}

#[test]
fn a_stream_that_cannot_be_wrapped_is_judged_by_its_outer_value() {
    struct Labelled(BoxStream<'static, Reply>);

    impl Stream for Labelled {
        type Item = Reply;

        fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Reply>> {
            self.0.poll_next_unpin(cx)
        }
    }

    impl AsRef<str> for Labelled {
        fn as_ref(&self) -> &str {
            "feed"
        }
    }

    #[circuit_breaker(breaker = FEED)]
    fn constrained() -> Result<impl Stream<Item = Reply> + AsRef<str>, Fault> {
        Ok(Labelled(items(BROKEN).boxed()))
    }

    #[circuit_breaker(breaker = FEED)]
    fn infallible() -> Result<impl Stream<Item = u32>, Fault> {
        Ok(stream::iter([1]))
    }

    #[circuit_breaker(breaker = breaker)]
    fn borrowing(breaker: &Breaker) -> Result<BoxStream<'static, u32>, Fault> {
        Ok(stream::iter([1]).boxed())
    }

    let _sandbox = Sandbox::new();
    let _unread = (constrained(), infallible(), borrowing(FEED));
    assert_eq!(totals(&FEED.snapshot()), [3, 0, 0, 0, 0]);
}

#[test]
fn a_stream_alone_takes_failure_if_map_err_and_a_fallback() {
    #[circuit_breaker(breaker = FEED, failure_if = |error| error != "Down", map_err = |why| why.to_string())]
    fn texts() -> impl Stream<Item = Result<u32, String>> {
        items(BROKEN).map_err(|error| format!("{error:?}"))
    }

    #[circuit_breaker(breaker = FEED, fallback = |_| stream::empty())]
    fn optional() -> impl Stream<Item = Reply> {
        items(GOOD)
    }

    #[circuit_breaker(fallback = |_| unreachable!())]
    fn never_refused() -> impl Stream<Item = Reply> {
        items(GOOD)
    }

    let _sandbox = Sandbox::new();
    assert_eq!((block_on(texts().count()), read(never_refused())), (3, GOOD.to_vec()));
    assert_eq!(totals(&FEED.snapshot()), [1, 0, 0, 0, 0]);
    FEED.force_open();
    assert!(block_on(pin!(texts()).next()).unwrap().unwrap_err().ends_with("is forced open"));
    assert_eq!(read(optional()), []);
}

fn half_open() -> Sandbox {
    let sandbox = Sandbox::new();
    fail(FEED, 100);
    sandbox.advance(SECOND);
    sandbox
}

#[test]
fn as_a_probe_its_first_item_decides() {
    for (script, state) in [(BROKEN, State::Closed), (&BROKEN[1..], State::Open)] {
        let _sandbox = half_open();
        let mut endless =
            block_on(opened(Ok(items(script).chain(stream::pending()).boxed()))).unwrap();
        assert_eq!(FEED.state(), State::HalfOpen);
        block_on(endless.next());
        assert_eq!(FEED.state(), state);
    }
}

#[test]
fn an_idle_stream_that_stands_alone_does_not_hold_the_probes_slot() {
    let sandbox = half_open();
    let mut idle = alone(stream::pending().boxed());
    assert_eq!(idle.next().now_or_never(), None);
    assert!(FEED.acquire().is_err());
    sandbox.advance(SECOND);
    succeed(FEED, 1);
    assert_eq!(FEED.state(), State::Closed);
}

#[test]
fn it_holds_a_slot_of_a_fixed_limit_but_not_of_an_automatic_one() {
    for (config, held) in
        [(Config::builder().max_in_flight(5), 1), (Config::builder().max_in_flight("auto"), 0)]
    {
        let (_sandbox, breaker) = sandboxed(config);
        for _ in 0..30 {
            let stream =
                breaker.acquire_owned().unwrap().watch_stream(Reply::Ok(items(GOOD))).unwrap();
            assert_eq!(breaker.snapshot().in_flight, held);
            read(stream);
        }
        assert_eq!((breaker.snapshot().in_flight, breaker.snapshot().successes), (0, 30));
    }
}

#[test]
fn a_permit_watches_a_concrete_stream_or_an_acknowledgement() {
    let _sandbox = Sandbox::new();
    let permit = || FEED.acquire_owned().unwrap();
    read(permit().watch_stream(Reply::Ok(stream::iter(BROKEN.to_vec()))).unwrap());
    assert!(permit().watch_stream(Reply::<stream::Empty<Reply>>::Err(Fault::Down)).is_err());
    for acknowledgement in [Ok(1), Err(Fault::Down)] {
        let watched = permit().watch_future(Reply::Ok(ready(acknowledgement.clone()))).unwrap();
        assert_eq!(block_on(watched), acknowledgement);
    }
    drop(permit().watch_future(Reply::Ok(ready(REFUSED))));
    breaker_runtime::Handle::from(FEED).acquire_owned().unwrap().record(Outcome::Ignored);
    assert_eq!(totals(&FEED.snapshot()), [2, 3, 1, 0, 0]);
}

#[test]
fn a_test_of_items_takes_their_type_from_the_signature() {
    use std::io::{ErrorKind::NotFound, Result};

    #[circuit_breaker(failure_if = |error| error.kind() != NotFound)]
    fn alone() -> impl Stream<Item = Result<u32>> {
        stream::iter([Ok(1)])
    }
    #[circuit_breaker(item_failure_if = |error| error.kind() != NotFound)]
    fn inside() -> Result<impl Stream<Item = Result<u32>>> {
        Ok(stream::iter([Ok(2)]))
    }
    let items = block_on(alone().chain(inside().unwrap()).try_collect::<Vec<_>>());
    assert_eq!(items.unwrap(), [1, 2]);
}
