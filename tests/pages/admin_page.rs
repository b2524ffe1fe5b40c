//! The admin page, in a real browser.

use crate::{admin::HOSTS, browser::browse, common::*};
use axum::Router;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, State, admin, all, breaker};

static SEARCH: &Breaker =
    breaker!(name = "search", failure_rate = "50%", min_calls = 4, open_for = "30s");

const HOSTILE: &str = "<img src=x onerror=\"document.body.remove()\">&a=/../#";

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn an_operator_logs_in_finds_a_key_among_ten_thousand_and_steers_it() {
    let _sandbox = Sandbox::new();
    let url = serve(Router::new().nest("/ops/v1", admin::router("s3cret").unwrap())).await;
    (1..10_000).for_each(|n| succeed(&HOSTS.get(&format!("host-{n}.example")), 1));
    let hostile = HOSTS.get(HOSTILE);
    succeed(SEARCH, 2);
    fail(SEARCH, 2);

    browse(&format!("{url}/ops/v1"), async |browser| {
        browser.sees("#login", "Admin token").await;
        browser.type_in("#token", "guess\n").await;
        browser.sees("#problem", "That token is wrong").await;
        browser.type_in("#token", "s3cret\n").await;
        for (part, text) in
            [(".name", "search"), (".run", "2"), (".failed", "50%"), (".wait", "30 s")]
        {
            browser.sees(&format!("article {part}"), text).await;
        }
        browser.sees("#events", "50% of 4 calls failed").await;
        browser.screenshot("admin").await;
        browser.click("#next").await;
        browser.sees("#range", &format!("51–100 of {}", all().len())).await;

        browser.type_in("#filter", "onerror").await;
        browser.sees("#summary", "1 closed").await;
        browser.sees("article .name", HOSTILE).await;
        for (action, state) in
            [("force-open", State::ForcedOpen), ("force-closed", State::ForcedClosed)]
        {
            browser.click(&format!("[data-action={action}]")).await;
            browser.sees("article .badge", &state.to_string()).await;
            assert_eq!(hostile.state(), state);
        }
        browser.sees("#events .name", HOSTILE).await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_read_only_page_asks_for_no_token_and_offers_no_buttons() {
    let _sandbox = Sandbox::new();
    browse(&serve(admin::read_only_router()).await, async |browser| {
        browser.sees("article .name", all()[0].name()).await;
        browser.sees("article:has(.controls[hidden]) .badge", "closed").await;
    })
    .await;
}
