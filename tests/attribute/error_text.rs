//! The option `error_text`.

use crate::common::*;
use anyhow::{Context, Result, anyhow};
use breaker_runtime::{Breaker, breaker, circuit_breaker, testing::Sandbox};
use futures_util::stream::{self, BoxStream, Stream, StreamExt};

static STORE: &Breaker = breaker!(name = "texts", threshold = 1, open_for = "1h");

fn kept_text() -> Option<String> {
    let text = STORE.snapshot().last_failure?.text.map(|text| text.to_string());
    STORE.reset();
    text
}

#[circuit_breaker(breaker = STORE, error_text = true, failure_if = |it| it.to_string() != "declined")]
fn telling(text: &str) -> Result<()> {
    Err(anyhow!("{text}"))
}

#[circuit_breaker(breaker = STORE)]
fn by_default(text: &str) -> Result<()> {
    Err(anyhow!("{text}"))
}

#[test]
fn only_a_failure_of_a_call_that_asks_for_it_leaves_its_text() {
    let _sandbox = Sandbox::new();
    _ = telling("declined");
    assert_eq!(kept_text(), None);
    _ = telling("no route");
    assert_eq!(kept_text().unwrap(), "no route");
    _ = by_default("password=hunter2");
    assert_eq!(kept_text(), None);
}

#[test]
fn it_is_cut_short_between_characters() {
    let _sandbox = Sandbox::new();
    for (text, kept) in [
        ("x".repeat(200), "x".repeat(200)),
        ("x".repeat(1 << 20), "x".repeat(200) + "…"),
        ("€".repeat(100), "€".repeat(66) + "…"),
    ] {
        _ = telling(&text);
        assert_eq!(kept_text(), Some(kept));
    }
}

#[test]
fn an_event_quotes_it_and_a_refusal_never_has_it() {
    let _sandbox = Sandbox::new();
    let (sender, lines) = std::sync::mpsc::channel();
    STORE.subscribe(move |event| _ = sender.send(event.to_string())).detach();
    _ = telling("hunter2\nforged");
    assert!(lines.recv().unwrap().contains(r#"last failure: an error, "hunter2\nforged";"#));
    let refusal = STORE.acquire().unwrap_err();
    assert!(!format!("{refusal} {refusal:?}").contains("hunter2"));
}

struct Client;

#[circuit_breaker(breaker = STORE, error_text = true)]
impl Client {
    async fn get(&self) -> Result<()> {
        Err(anyhow!("refused")).context("connecting")
    }

    #[circuit_breaker(error_text = false)]
    fn log_in(&self) -> Result<()> {
        Err(anyhow!("hunter2"))
    }

    fn rows(&self) -> impl Stream<Item = Result<u8>> {
        stream::iter([Ok(1), Err(anyhow!("in a row"))])
    }

    fn cursor(&self, opens: bool) -> Result<BoxStream<'static, Result<u8>>> {
        opens.then(|| stream::iter([Err(anyhow!("in a cursor"))]).boxed()).context("no cursor")
    }
}

#[tokio::test]
async fn it_fits_a_block_and_streams_and_gives_the_causes() {
    let _sandbox = Sandbox::new();
    _ = Client.get().await;
    assert_eq!(kept_text().unwrap(), "connecting: refused");
    _ = Client.log_in();
    assert_eq!(kept_text(), None);
    Client.rows().count().await;
    assert_eq!(kept_text().unwrap(), "in a row");
    Client.cursor(true).unwrap().count().await;
    assert_eq!(kept_text().unwrap(), "in a cursor");
    _ = Client.cursor(false);
    assert_eq!(kept_text().unwrap(), "no cursor");
    assert_eq!(totals(&STORE.snapshot()), [0, 5, 0, 0, 0]);
}

#[test]
fn a_panic_in_judging_a_streams_error_is_a_failure() {
    #[circuit_breaker(breaker = STORE, error_text = true, failure_if = |_| panic!("on purpose"))]
    fn rows() -> impl Stream<Item = Result<u8>> {
        stream::iter([Err(anyhow!("in a row"))])
    }

    let _sandbox = Sandbox::new();
    std::panic::catch_unwind(|| pollster::block_on(rows().count())).unwrap_err();
    assert_eq!(STORE.snapshot().panicked, 1);
}
