//! The attribute fits any function: each kind gives what its unannotated twin gives, and is counted.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, State, breaker, circuit_breaker};
use pollster::block_on;
use std::{error::Error, fmt::Display, io, pin::Pin, sync::Arc};

static SEEN: &Breaker = breaker!(threshold = 100);

/// Defines the items twice, as `plain` and `guarded`, then checks that `$run` gives the same in
/// both, and that the breaker counted the successes and failures given.
macro_rules! twins {
    ($test:ident counts $counts:tt, $($(#[$outer:meta])* [$($head:tt)*] { $($(#[$inner:meta])* [$($function:tt)*])* })* run $run:expr) => {
        #[test]
        fn $test() {
            let plain = {
                $($(#[$outer])* $($head)* { $($(#[$inner])* $($function)*)* })*
                format!("{:?}", $run)
            };
            let _sandbox = Sandbox::new();
            let guarded = {
                $($(#[$outer])* $($head)* { $(#[circuit_breaker(breaker = SEEN)] $(#[$inner])* $($function)*)* })*
                format!("{:?}", $run)
            };
            assert_eq!(guarded, plain);
            assert_eq!((SEEN.snapshot().successes, SEEN.snapshot().failures), $counts);
        }
    };
}

twins! { receivers counts (9, 0),
    #[derive(Debug, Default)]
    [struct Shelf { items: Vec<u32> } impl Shelf] {
        [fn shared(&self) -> Reply<&[u32]> { Ok(&self.items) }]
        [fn borrow(&mut self) -> Reply<&mut u32> { self.items.push(1); Ok(&mut self.items[0]) }]
        [async fn borrow_async(&mut self) -> Reply<&mut Vec<u32>> { Ok(&mut self.items) }]
        [fn owned(self) -> Reply<Vec<u32>> { Ok(self.items) }]
        [async fn changed(mut self, item: u32) -> Reply<Self> { self.items.push(item); Ok(self) }]
        [async fn counted(self: Arc<Self>) -> Reply<usize> { Ok(Arc::strong_count(&self)) }]
        [fn pinned(mut self: Pin<&mut Self>) -> Reply<Option<u32>> { Ok(self.items.pop()) }]
        [fn new() -> Reply<Self> { Ok(Self { items: Self::default().items }) }]
        [fn boxed(self: Box<Self>) -> Reply<Box<Self>> { Ok(self) }]
    }
    run {
        let mut shelf = Shelf::new().unwrap();
        *shelf.borrow().unwrap() += 1;
        block_on(shelf.borrow_async()).unwrap().push(3);
        let seen = (shelf.shared().unwrap().to_vec(), Pin::new(&mut shelf).pinned());
        let others = (block_on(Arc::new(Shelf::default()).counted()), Box::new(Shelf::default()).boxed());
        (seen, others, block_on(shelf.changed(9)).unwrap().owned())
    }
}

twins! { traits counts (4, 0),
    [trait Store: Default] {
        [fn provided(&self) -> Reply<Self> { Ok(Self::default()) }]
        [async fn native(&self, n: u32) -> Reply { Ok(n + 1) }]
        [fn overridden(&self) -> Reply { Ok(0) }]
    }
    [impl Store for u8] { [fn overridden(&self) -> Reply { Ok((*self).into()) }] }
    [impl Store for u16] { [async fn native(&self, n: u32) -> Reply { Ok(n + u32::from(*self)) }] }
    run (7u8.provided(), block_on(7u8.native(1)), 7u8.overridden(), block_on(7u16.native(1)))
}

twins! { async_trait_methods counts (2, 1),
    #[async_trait::async_trait] [trait Remote: Send + Sync] {
        [async fn get(&self, key: &str) -> Reply<String> { Ok(key.to_uppercase()) }]
        [async fn put(&mut self, _: String, (a, b): (u32, u32)) -> Reply { Ok(a + b) }]
    }
    #[async_trait::async_trait] [impl Remote for u32] {
        [async fn put(&mut self, text: String, (a, _): (u32, u32)) -> Reply {
            *self += a;
            text.parse().map_err(|_| Fault::Down)
        }]
    }
    run {
        let remote: &mut dyn Remote = &mut 1;
        let put = block_on(remote.put("5".into(), (1, 2)));
        (put, block_on(remote.get("a")), block_on(remote.put("x".into(), (1, 2))))
    }
}

twins! { parameters counts (4, 0),
    [struct Free; impl Free] {
        [fn kinds(mut a: String, (b, c): (u32, u32), _: String, &d: &u32, r#type: u32) -> Reply<String> {
            a.push('!');
            Ok(format!("{a}{b}{c}{d}{}", r#type))
        }]
        [async fn configured(#[cfg(any())] gone: Missing, #[cfg(test)] here: String) -> Reply<String> { Ok(here) }]
        [async fn anything(text: impl Display, [first, ..]: [String; 2]) -> Reply<String> { Ok(format!("{text}{first}")) }]
        [fn referenced((ref mut list, n): (Vec<u32>, u32)) -> Reply<usize> { list.push(n); Ok(list.len()) }]
    }
    run (
        Free::kinds("a".into(), (1, 2), "b".into(), &3, 4),
        block_on(Free::configured("here".into())),
        block_on(Free::anything(1.5, ["x".into(), "y".into()])),
        Free::referenced((vec![], 1)),
    )
}

twins! { return_types counts (8, 0),
    [struct Free; impl Free] {
        [fn alias() -> io::Result<u8> { Ok(1) }]
        [fn opaque(n: u32) -> Reply<impl Iterator<Item = u32>> { Ok(0..n) }]
        [async fn opaque_async(n: u32) -> Reply<impl Display> { Ok(n) }]
        [fn coerced(text: bool) -> Reply<Box<dyn Display>> { if text { return Ok(Box::new("a")); } Ok(Box::new(1)) }]
        [async fn coerced_async(text: bool) -> Reply<Box<dyn Display>> { if text { return Ok(Box::new("a")); } Ok(Box::new(1)) }]
        [fn generic<T, const N: usize>() -> Reply<[T; N]> where T: Copy + Default { Ok([T::default(); N]) }]
        [async fn longer<'a>(a: &'a str, b: &'a str) -> Reply<&'a str> { Ok(a.max(b)) }]
        [fn elided(text: &mut String) -> Reply<std::str::Chars<'_>> { text.push('c'); Ok(text.chars()) }]
    }
    run (
        (Free::alias().ok(), Free::opaque(3).map(Iterator::sum::<u32>), Free::generic::<u8, 2>()),
        block_on(Free::opaque_async(3)).map(|it| it.to_string()),
        Free::coerced(true).map(|it| it.to_string()),
        block_on(Free::coerced_async(false)).map(|it| it.to_string()),
        (block_on(Free::longer("a", "b")), Free::elided(&mut "ab".into()).map(Iterator::count)),
    )
}

twins! { every_way_out counts (1, 5),
    [struct Free; impl Free] {
        [fn question(text: &str) -> Result<u32, Box<dyn Error>> { Ok(text.parse::<u32>()? + 1) }]
        [async fn question_async(text: &str) -> anyhow::Result<u32> { Ok(text.parse::<u32>()? + 1) }]
        [fn bail() -> anyhow::Result<()> { anyhow::bail!("no") }]
        [async fn endless(mut n: u32) -> Reply { loop { n += 1; if n == 3 { return Err(Fault::Down); } } }]
        [fn inner() -> Reply { #![allow(unused_variables)] let unused = 1; Err(Fault::Down) }]
    }
    run (
        (Free::question("1").ok(), Free::question("x").ok(), block_on(Free::question_async("x")).ok()),
        (Free::bail().ok(), block_on(Free::endless(0)), Free::inner()),
    )
}

type Boxed<'a> = Pin<Box<dyn Future<Output = Reply> + Send + 'a>>;

twins! { plain_functions_that_end_in_an_async_block counts (2, 2),
    [struct Free; impl Free] {
        [fn bare(text: &str) -> impl Future<Output = Reply> + use<> {
            let text = text.to_owned();
            async move { text.parse().map_err(|_| Fault::Down) }
        }]
        [fn boxed(n: &u32) -> Pin<Box<dyn Future<Output = Reply> + '_>> { Box::pin(async { Ok(*n) }) }]
        [fn aliased(n: u32) -> Boxed<'static> { std::boxed::Box::pin(async move { Ok(n.checked_sub(1).ok_or(Fault::Down)? + 1) }) }]
    }
    run {
        drop(Free::bare("never polled"));
        [block_on(Free::bare("x")), block_on(Free::boxed(&1)), block_on(Free::aliased(0)), block_on(Free::aliased(1))]
    }
}

twins! { instrument_below counts (2, 0),
    [struct Free; struct Secret(u32); impl Free] {
        #[tracing::instrument(skip(n, _unused), ret)]
        [async fn traced(Secret(n): Secret, _: Secret, _unused: Secret, name: &str) -> Reply { Ok(n) }]
        #[tracing::instrument(err(Debug))]
        [fn traced_sync(n: u32) -> Reply { Ok(n) }]
    }
    run (block_on(Free::traced(Secret(1), Secret(2), Secret(3), "a")), Free::traced_sync(2))
}

#[test]
#[expect(unsafe_code, reason = "an `unsafe fn` is the case under test")]
fn an_unsafe_function() {
    #[circuit_breaker(breaker = SEEN)]
    unsafe fn read(pointer: *const u32) -> Reply {
        // SAFETY: the caller passes a valid pointer.
        Ok(unsafe { *pointer })
    }

    let _sandbox = Sandbox::new();
    // SAFETY: a reference is a valid pointer.
    assert_eq!(unsafe { read(&5) }, Ok(5));
    assert_eq!(SEEN.snapshot().successes, 1);
}

#[test]
fn each_value_can_have_its_own_breaker() {
    struct Client {
        breaker: Arc<Breaker>,
        shared: &'static Breaker,
        calls: u32,
    }

    impl Client {
        #[circuit_breaker(breaker = self.breaker, failure_if = |error| self.minds(error))]
        async fn send(&mut self) -> Reply {
            self.count();
            Err(Fault::Down)
        }

        #[circuit_breaker(breaker = self.breaker)]
        fn peek(&self) -> Reply {
            Ok(self.calls)
        }

        #[circuit_breaker(breaker = self.shared)]
        fn into_calls(self) -> Reply {
            Ok(self.calls)
        }

        #[circuit_breaker(breaker = self.breaker)]
        fn detached(&self) -> impl Future<Output = Reply> + use<> {
            async { Ok(0) }
        }

        fn count(&mut self) {
            self.calls += 1;
        }

        fn minds(&self, error: &Fault) -> bool {
            error.is_technical()
        }
    }

    let _sandbox = Sandbox::new();
    let config = || Config::builder().threshold(1).build().unwrap();
    let [mut a, b] = [(); 2].map(|()| Client {
        breaker: Breaker::new("client", config()),
        shared: SEEN,
        calls: 0,
    });
    assert_eq!(block_on(a.send()), Err(Fault::Down));
    assert_eq!((a.peek(), b.peek()), (Err(Fault::Refused(State::Open)), Ok(0)));
    let detached = a.detached();
    assert_eq!(a.into_calls(), Ok(1));
    assert_eq!(block_on(detached), Err(Fault::Refused(State::Open)));
}

twins! { a_cursor_that_is_reassigned counts (1, 0),
    [struct Free; impl Free] {
        [fn fill(mut rest: &mut [u8]) -> Reply<()> {
            while !rest.is_empty() { rest[0] = rest.len() as u8; rest = &mut rest[1..]; }
            Ok(())
        }]
    }
    run {
        let mut bytes = [0; 3];
        (Free::fill(&mut bytes), bytes)
    }
}

#[test]
#[deny(non_snake_case, unfulfilled_lint_expectations, unused_variables)]
fn lint_attributes_on_parameters_still_apply() {
    #[circuit_breaker]
    fn lax(
        #[allow(non_snake_case)] Text: String,
        #[expect(unused_variables)] spare: String,
        #[cfg_attr(test, allow(unused_variables))] other: String,
    ) -> Reply<String> {
        Ok(Text)
    }

    assert_eq!(lax("a".into(), "b".into(), "c".into()).unwrap(), "a");
}
