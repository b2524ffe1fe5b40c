//! When a fallback runs, and what it gets.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Cause, Outcome, Rejected, State, breaker, circuit_breaker};
use pollster::block_on;
use std::{fmt::Display, future::pending};

static PROVIDER: &Breaker = breaker!(threshold = 2, slow_call = "5s");

fn forced_open() -> Sandbox {
    let sandbox = Sandbox::new();
    PROVIDER.force_open();
    sandbox
}

#[test]
fn by_default_it_runs_only_when_the_body_did_not() {
    #[circuit_breaker(breaker = PROVIDER, fallback = |why: Rejected| Ok(why.state().to_string()))]
    fn pay() -> Reply<String> {
        Err(Fault::Down)
    }

    let sandbox = Sandbox::new();
    assert_eq!([pay(), pay(), pay()], [Err(Fault::Down), Err(Fault::Down), Ok("open".into())]);

    sandbox.advance(30 * SECOND);
    let _probe = PROVIDER.acquire().unwrap();
    assert_eq!(pay(), Ok("half-open".into()), "also while a probe is out");
}

#[test]
fn a_function_gets_the_arguments_whatever_their_patterns() {
    struct Shop(u32);

    impl Shop {
        #[circuit_breaker(breaker = PROVIDER, fallback = Self::spare)]
        async fn price(
            &mut self,
            mut r#type: String,
            (a, _): (u32, String),
            _: Vec<u32>,
            #[cfg(any())] gone: Missing,
            shown: impl Display,
        ) -> Reply<String> {
            r#type.clear();
            Ok(format!("{a}{shown}"))
        }

        async fn spare(
            &mut self,
            kind: String,
            pair: (u32, String),
            list: Vec<u32>,
            shown: impl Display,
        ) -> Reply<String> {
            Ok(format!("{} {kind} {pair:?} {list:?} {shown}", self.0))
        }
    }

    let _sandbox = forced_open();
    let answer = block_on(Shop(1).price("tea".into(), (2, "b".into()), vec![3], 4));
    assert_eq!(answer.unwrap(), r#"1 tea (2, "b") [3] 4"#);
}

#[test]
fn a_closure_sees_the_arguments_and_may_await_or_return_early() {
    #[circuit_breaker(breaker = PROVIDER, fallback = async |_| {
        let n: u32 = async { text.parse().map_err(|_| Fault::Declined) }.await?;
        Ok(Box::new(n + extra))
    })]
    async fn parse((text, extra): (String, u32)) -> Reply<Box<dyn Display>> {
        Ok(Box::new(text.repeat(extra as usize)))
    }

    let _sandbox = forced_open();
    let answer = |text: &str| block_on(parse((text.into(), 1))).map(|it| it.to_string());
    assert_eq!([answer("4"), answer("x")], [Ok("5".into()), Err(Fault::Declined)]);
}

#[test]
fn a_sync_function_can_stand_in_for_an_async_one_that_returns_impl_trait() {
    #[circuit_breaker(breaker = PROVIDER, fallback = none)]
    async fn range(n: u32) -> Reply<impl Iterator<Item = u32>> {
        Ok(0..n)
    }

    fn none(n: u32) -> Reply<std::ops::Range<u32>> {
        Ok(n..n)
    }

    let _sandbox = forced_open();
    assert_eq!(block_on(range(3)).unwrap().count(), 0);
}

#[test]
fn a_function_that_returns_no_result_is_judged_by_classify() {
    fn by_status(status: &u16) -> Outcome {
        match status {
            500.. => Outcome::Failure,
            400.. => Outcome::Ignored,
            _ => Outcome::Success,
        }
    }

    #[circuit_breaker(breaker = PROVIDER, classify = by_status, fallback = |_| 503)]
    fn echo(status: u16) -> u16 {
        status
    }

    let _sandbox = Sandbox::new();
    assert_eq!([200, 500, 404, 500, 200].map(echo), [200, 500, 404, 500, 503]);
    assert_eq!(totals(&PROVIDER.snapshot()), [1, 2, 1, 0, 1]);
}

#[tokio::test(start_paused = true)]
async fn on_failure_it_gets_the_cause_but_never_a_decline_or_a_slow_success() {
    #[circuit_breaker(
        breaker = PROVIDER,
        timeout = "10s",
        failure_if = Fault::is_technical,
        fallback_on = "failure",
        fallback = |cause| Ok(match cause {
            Cause::Rejected(_) => format!("{card}: rejected"),
            Cause::TimedOut(_) => format!("{card}: timed out"),
            Cause::Failed(value) => format!("{card}: {value:?}"),
            _ => unreachable!(),
        }),
    )]
    async fn charge(card: String) -> Reply<String> {
        match card.as_str() {
            "poor" => Err(Fault::Declined),
            "down" => Err(Fault::Down),
            "slow" => {
                tokio::time::sleep(6 * SECOND).await;
                Ok("paid".into())
            }
            _ => pending().await,
        }
    }

    let _sandbox = Sandbox::following_tokio();
    assert_eq!(charge("poor".into()).await, Err(Fault::Declined));
    assert_eq!(charge("slow".into()).await.unwrap(), "paid");
    PROVIDER.reset();
    assert_eq!(charge("down".into()).await.unwrap(), "down: Err(Down)");
    assert_eq!(charge("mute".into()).await.unwrap(), "mute: timed out");
    assert_eq!(charge("good".into()).await.unwrap(), "good: rejected");
}

#[test]
fn on_failure_a_function_gets_what_the_body_only_borrowed() {
    #[circuit_breaker(breaker = PROVIDER, fallback = spare, fallback_on = "failure")]
    fn lookup((name, mut tried): (String, Vec<String>)) -> Reply<usize> {
        tried.push(name.clone());
        Err(Fault::Down)
    }

    fn spare((name, tried): (String, Vec<String>)) -> Reply<usize> {
        Ok(name.len() + tried.len())
    }

    let _sandbox = Sandbox::new();
    assert_eq!(lookup(("abc".into(), vec![])), Ok(4));
}

#[test]
fn on_failure_it_works_under_async_trait() {
    #[async_trait::async_trait]
    trait Lookup {
        async fn find(&mut self, name: String) -> Reply<usize>;
    }

    struct Remote(usize);

    impl Remote {
        fn spare(&mut self, name: String) -> Reply<usize> {
            Ok(self.0 + name.len())
        }
    }

    #[async_trait::async_trait]
    impl Lookup for Remote {
        #[circuit_breaker(breaker = PROVIDER, fallback = Self::spare, fallback_on = "failure")]
        async fn find(&mut self, name: String) -> Reply<usize> {
            self.0 += name.len();
            Err(Fault::Down)
        }
    }

    let _sandbox = Sandbox::new();
    let mut remote = Remote(0);
    assert_eq!([(); 3].map(|()| block_on(remote.find("ab".into()))), [Ok(4), Ok(6), Ok(6)]);
}

#[test]
fn without_one_a_refusal_fits_the_common_error_types() {
    let _sandbox = forced_open();
    let io = PROVIDER.call(|| std::io::Result::Ok(())).unwrap_err();
    assert_eq!(io.downcast::<Rejected>().unwrap().state(), State::ForcedOpen);
    assert!(PROVIDER.call(|| anyhow::Ok(())).unwrap_err().is::<Rejected>());
    let boxed = PROVIDER.call(|| Ok::<_, Box<dyn std::error::Error + Send + Sync>>(()));
    assert!(boxed.unwrap_err().is::<Rejected>());
}
