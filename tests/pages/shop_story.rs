//! The story, asserted line by line, on a sandbox's clock.

use crate::providers::Health;
use crate::recommendations::{MAX_AGE, Shelf};
use crate::{browser, shop::Shop, story};
use breaker_runtime::State::{Closed, HalfOpen, Open, RampingUp};
use breaker_runtime::{find, testing::Sandbox};
use std::time::Duration;

#[tokio::test]
async fn the_shop_rides_out_the_outage() {
    let sandbox = Sandbox::new();
    let story = story::tell(async |time| sandbox.advance(time)).await.unwrap();
    let expected: [&[_]; 6] = [
        &[
            ("checkout: failed", Closed, 1, 1),
            ("checkout: failed", Closed, 2, 1),
            ("checkout: paid", Closed, 0, 1),
            ("checkout: failed", Closed, 1, 1),
        ],
        &[("checkout: declined", Closed, 0, 1); 3],
        &[
            ("checkout: failed", Closed, 1, 1),
            ("checkout: failed", Closed, 2, 1),
            ("checkout: failed", Open, 3, 1),
            ("checkout: refused", Open, 3, 0),
            ("checkout: refused", Open, 3, 0),
        ],
        &[
            ("the wait: over", HalfOpen, 3, 0),
            ("ten checkouts at once: 1 failed, 9 refused", Open, 4, 1),
            ("the wait: over", HalfOpen, 4, 0),
            ("ten checkouts at once: 1 paid, 9 refused", RampingUp, 0, 1),
            ("ten checkouts at once: 6 paid, 4 refused", RampingUp, 0, 6),
            ("ten checkouts at once: 10 paid", Closed, 0, 10),
        ],
        &[
            ("user 1 sees: grinder, moka pot", Closed, 0, 1),
            ("user 1 sees: grinder, moka pot (stale)", Closed, 1, 1),
            ("user 2 sees: general products", Closed, 2, 1),
            ("user 2 sees: general products", Open, 3, 1),
            ("user 2 sees: general products", Open, 3, 0),
            ("checkout: paid", Closed, 0, 1),
        ],
        &[
            ("checkout, timed out: unresolved", Closed, 1, 1),
            ("status query: unresolved", Closed, 2, 1),
            ("status query: paid", Closed, 0, 1),
        ],
    ];
    let owned =
        |&(text, state, run, reached): &(&str, _, _, _)| (text.to_owned(), state, run, reached);
    assert_eq!(story, expected.map(|chapter| chapter.iter().map(owned).collect::<Vec<_>>()));
}

#[tokio::test]
async fn a_stale_shelf_is_the_users_own_and_no_older_than_stated() {
    let _sandbox = Sandbox::new();
    let shop = Shop::open().await.unwrap();
    let shelf = async |user| shop.recommendations.for_user(user).await.unwrap();
    let (Shelf::Personal(second), Shelf::Personal(first)) = (shelf(2).await, shelf(1).await) else {
        panic!("the service is up");
    };
    assert_ne!(first, second);

    shop.recommendation_service.set(Health::Down);
    assert_eq!([shelf(2).await, shelf(3).await], [Shelf::Stale(second), Shelf::General]);

    // Open, so that nothing waits on the network while tokio's clock is paused.
    find("recommendations").unwrap().force_open();
    tokio::time::pause();
    let margin = Duration::from_secs(30);
    tokio::time::advance(MAX_AGE - margin).await;
    assert_eq!(shelf(1).await, Shelf::Stale(first));
    tokio::time::advance(margin + Duration::from_millis(1)).await;
    assert_eq!(shelf(1).await, Shelf::General);
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_playground_drives_the_real_breaker() {
    let sandbox = Sandbox::new();
    let url = crate::playground::start().await.unwrap();
    let test = async |browser: &browser::Browser| {
        let press = async |button: &str, result: &str, why: &str, lit: &str| {
            browser.click(&format!("button[value={button}]")).await;
            browser.sees("#log li", result).await;
            browser.sees("#log li p", why).await;
            browser.sees(".lit .label", lit).await;
        };
        let switch = async |service: &str, health: &str| {
            let button = format!("[data-service={service}][value={health}]");
            browser.click(&button).await;
            browser.sees(&format!("{button}[aria-pressed=true]"), "").await;
        };
        switch("provider", "hanging").await;
        press("pay", "1 unresolved", "may have been charged", "Closed").await;
        switch("provider", "down").await;
        press("query", "1 unresolved", "stays unknown", "Closed").await;
        browser.sees("#failures", "2 of 3").await;
        switch("provider", "up").await;
        press("declined", "1 declined", "it answered, so the count goes back", "Closed").await;
        press("query", "1 paid", "show the charge", "Closed").await;

        press("browse", "grinder", "keeps that answer", "Closed").await;
        switch("recommendations", "down").await;
        press("browse", "(stale)", "checkout goes on", "Closed").await;

        switch("provider", "down").await;
        press("crowd", "10 failed", "began while it was closed", "Open").await;
        press("pay", "1 refused", "left in peace", "Open").await;
        press("wait", "the wait is over", "as a probe", "Half-open").await;
        press("pay", "1 failed", "was the probe, and it failed", "Open").await;
        switch("provider", "up").await;
        sandbox.advance(Duration::from_secs(30));
        browser.sees("#log li", "Meanwhilehalf-openThe wait is over").await;
        press("crowd", "1 paid, 9 refused", "one was the probe", "Closed").await;
        browser.screenshots("playground").await;

        browser.0.enter_frame(0).await.unwrap();
        browser.sees("#totals", "Refused10").await;
        browser.click("[data-order=force-open]").await;
        browser.click("#confirm").await;
        browser.0.enter_parent_frame().await.unwrap();
        browser.sees("#hint", "forced open for another 3600 s").await;
        browser.sees("#failures", "paused").await;
        crate::payments::PAYMENTS.force_closed();
        browser.sees("#hint", "forced closed until you reset it").await;
        browser.sees("#log li", "counting pauses").await;
    };
    browser::browse(&url, test).await;
}
