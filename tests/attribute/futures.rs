//! A guarded future is as `Send` as its twin, hardly larger, and needs no particular executor.

use crate::common::*;
use breaker_runtime::{Breaker, Config, Rejected, circuit_breaker};
use std::{error::Error, hint::black_box, rc::Rc};

/// Whether the expression's type is `Send`: the inherent method wins where its bound holds.
macro_rules! is_send {
    ($value:expr) => {{
        struct Probe<T>(T);
        #[allow(dead_code, reason = "one of the two methods loses")]
        impl<T: Send> Probe<T> {
            fn is_send(&self) -> bool {
                true
            }
        }
        #[allow(dead_code, reason = "one of the two methods loses")]
        trait Otherwise {
            fn is_send(&self) -> bool {
                false
            }
        }
        impl<T> Otherwise for Probe<T> {}
        Probe($value).is_send()
    }};
}

async fn step() {}

#[test]
fn a_return_value_that_is_not_send_leaves_the_future_send() {
    type Local = Result<Rc<u32>, Box<dyn Error>>;

    fn spare() -> Local {
        Ok(Rc::new(0))
    }

    async fn spare_async() -> Local {
        spare()
    }

    macro_rules! check {
        ($($options:tt)*) => {{
            #[circuit_breaker($($options)*)]
            async fn guarded() -> Local {
                step().await;
                Ok(Rc::new(1))
            }
            assert!(is_send!(guarded()), stringify!($($options)*));
        }};
    }

    check!(threshold = 3);
    check!(timeout = "1s");
    check!(fallback = spare);
    check!(fallback = spare_async);
    check!(fallback = |_why| spare());
    check!(fallback = spare, fallback_on = "failure", timeout = "1s");
    check!(fallback = spare_async, fallback_on = "failure");
    check!(fallback = async |_| spare_async().await, fallback_on = "failure");
    check!(key = Rc::new(1), failure_if = |error| error.is::<Rejected>());
}

#[test]
fn a_body_that_is_not_send_is_accepted_and_stays_so() {
    #[circuit_breaker]
    async fn guarded() -> Reply {
        let held = Rc::new(1);
        step().await;
        Ok(*held)
    }

    assert!(!is_send!(guarded()));
    assert_eq!(pollster::block_on(guarded()), Ok(1));
}

#[test]
fn arguments_kept_for_a_fallback_need_not_be_sync() {
    struct Counter(std::cell::Cell<u32>);

    impl Counter {
        #[circuit_breaker(fallback = |_| Ok(step_by()), fallback_on = "failure")]
        async fn next(&mut self, step_by: Box<dyn Fn() -> u32 + Send>) -> Reply {
            step().await;
            Ok(self.0.get() + step_by())
        }
    }

    assert!(is_send!(Counter(1.into()).next(Box::new(|| 1))));
}

#[test]
fn permits_are_send() {
    let breaker = Breaker::new("send", Config::default());
    assert!(is_send!(breaker.acquire()));
    assert!(is_send!(breaker.call_async(async { Reply::Ok(1) })));
    assert!(is_send!(breaker.acquire_owned()));
}

#[test]
fn a_future_grows_by_at_most_128_bytes() {
    struct Large([u8; 4096]);

    macro_rules! check {
        ($($options:tt)*) => {{
            async fn body(large: &Large, text: &str, owned: &[u8]) -> Reply {
                let buffer = [large.0[0]; 2048];
                step().await;
                Ok(black_box(&buffer).len() as u32 + (text.len() + owned.len()) as u32)
            }

            async fn plain(large: Large, text: &str, owned: Vec<u8>) -> Reply {
                body(&large, text, &owned).await
            }

            #[circuit_breaker($($options)*)]
            async fn guarded(large: Large, text: &str, owned: Vec<u8>) -> Reply {
                body(&large, text, &owned).await
            }

            let plain = size_of_val(&plain(Large([0; 4096]), "", vec![]));
            let guarded = size_of_val(&guarded(Large([0; 4096]), "", vec![]));
            assert!(guarded <= plain + 128, "{guarded} against {plain}: {}", stringify!($($options)*));
        }};
    }

    fn spare(_: Large, _: &str, _: Vec<u8>) -> Reply {
        Ok(0)
    }

    check!(threshold = 3);
    check!(key = "host");
    check!(fallback = spare);
    check!(fallback = |_| Ok(0));
    check!(fallback = spare, fallback_on = "failure");

    let breaker = Breaker::new("size", Config::default());
    let large = [0u8; 4096];
    let body = async move { Reply::Ok(large.len() as u32) };
    assert!(size_of_val(&body) + 128 >= size_of_val(&breaker.call_async(body)));
}

/// Guarded functions that each await the next, declared with the callee before or after its caller.
macro_rules! chain {
    ($order:ident: $last:ident) => {
        #[circuit_breaker(timeout = "1h")]
        async fn $last() -> Reply { Ok(1) }
    };
    (callees_first: $outer:ident $inner:ident $($rest:ident)*) => {
        chain!(callees_first: $inner $($rest)*);
        #[circuit_breaker(timeout = "1h")]
        async fn $outer() -> Reply { Ok($inner().await? + 1) }
    };
    (callers_first: $outer:ident $inner:ident $($rest:ident)*) => {
        #[circuit_breaker(timeout = "1h")]
        async fn $outer() -> Reply { Ok($inner().await? + 1) }
        chain!(callers_first: $inner $($rest)*);
    };
}

mod twenty {
    use super::*;

    chain!(callees_first: a b c d e f g h i j k l m n o p q r s t);

    #[tokio::test]
    async fn nested_calls_compile_at_the_default_limits() {
        assert!(is_send!(a()));
        assert_eq!(a().await, Ok(20));
    }
}

// In this order rustc lays out the whole chain in one recursion of at most 128 levels. Each guarded
// call takes nine, and any `async fn` that awaits an async block would take eight.
mod thirteen {
    use super::*;

    chain!(callers_first: a b c d e f g h i j k l m);

    #[tokio::test]
    async fn nested_calls_compile_when_callers_are_declared_first() {
        assert_eq!(a().await, Ok(13));
    }
}

#[tokio::test]
async fn a_debug_build_needs_at_most_two_and_a_half_times_the_stack() {
    async fn stack_pointer() -> Reply<usize> {
        let here = 0u8;
        Ok(black_box(&raw const here).addr())
    }

    macro_rules! stack_of_three_levels {
        (@ $name:ident $callee:ident $($attribute:tt)*) => {
            $($attribute)*
            async fn $name() -> Reply<usize> {
                let buffer = [0u8; 8192];
                let address = $callee().await;
                black_box(&buffer);
                address
            }
        };
        ($($attribute:tt)*) => {{
            stack_of_three_levels!(@ outer middle $($attribute)*);
            stack_of_three_levels!(@ middle inner $($attribute)*);
            stack_of_three_levels!(@ inner stack_pointer $($attribute)*);
            let (top, future) = (stack_pointer().await.unwrap(), Box::pin(outer()));
            top - future.await.unwrap()
        }};
    }

    let bare = stack_of_three_levels!();
    for guarded in [
        stack_of_three_levels!(#[circuit_breaker]),
        stack_of_three_levels!(#[circuit_breaker(timeout = "1h")]),
    ] {
        assert!(guarded * 2 <= bare * 5, "{guarded} bytes against {bare}");
    }
}
