//! The attribute among other macros, frameworks and unhelpful names.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Outcome, State, circuit_breaker};
use pollster::block_on;
use std::fmt::Display;

#[test]
fn instrument_above_keeps_the_default_name() {
    #[tracing::instrument]
    #[circuit_breaker]
    async fn traced(n: u32) -> Reply {
        Ok(n)
    }

    let _sandbox = Sandbox::new();
    assert_eq!(block_on(traced(4)), Ok(4));
    assert_eq!(
        snapshot("attribute::neighbours::instrument_above_keeps_the_default_name::traced")
            .successes,
        1
    );
}

#[test]
fn a_function_written_from_fragments() {
    macro_rules! endpoint {
        ($vis:vis $name:ident($argument:ident: $ty:ty, $pattern:pat) -> $output:ty, $limit:expr, $fallback:expr, $body:block) => {
            #[circuit_breaker(threshold = $limit, fallback = $fallback)]
            $vis async fn $name($argument: $ty, $pattern: (u32, u32)) -> $output $body
        };
    }
    macro_rules! deferred {
        ($name:ident, $wait:literal, $future:expr) => {
            #[circuit_breaker(threshold = 1, open_for = $wait)]
            fn $name() -> impl Future<Output = Reply> {
                $future
            }
        };
    }
    endpoint!(pub measure(text: String, (a, _)) -> Reply, 1, |_| Ok(text.len() as u32 + a), {
        text.parse().map(|n: u32| n + a).map_err(|_| Fault::Down)
    });
    deferred!(later, "5s", async { Err(Fault::Down) });

    let _sandbox = Sandbox::new();
    let answers = ["7", "x", "abc"].map(|text| block_on(measure(text.into(), (1, 2))));
    assert_eq!(answers, [Ok(8), Err(Fault::Down), Ok(4)]);
    assert_eq!(
        [block_on(later()), block_on(later())],
        [Err(Fault::Down), Err(Fault::Refused(State::Open))]
    );
}

#[allow(dead_code, non_camel_case_types, reason = "these only stand in the way")]
mod hostile_names {
    #![no_implicit_prelude]

    pub struct Ok;
    pub struct Err;
    pub struct Some;
    pub struct Result;
    pub struct Box;
    pub struct Breaker;
    pub struct u64;
    mod core {}
    mod std {}
    mod breaker_runtime {}

    #[::breaker_runtime::circuit_breaker(threshold = 1, timeout = "1h", key = call, fallback = spare, fallback_on = "failure")]
    pub async fn guarded(call: u32, value: u32, why: u32) -> super::Reply {
        super::Reply::Err(if call + value == why {
            super::Fault::Down
        } else {
            super::Fault::Declined
        })
    }

    fn spare(call: u32, value: u32, why: u32) -> super::Reply {
        super::Reply::Ok(call + value + why)
    }
}

#[tokio::test]
async fn among_items_that_shadow_the_prelude() {
    assert_eq!(hostile_names::guarded(1, 2, 3).await, Ok(6));
}

#[tokio::test]
async fn an_axum_handler() {
    use axum::{extract::Path, http::StatusCode};

    fn by_status(status: &StatusCode) -> Outcome {
        if status.is_server_error() { Outcome::Failure } else { Outcome::Success }
    }

    #[circuit_breaker(threshold = 1, key = tenant, classify = by_status, fallback = unavailable)]
    async fn handler(Path(tenant): Path<String>) -> StatusCode {
        if tenant == "sick" { StatusCode::BAD_GATEWAY } else { StatusCode::OK }
    }

    fn unavailable(_: Path<String>) -> StatusCode {
        StatusCode::SERVICE_UNAVAILABLE
    }

    let url = serve(axum::Router::new().route("/{tenant}", axum::routing::get(handler))).await;
    for (tenant, status) in [("sick", 502), ("sick", 503), ("well", 200)] {
        assert_eq!(client().get(format!("{url}/{tenant}")).send().await.unwrap().status(), status);
    }
}

#[test]
fn a_fragment_keeps_its_precedence_wherever_it_stands() {
    macro_rules! doubled {
        ($sum:expr, $shown:ty) => {{
            #[circuit_breaker(name = "doubled", threshold = $sum * 2, fallback = |_| Ok($sum * 2))]
            fn in_options(_: &$shown) -> Reply {
                Err(Fault::Down)
            }
            #[circuit_breaker]
            fn in_body() -> Reply {
                let n = $sum * 2;
                Ok(n)
            }
            #[circuit_breaker]
            async fn after_attributes() -> Reply {
                #![allow(unused_mut)]
                let mut n = $sum * 2;
                Ok(n)
            }
            #[circuit_breaker]
            fn around_a_tail() -> impl Future<Output = Reply> {
                let n = $sum * 2;
                async move {
                    let m = $sum * 2;
                    Ok(n.min(m))
                }
            }

            assert_eq!((0..9).take_while(|_| in_options(&0).is_err()).count(), 6);
            [in_options(&0), in_body(), block_on(after_attributes()), block_on(around_a_tail())]
        }};
    }

    let _sandbox = Sandbox::new();
    assert_eq!(doubled!(1 + 2, dyn Display + Send), [const { Ok(6) }; 4]);
}

#[test]
fn under_async_trait_the_options_see_the_arguments_as_written() {
    struct Id(u32);

    #[async_trait::async_trait]
    trait Lookup {
        async fn find(&mut self, id: Id, notes: Vec<u32>, pair: &(u32, u32)) -> Reply<String>;
    }

    #[async_trait::async_trait]
    impl Lookup for String {
        #[circuit_breaker(
            name = "lookup",
            key = id + a,
            failure_if = self::Fault::is_technical,
            fallback_on = "failure",
            fallback = |_| { notes.push(id); Ok(format!("{self} {notes:?}")) },
        )]
        async fn find(
            &mut self,
            Id(id): Id,
            mut notes: Vec<u32>,
            &(a, _): &(u32, u32),
        ) -> Reply<String> {
            self.push_str(&notes.len().to_string());
            Err(Fault::Down)
        }
    }

    let _sandbox = Sandbox::new();
    assert_eq!(
        block_on(String::from("saw ").find(Id(7), vec![1], &(2, 0))).unwrap(),
        "saw 1 [1, 7]"
    );
    assert_eq!(snapshot("lookup[9]").failures, 1);
}
