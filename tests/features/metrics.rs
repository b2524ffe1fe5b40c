//! Scraping a real Prometheus exporter.

use crate::common::*;
use breaker_runtime::{Breaker, Config, KeyedBreaker, Outcome, breaker, keyed_breaker, metrics};
use metrics_exporter_prometheus::PrometheusBuilder;

static BUSY: &Breaker =
    breaker!(name = "busy", failure_rate = "50%", window_calls = 4, open_for = "1h");
static PEERS: &KeyedBreaker =
    keyed_breaker!(name = "peers", threshold = 1, max_keys = 2, open_for = "1h");

#[track_caller]
fn assert_has(scraped: &str, expected: &str) {
    for line in expected.lines().map(str::trim) {
        let line = format!("circuit_breaker_{line}");
        assert!(scraped.lines().any(|it| it == line), "no `{line}` in\n{scraped}");
    }
}

#[tokio::test]
async fn it_shows_states_totals_and_rates_from_before_the_recorder_was_installed() {
    let _idle = breaker!(name = "idle");
    let odd = Breaker::new("a \"quoted\"\nname", Config::default());
    succeed(BUSY, 3);
    record(BUSY, Outcome::Ignored, 4);
    drop(BUSY.acquire());
    fail(BUSY, 2);
    assert!(BUSY.acquire().is_err());
    fail(&PEERS.get("bad"), 1);
    let in_flight = PEERS.get("slow").acquire_owned().unwrap();
    (0..10).for_each(|key| succeed(&PEERS.get(&key), 1));
    in_flight.record(Outcome::Success);
    metrics::publish();

    let exporter = PrometheusBuilder::new().install_recorder().unwrap();
    let url = serve(axum::Router::new().fallback(async move || exporter.render())).await;
    let scrape = async || client().get(&url).send().await.unwrap().text().await.unwrap();

    // Twice: publishing again must not count again.
    metrics::publish();
    metrics::publish();
    let scraped = scrape().await;
    assert_has(
        &scraped,
        r#"state{breaker="idle",state="closed"} 1
        calls_total{breaker="idle",outcome="success"} 0
        failure_ratio{breaker="idle"} 0
        state{breaker="busy",state="closed"} 0
        state{breaker="busy",state="open"} 1
        calls_total{breaker="busy",outcome="success"} 3
        calls_total{breaker="busy",outcome="failure"} 2
        calls_total{breaker="busy",outcome="ignored"} 4
        calls_total{breaker="busy",outcome="cancelled"} 1
        calls_total{breaker="busy",outcome="rejected"} 1
        would_reject_total{breaker="busy"} 0
        opened_total{breaker="busy"} 1
        failures_total{breaker="busy",kind="error"} 2
        failures_total{breaker="busy",kind="timed_out"} 0
        fallbacks_total{breaker="busy"} 0
        outage_seconds{breaker="idle"} 0
        shadow{breaker="busy"} 0
        consecutive_failures{breaker="busy"} 2
        failure_ratio{breaker="busy"} 0.5
        slow_ratio{breaker="busy"} 0
        state{breaker="peers",state="open"} 1
        state{breaker="peers",state="closed"} 2
        key_overflows_total{breaker="peers"} 0
        calls_total{breaker="peers",outcome="success"} 11
        state{breaker="a \"quoted\"\nname",state="closed"} 1"#,
    );
    assert!(scraped.contains("# TYPE circuit_breaker_calls_total counter"));
    assert!(!scraped.contains("key="), "keys are labels only when asked");

    for file in [
        include_str!("../../examples/monitoring/alerts.yml"),
        include_str!("../../examples/monitoring/dashboard.json"),
    ] {
        let words = file.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        for series in words.filter(|word| word.starts_with("circuit_breaker_")) {
            assert!(scraped.contains(&format!("# TYPE {series} ")), "{series} is not published");
        }
    }

    BUSY.probe_now();
    metrics::publish();
    assert!(
        !scrape().await.contains("outage_seconds{breaker=\"busy\"} 0\n"),
        "it outlasts the wait"
    );
    succeed(BUSY, 1);
    metrics::publish_with_keys();
    assert_has(
        &scrape().await,
        r#"state{breaker="busy",state="open"} 0
        probes_total{breaker="busy",outcome="success"} 1
        state{breaker="peers",key="bad",state="open"} 1"#,
    );

    // Breakers that go leave their totals, and no state.
    drop(odd);
    for _ in 0..2 {
        let replica = Breaker::new("replica", Config::default());
        fail(&replica, 3);
        metrics::publish();
    }
    metrics::publish();
    assert_has(
        &scrape().await,
        r#"state{breaker="replica",state="open"} 0
        calls_total{breaker="replica",outcome="failure"} 6
        state{breaker="peers",key="bad",state="open"} 0"#,
    );

    // Of six open keys, the table keeps `max_keys` and the newest. Every call is still counted.
    (0..5).for_each(|key| fail(&PEERS.get(&key), 1));
    metrics::publish();
    assert_has(
        &scrape().await,
        r#"key_overflows_total{breaker="peers"} 3
        calls_total{breaker="peers",outcome="failure"} 6"#,
    );

    // A key that returns counts on, whether or not it was seen to be gone.
    let tenants = KeyedBreaker::with_max_keys("tenants", Config::default(), 1).unwrap();
    for (calls, is_seen_gone) in [(5, false), (1, true), (1, false)] {
        succeed(&tenants.get("a"), calls);
        metrics::publish_with_keys();
        metrics::publish();
        metrics::publish_with_keys();
        (0..3).for_each(|key| _ = tenants.get(&key));
        if is_seen_gone {
            metrics::publish_with_keys();
        }
    }
    assert_has(&scrape().await, r#"calls_total{breaker="tenants",key="a",outcome="success"} 7"#);

    // So does a breaker that replaces another, even after so many names that the first is forgotten.
    for others in [300, 10_001, 0] {
        succeed(&Breaker::new("pod".repeat(50), Config::default()), 2);
        metrics::publish();
        (0..others).for_each(|n| drop(Breaker::new(format!("pod {n}"), Config::default())));
        ::metrics::with_local_recorder(&::metrics::NoopRecorder, metrics::publish);
    }
    let name = "pod".repeat(50);
    assert_has(&scrape().await, &format!(r#"calls_total{{breaker="{name}",outcome="success"}} 6"#));

    // A recorder of the older facade gets them too.
    let recorder = metrics_exporter_prometheus_0_18::PrometheusBuilder::new().build_recorder();
    metrics_0_24::with_local_recorder(&recorder, metrics::publish);
    assert_has(&recorder.handle().render(), r#"state{breaker="idle",state="closed"} 1"#);
}

#[test]
#[ignore = "needs promtool"]
fn the_alert_rules_pass_their_own_tests() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/monitoring/alerts.test.yml");
    let promtool = std::process::Command::new("promtool").args(["test", "rules", tests]).status();
    assert!(promtool.expect("promtool should be installed").success());
}
