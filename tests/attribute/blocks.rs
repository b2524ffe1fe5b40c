//! One attribute on an `impl` block.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, State, circuit_breaker, find};
use futures_util::{FutureExt, Stream, StreamExt, future::BoxFuture, stream};
use pollster::block_on;
use std::{future::pending, sync::Arc};

struct Client {
    answer: Reply,
}

#[circuit_breaker(threshold = 3, open_for = "1m", timeout = "2s", failure_if = Fault::is_technical)]
impl Client {
    const DEFAULT: u32 = 7;

    fn new(answer: Reply) -> Result<Self, Fault> {
        Ok(Self { answer })
    }

    fn get(&self) -> Result<u32, Fault> {
        self.answer.clone()
    }

    async fn get_twice(&self) -> Result<u32, Fault> {
        Ok(self.get()? + self.later().await?)
    }

    fn later(&self) -> BoxFuture<'_, Result<u32, Fault>> {
        async { self.get() }.boxed()
    }

    fn rows(&self) -> impl Stream<Item = Result<u32, Fault>> {
        stream::repeat_with(|| self.get()).take(5)
    }

    fn aliased(&self) -> Reply {
        Ok(1)
    }

    #[circuit_breaker(fallback = |_| Ok(Self::DEFAULT), timeout = "5s")]
    async fn hang(&self) -> Reply {
        pending().await
    }

    #[circuit_breaker(skip)]
    fn close(self) -> Result<u32, Fault> {
        self.answer
    }

    fn is_well(&self) -> bool {
        self.answer.is_ok()
    }

    fn state(&self) -> State {
        find("attribute::blocks::Client").unwrap().state()
    }
}

fn counted() -> [u64; 5] {
    totals(&snapshot("attribute::blocks::Client"))
}

#[tokio::test]
async fn its_methods_share_one_breaker_and_the_rest_are_left_alone() {
    let _sandbox = Sandbox::new();
    let client = Client::new(Err(Fault::Down)).unwrap();
    assert!(client.get().is_err() && client.later().await.is_err());
    assert!(client.rows().next().await.unwrap().is_err());
    assert_eq!(client.state(), State::Open);

    let refused = Err(Fault::Refused(State::Open));
    assert_eq!(
        [client.get(), client.get_twice().await, client.aliased()],
        [(); 3].map(|()| refused.clone())
    );
    assert_eq!((client.hang().await, client.is_well()), (Ok(7), false));
    assert_eq!(Client::new(Ok(1)).unwrap().close(), Ok(1));
    assert_eq!(counted(), [0, 3, 0, 0, 4]);
}

#[tokio::test]
async fn a_method_that_calls_another_counts_once() {
    let _sandbox = Sandbox::new();
    let [well, down] = [Ok(1), Err(Fault::Down)].map(|answer| Client { answer });
    assert_eq!(well.get_twice().await, Ok(2));
    assert!(down.get_twice().await.is_err() && down.get_twice().await.is_err());
    assert_eq!((down.state(), counted()), (State::Closed, [1, 2, 0, 0, 0]));
    assert_eq!(snapshot("attribute::blocks::Client").in_flight, 0);
}

#[tokio::test(start_paused = true)]
async fn a_methods_own_option_replaces_the_blocks() {
    let (_sandbox, start) = (Sandbox::new(), tokio::time::Instant::now());
    assert_eq!(Client { answer: Ok(1) }.hang().await, Err(Fault::TimedOut));
    assert_eq!(start.elapsed(), 5 * SECOND);
}

#[async_trait::async_trait]
trait Store {
    async fn load(&self, key: String) -> Result<u32, Fault>;
    async fn name(&self) -> &'static str;
}

macro_rules! store {
    ($(#[$attribute:meta])* $name:ident) => {
        struct $name;

        $(#[$attribute])*
        impl Store for $name {
            async fn load(&self, key: String) -> Result<u32, Fault> {
                key.parse().map_err(|_| Fault::Down)
            }

            async fn name(&self) -> &'static str {
                "store"
            }
        }
    };
}

store!(
    #[circuit_breaker]
    #[async_trait::async_trait]
    Above
);
store!(
    #[async_trait::async_trait]
    #[circuit_breaker]
    Below
);

#[test]
fn async_trait_may_stand_on_either_side() {
    let _sandbox = Sandbox::new();
    for (store, name) in [(&Above as &dyn Store, "Above"), (&Below, "Below")] {
        drop(store.load("never polled".into()));
        assert_eq!(
            ["1", "x"].map(|key| block_on(store.load(key.into()))),
            [Ok(1), Err(Fault::Down)]
        );
        assert_eq!(block_on(store.name()), "store");
        let name = format!("<attribute::blocks::{name} as Store>");
        assert_eq!(totals(&snapshot(&name)), [1, 1, 0, 0, 0]);
    }
}

#[test]
fn blocks_share_a_breaker_or_keep_one_for_each_key_and_may_be_generic() {
    struct Replica<T> {
        breaker: Arc<Breaker>,
        host: T,
    }

    #[circuit_breaker(breaker = self.breaker)]
    impl<T> Replica<T> {
        fn write(&mut self) -> std::result::Result<u32, Fault> {
            Err(Fault::Down)
        }
    }

    #[circuit_breaker(breaker = self.breaker)]
    impl<T: Clone> Replica<T> {
        fn read(&self) -> std::io::Result<T>
        where
            T: Sized,
        {
            Ok(self.host.clone())
        }
    }

    #[circuit_breaker(key = self.host)]
    impl<T: std::fmt::Display + std::hash::Hash + Eq> Replica<T> {
        fn ping(&self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let _sandbox = Sandbox::new();
    let breaker = Breaker::new("replica", Config::builder().threshold(1).build().unwrap());
    let mut replica = Replica { breaker, host: "a" };
    assert!(replica.write().is_err() && replica.read().is_err() && replica.ping().is_ok());
    assert_eq!(snapshot("attribute::blocks::Replica[a]").successes, 1);
}

#[test]
fn a_methods_attribute_works_inside_cfg_attr() {
    struct Client;

    #[circuit_breaker(name = "conditional")]
    impl Client {
        #[cfg_attr(test, circuit_breaker(skip))]
        fn skipped(&self) -> Result<u32, Fault> {
            Ok(1)
        }

        #[cfg_attr(not(test), circuit_breaker(skip))]
        fn guarded(&self) -> Result<u32, Fault> {
            Ok(2)
        }

        #[cfg_attr(all(test, true), inline, cfg_attr(test, circuit_breaker(fallback = Self::skipped)))]
        fn with_fallback(&self) -> Result<u32, Fault> {
            Ok(3)
        }

        #[circuit_breaker(fallback = Self::elsewhere)]
        fn with_guarded_fallback(&self) -> Result<u32, Fault> {
            Ok(4)
        }

        #[circuit_breaker(breaker = breaker_runtime::breaker!())]
        fn elsewhere(&self) -> Result<u32, Fault> {
            Ok(5)
        }
    }

    let _sandbox = Sandbox::new();
    breaker_runtime::find("conditional").unwrap().force_open();
    assert_eq!(
        [Client.skipped(), Client.guarded()],
        [Ok(1), Err(Fault::Refused(State::ForcedOpen))]
    );
    assert_eq!([Client.with_fallback(), Client.with_guarded_fallback()], [Ok(1), Ok(5)]);
}
