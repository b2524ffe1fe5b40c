//! A plain `fn` may return a future in any way.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Cause, State, breaker, circuit_breaker};
use futures_util::future::{BoxFuture, LocalBoxFuture, ready};
use futures_util::{FutureExt, TryFutureExt};
use pollster::block_on;
use std::{future::pending, pin::Pin, sync::Arc};

static SEEN: &Breaker = breaker!(threshold = 100, slow_call = "5s");

async fn work(n: u32) -> Reply {
    if n == 0 { Err(Fault::Down) } else { Ok(n) }
}

type Later<'a, T> = BoxFuture<'a, Reply<T>>;
type ReplyFuture<'a, T> = BoxFuture<'a, Reply<T>>;

#[test]
fn its_awaited_result_counts_however_it_is_made() {
    macro_rules! check {
        ($($returned:ty = |$n:ident| $body:expr;)*) => {$({
            #[circuit_breaker(breaker = SEEN)]
            fn guarded($n: u32) -> $returned {
                $body
            }

            let _sandbox = Sandbox::new();
            assert_eq!([1, 0].map(guarded).map(block_on), [Ok(1), Err(Fault::Down)]);
            SEEN.force_open();
            assert_eq!(block_on(guarded(1)), Err(Fault::Refused(State::ForcedOpen)));
            assert_eq!(totals(&SEEN.snapshot()), [1, 1, 0, 0, 1], stringify!($returned));
        })*};
    }

    check! {
        impl Future<Output = Reply> + Send + Sync = |n| work(n);
        impl Future<Output = Reply> + Unpin = |n| work(n).boxed();
        Pin<Box<dyn Future<Output = Reply>>> = |n| Box::pin(work(n));
        Pin<Box<dyn Future<Output = Reply> + Send + Sync>> = |n| Box::pin(work(n));
        Box<dyn Future<Output = Reply> + Send + Unpin> = |n| Box::new(work(n).boxed());
        BoxFuture<'static, Reply> = |n| async move { work(n).await }.boxed();
        LocalBoxFuture<'static, Reply> = |n| ready(Ok(n)).and_then(work).boxed_local();
        Later<'static, u32> = |n| (async move { work(n).await }).boxed();
        ReplyFuture<'static, u32> = |n| work(n).boxed();
        BoxFuture<'static, Reply> = |n| {
            if n == 0 {
                return Box::pin(ready(Err(Fault::Down)));
            }
            Box::pin(work(n))
        };
    }
}

#[test]
fn it_is_admitted_when_called_and_when_refused_none_of_its_body_runs() {
    #[circuit_breaker(breaker = SEEN)]
    fn send(sent: &mut u32) -> impl Future<Output = Reply> + use<> {
        *sent += 1;
        async { Ok(1) }
    }

    let (_sandbox, mut sent) = (Sandbox::new(), 0);
    let admitted = send(&mut sent);
    SEEN.force_open();
    let refused = send(&mut sent);
    SEEN.reset();
    assert_eq!([admitted, refused].map(block_on), [Ok(1), Err(Fault::Refused(State::ForcedOpen))]);
    assert_eq!(sent, 1);
}

#[tokio::test(start_paused = true)]
async fn its_clocks_start_at_its_first_poll_and_dropped_unpolled_it_is_cancelled() {
    #[circuit_breaker(breaker = SEEN, timeout = "10s")]
    fn nap(seconds: u32) -> impl Future<Output = Reply> {
        async move { Ok(seconds) }
            .then(move |reply| tokio::time::sleep(seconds * SECOND).map(|()| reply))
    }

    let _sandbox = Sandbox::following_tokio();
    for is_probe in [false, true] {
        if is_probe {
            fail(SEEN, 100);
            SEEN.probe_now();
        }
        let (before, late) = (SEEN.snapshot(), nap(1));
        tokio::time::sleep(60 * SECOND).await;
        let never = nap(1);
        tokio::time::sleep(60 * SECOND).await;
        drop(never);
        assert_eq!(late.await, Ok(1));
        let after = SEEN.snapshot();
        assert_eq!((after.failures, after.cancelled), (before.failures, before.cancelled + 1));
        assert_eq!((after.state, after.in_flight), (State::Closed, 0));
    }
    assert_eq!(nap(11).await, Err(Fault::TimedOut));
}

#[test]
fn a_fallback_function_takes_the_arguments_at_once() {
    struct Pool(Arc<u32>);

    impl Pool {
        #[circuit_breaker(breaker = SEEN, fallback = Self::spare)]
        fn take(&self, key: u8, data: String) -> impl Future<Output = Reply> + 'static + use<> {
            let (shared, key, bytes) = (self.0.clone(), u32::from(key), data.into_bytes());
            async move { Ok(*shared + key + bytes.len() as u32) }
        }

        fn spare(&self, key: u8, data: String) -> Reply {
            Ok(100 + u32::from(key) + data.len() as u32)
        }
    }

    trait Store {
        #[circuit_breaker(breaker = SEEN, fallback = Self::spare)]
        fn skip(&mut self) -> Pin<Box<dyn Future<Output = Reply> + Send + '_>> {
            Box::pin(pending())
        }

        fn spare(&mut self) -> BoxFuture<'static, Reply> {
            work(7).boxed()
        }
    }

    impl Store for std::rc::Rc<()> {}

    let _sandbox = Sandbox::new();
    let take = || Pool(1.into()).take(2, "abc".into());
    assert_eq!(block_on(take()), Ok(6));
    SEEN.force_open();
    assert_eq!([block_on(take()), block_on(std::rc::Rc::new(()).skip())], [Ok(105), Ok(7)]);
}

#[test]
fn a_fallback_closure_may_await_and_may_follow_a_failure() {
    #[circuit_breaker(breaker = SEEN, fallback = async |_| work(text.len() as u32).await)]
    fn parse(text: String) -> impl Future<Output = Reply> {
        async move { text.parse().map_err(|_| Fault::Down) }
    }

    #[circuit_breaker(breaker = SEEN, fallback_on = "failure", fallback = |cause| {
        Ok(text.len() as u32 + u32::from(matches!(cause, Cause::Failed(_))))
    })]
    fn fetch(text: &str) -> BoxFuture<'_, Reply> {
        async move { text.parse().map_err(|_| Fault::Down) }.boxed()
    }

    let _sandbox = Sandbox::new();
    assert_eq!([block_on(parse("12".into())), block_on(fetch("xy"))], [Ok(12), Ok(3)]);
    SEEN.force_open();
    assert_eq!([block_on(parse("12".into())), block_on(fetch("xy"))], [Ok(2), Ok(2)]);
}

#[test]
fn an_error_that_is_not_send_leaves_the_future_send_and_imports_hide_nothing() {
    enum Kind {
        Reply,
    }

    #[circuit_breaker]
    fn local() -> BoxFuture<'static, Result<u32, Box<dyn std::error::Error>>> {
        async { Ok(1) }.boxed()
    }

    #[circuit_breaker]
    fn importing() -> impl Future<Output = Reply> {
        use Kind::*;
        let _ = Reply;
        async { Ok(1) }
    }

    assert_eq!((block_on(local()).unwrap(), block_on(importing())), (1, Ok(1)));
}

#[test]
fn it_may_borrow_through_a_self_that_is_a_reference() {
    trait Acquire<'a> {
        fn acquire(self) -> BoxFuture<'a, Reply<&'a mut u32>>;
    }

    #[circuit_breaker]
    impl<'a> Acquire<'a> for &'a mut Box<u32> {
        fn acquire(self) -> BoxFuture<'a, Result<&'a mut u32, Fault>> {
            Box::pin(ready(Ok(&mut **self)))
        }
    }

    let _sandbox = Sandbox::new();
    assert_eq!(block_on(Box::new(7).acquire()), Ok(&mut 7));
}
