//! The admin page, in a real browser.

use crate::admin::{HOSTS, leak};
use crate::{browser::browse, common::*, proxy::behind_nginx};
use axum::Router;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Outcome, State, admin, breaker};

pub static SEARCH: &Breaker =
    breaker!(name = "search", failure_rate = "50%", min_calls = 4, open_for = "30s");
static POOL: &Breaker = breaker!(name = "pool", max_in_flight = 2);
static TWINS: [&Breaker; 2] = [breaker!(name = "double"), breaker!(name = "double", threshold = 1)];
static TRIAL: &Breaker = breaker!(name = "trial", threshold = 1, open_for = "1h", shadow = true);

const HOSTILE: &str = "<img src=x onerror=\"document.body.remove()\">&a=/../#";

pub async fn serve_page() -> String {
    serve(Router::new().nest_service("/ops", admin::router("s3cret").unwrap())).await + "/ops"
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn an_operator_logs_in_sees_what_is_down_and_steers_it() {
    let sandbox = Sandbox::new();
    let url = serve_page().await;
    (0..200).for_each(|n| fail(&HOSTS.get(&format!("idle-{n}.example")), 3));
    fail(TRIAL, 8);
    succeed(SEARCH, 2);
    (0..2).for_each(|_| _ = leak(SEARCH));
    (0..1200).for_each(|_| _ = attempt(SEARCH, Outcome::Success));
    sandbox.advance(12 * SECOND);

    browse(&format!("{url}/#token=50%ключ"), async |browser| {
        browser.sees("#login-problem", "That token is wrong").await;
        browser.sees("#token:focus", "").await;
        browser.type_in("#token", " s3cret \n").await;
        browser.sees("#headline", "3 of").await;
        browser.sees("#home:focus", "").await;
        assert!(
            !browser
                .run("return document.querySelector('#history').textContent")
                .await
                .to_string()
                .contains("trial")
        );
        browser.sees("#worst .row .name", "search").await;
        browser.sees("#worst .row .since", "for 12 s · 1,200 refused").await;
        browser.sees("#worst .row .why", "password=hunter2 · 50% of 4 calls failed").await;
        browser.sees("#worst .row:nth-child(2)", "200 of 200 keys in trouble").await;
        browser.sees("#worst .row:nth-child(3) [data-tone=note]", "shadow: open").await;
        browser.sees("#worst .row:nth-child(3)", "7 would have been refused").await;
        browser.screenshots("overview").await;

        browser.click("#worst .row").await;
        browser.sees("#status", "Next probein 18 s").await;
        browser.sees("#options", "open_for30s from the code").await;
        browser.sees("#history", "next probe in 30 s").await;
        browser.screenshots("breaker").await;
        browser.click("[data-order=probe-now]").await;
        browser.sees(".title .badge", "half-open").await;
        browser.click("[data-order=probe-now]").await;
        browser.sees("#result", "There was no wait to end").await;

        browser.click("[data-order=force-open]").await;
        browser.run("document.querySelector('select').value = ''").await;
        browser.sees("#question", "Force open “search”?").await;
        browser.screenshots("question").await;
        browser.click("dialog [value=cancel]").await;
        browser.click("[data-order=force-open]").await;
        assert_eq!(SEARCH.state(), State::HalfOpen);
        browser.click("#confirm").await;
        browser.sees("#result", "Forced open “search” at").await;
        browser.sees("#result", ", for 60 min.").await;
        browser.click("[data-order=reset]").await;
        browser.click("#confirm").await;
        browser.sees(".title .badge", "closed").await;
        browser.sees("#history li", "the outage lasted 12 s; 1,200 refused").await;
        assert_eq!(SEARCH.state(), State::Closed);
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_filter_finds_a_key_among_ten_thousand_and_outlasts_a_reload() {
    let _sandbox = Sandbox::new();
    let url = serve_page().await;
    (1..10_000).for_each(|n| succeed(&HOSTS.get(&format!("host-{n}.example")), 1));
    let hostile = HOSTS.get(HOSTILE);
    fail(&HOSTS.get("host-1.example"), 3);

    browse(&format!("{url}#token=s3cret"), async |browser| {
        browser.sees("#rows", "hosts").await;
        browser.type_in("#filter", " OnError  IMG ").await;
        browser.sees("#rows .row:only-child .name", HOSTILE).await;
        browser.0.refresh().await.unwrap();
        browser.sees("#rows .row:only-child .name", HOSTILE).await;
        browser.click("#rows .row").await;
        browser.sees("#name", HOSTILE).await;
        browser.click("[data-order=force-closed]").await;
        browser.click("#confirm").await;
        browser.sees("#history", "forced closed").await;
        assert_eq!(hostile.state(), State::ForcedClosed);
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_read_only_page_asks_for_no_token_and_offers_no_buttons() {
    let _sandbox = Sandbox::new();
    browse(&(serve(admin::read_only_router()).await + "/?name=search"), async |browser| {
        browser.sees("#details:has(#controls[hidden]) .badge", "closed").await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and nginx"]
async fn behind_a_proxy_it_says_when_its_data_is_old_and_why_an_order_failed() {
    let _sandbox = Sandbox::new();
    let proxied = behind_nginx(admin::router("s3cret").unwrap()).await;
    browse(&format!("{}?name=search#token=s3cret", proxied.url), async |browser| {
        browser.sees("#freshness", "Live").await;
        proxied.is_stalled.send_replace(true);
        browser.sees(".stale #freshness", "s old: the server is not answering").await;
        proxied.is_stalled.send_replace(false);
        browser.sees("#freshness", "Live").await;

        proxied.server.abort();
        browser.sees(".stale #freshness", "s old: the answer was 502 Bad Gateway").await;
        browser.click("[data-order=force-open]").await;
        browser.click("#confirm").await;
        let failure =
            "Force open “search” failed: the answer was 502 Bad Gateway. It may or may not";
        browser.sees("#result", failure).await;
        browser.screenshots("failed").await;
        browser.sees("#result", failure).await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_chart_of_steady_traffic_is_level_however_the_answers_arrive() {
    let _sandbox = Sandbox::new();
    // Ten calls a second, read at uneven times.
    let mut times = [0, 1000, 1100, 2900, 3800, 9000, 10_000].into_iter();
    let url = serve_page().await;
    let screen = client().get(format!("{url}/api/screen?name=search")).bearer_auth("s3cret");
    let mut screen: serde_json::Value = screen.send().await.unwrap().json().await.unwrap();
    let next = std::sync::Arc::new(std::sync::Mutex::new(move || {
        let at = times.next().unwrap_or(10_000);
        (screen["at_ms"], screen["breaker"]["successes"]) = (at.into(), (at / 100).into());
        screen.clone()
    }));
    let scripted = axum::routing::get(async move || axum::Json(next.lock().unwrap()()));
    let app =
        Router::new().route("/api/screen", scripted).fallback_service(admin::read_only_router());
    browse(&(serve(app).await + "/?name=search"), async |browser| {
        browser.sees("#totals", "Succeeded100").await;
        let outline =
            browser.run("return document.querySelector('path.good').getAttribute('d')").await;
        let bars: Vec<_> = outline.as_str().unwrap().split_terminator('z').collect();
        assert!(bars.len() == 5 && bars.iter().all(|bar| bar.contains("v-100h")), "{bars:?}");
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_spell_at_the_limit_is_steady_and_what_is_lost_now_comes_first() {
    let (sandbox, url) = (Sandbox::new(), serve_page().await);
    SEARCH.force_open();
    (0..5000).for_each(|_| _ = SEARCH.acquire());
    sandbox.advance(3600 * SECOND);
    drop((0..45).map(|_| POOL.acquire()).collect::<Vec<_>>());
    sandbox.advance(4 * SECOND);
    browse(&format!("{url}#token=s3cret"), async |browser| {
        browser
            .sees(
                "#worst .row",
                "at its limitpoolfor 4 s · 43 refusedMore than 2 calls came at once",
            )
            .await;
        browser.sees("#history li", "refusing calls past 2 in flight").await;
        sandbox.advance(6 * SECOND);
        browser.sees("#history li", "under its limit again, after refusing 43").await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn every_dead_key_can_be_listed_and_a_forced_one_found() {
    let (_sandbox, url) = (Sandbox::new(), serve_page().await);
    (0..30).for_each(|n| fail(&HOSTS.get(&n), 3));
    HOSTS.get("spared").force_closed();
    browse(&format!("{url}?name=hosts#token=s3cret"), async |browser| {
        browser.sees("#more", "21 more").await;
        browser.click("#show-more").await;
        browser.sees("#rows .row:nth-child(31)", "hosts[").await;
        browser.type_in("#filter", "forced").await;
        browser.sees("#rows .row:only-child .name", "hosts[spared]").await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn twins_can_be_inspected_and_a_restart_is_noticed() {
    let _sandbox = Sandbox::new();
    let (restart, process) = tokio::sync::watch::channel(admin::read_only_router::<()>());
    let latest = tower::service_fn(move |request: axum::extract::Request| {
        tower::ServiceExt::oneshot(process.borrow().clone(), request)
    });
    let url = serve(Router::new().fallback_service(latest)).await;
    fail(TWINS[1], 1);
    for (query, said) in [
        ("breaker?name=double".into(), "named \\\"double\\\"; give"),
        (format!("events?filter={}", "a+".repeat(101)), "200 bytes"),
    ] {
        let answer =
            client().get(format!("{url}/api/{query}")).send().await.unwrap().text().await.unwrap();
        assert!(answer.contains(said), "{answer}");
    }
    browse(&url, async |browser| {
        browser.sees("#worst .row .name", "double (2 of 2)").await;
        browser.click("#worst .row").await;
        browser.sees("#history li", "1 failure").await;
        _ = restart.send_replace(admin::read_only_router());
        TWINS[1].reset();
        browser.sees("#result", "The process restarted at").await;
        browser.sees("#history li:only-child", "reset by hand").await;
    })
    .await;
}
