//! The admin API, on a real server.

use crate::common::*;
use axum::Router;
use breaker_runtime::settings::Settings;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{
    Breaker, KeyedBreaker, Outcome, State, admin, breaker, circuit_breaker, keyed_breaker,
};
use reqwest::{Method, Url};
use serde_json::{Value, json};

static BILLING: &Breaker =
    breaker!(name = "billing", threshold = 2, open_for = "30s", failure_rate = "90%");
pub static HOSTS: &KeyedBreaker = keyed_breaker!(name = "hosts", max_keys = 10_000);

const DATA: [&str; 4] = ["breakers", "breaker", "events", "screen"];
const CONTROLS: [&str; 4] = ["force-open", "force-closed", "reset", "probe-now"];

#[circuit_breaker(breaker = breaker, error_text = true)]
pub fn leak(breaker: &Breaker) -> std::io::Result<()> {
    Err(std::io::Error::other("password=hunter2"))
}

/// The server runs on the test's own thread, and so in its sandbox.
struct Admin {
    url: String,
    token: Option<&'static str>,
    sandbox: Sandbox,
}

impl Admin {
    async fn start(router: impl Fn() -> Router, token: Option<&'static str>) -> Self {
        let sandbox = Sandbox::new();
        let url = serve(Router::new().nest("/ops/breakers", router())).await + "/ops/breakers";
        Self { url, token, sandbox }
    }

    async fn guarded() -> Self {
        Self::start(|| admin::router("s3cret").unwrap(), Some("s3cret")).await
    }

    async fn ask(&self, route: &str, query: &[(&str, &str)]) -> (u16, Value) {
        let method = if CONTROLS.contains(&route) { Method::POST } else { Method::GET };
        let url = Url::parse_with_params(&format!("{}/api/{route}", self.url), query).unwrap();
        let request = self
            .token
            .iter()
            .fold(client().request(method, url), |it, token| it.bearer_auth(token));
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }
}

const NAMED: &[(&str, &str)] = &[("name", "billing")];

#[tokio::test]
async fn it_shows_and_steers_a_breaker_and_remembers_why() {
    let admin = Admin::guarded().await;
    succeed(BILLING, 2);
    fail(BILLING, 2);
    let (_, shown) = admin.ask("breaker", NAMED).await;
    let figures = ["state", "consecutive_failures", "failure_rate", "retry_after_ms", "successes"];
    assert_eq!(json!(figures.map(|it| &shown[it])), json!(["open", 2, 0.5, 30_000, 2]));

    for (route, state) in
        CONTROLS.into_iter().zip([State::ForcedOpen, State::ForcedClosed, State::Closed])
    {
        assert_eq!((admin.ask(route, NAMED).await.0, BILLING.state()), (200, state));
    }
    let (_, events) = admin.ask("events", &[]).await;
    assert_eq!(
        json!([events[0]["to"], events[3]["reason"]]),
        json!(["closed", "2 failures in a row"])
    );
}

#[tokio::test]
async fn every_data_and_control_route_needs_the_token() {
    for token in [None, Some(""), Some("s3cre"), Some("s3crets"), Some("S3CRET")] {
        let admin = Admin { token, ..Admin::guarded().await };
        for route in DATA.into_iter().chain(CONTROLS) {
            assert_eq!(admin.ask(route, NAMED).await.0, 401, "{route} with {token:?}");
        }
        assert_eq!(BILLING.state(), State::Closed);
        let page = client().get(&admin.url).send().await.unwrap().error_for_status().unwrap();
        assert!(!page.text().await.unwrap().contains("billing"));
    }
}

#[test]
fn a_token_that_could_protect_nothing_is_refused() {
    for token in ["", " ", "from a file\n", "ключ"] {
        assert!(admin::router::<()>(token).is_err(), "{token:?}");
    }
}

#[tokio::test]
async fn the_read_only_router_has_data_without_a_token_and_no_controls() {
    let admin = Admin::start(admin::read_only_router, None).await;
    for (routes, status) in [(DATA, 200), (CONTROLS, 404)] {
        for route in routes {
            assert_eq!(admin.ask(route, NAMED).await.0, status, "{route}");
        }
    }
    assert_eq!(admin.ask("breakers", &[]).await.1["read_only"], true);
}

#[tokio::test]
async fn a_bad_request_says_what_is_wrong() {
    let twins = [breaker!(name = "twin"), breaker!(name = "twin")];
    let admin = Admin::guarded().await;
    for (route, query, status, error) in [
        ("force-open", ("name", "biling"), 404, "did you mean \"billing\"?"),
        ("force-open", ("name", "twin"), 409, "tests/pages/admin.rs:"),
        ("force-open", ("nom", "billing"), 400, "`name`"),
        ("breakers", ("limit", "1001"), 400, "at most 1000"),
    ] {
        let (said, body) = admin.ask(route, &[query]).await;
        assert!(said == status && body["error"].as_str().unwrap().contains(error), "{said} {body}");
    }
    assert_eq!(twins.map(Breaker::state), [State::Closed; 2]);
}

#[tokio::test]
async fn any_key_can_be_addressed() {
    let admin = Admin::guarded().await;
    for key in ["..", "a/b?c=d&e#f", "100% +", "<b>\n"] {
        let breaker = HOSTS.get(key);
        let (_, shown) = admin.ask("force-open", &[("name", breaker.name())]).await;
        assert_eq!(
            (&shown["name"], breaker.state()),
            (&json!(format!("hosts[{key}]")), State::ForcedOpen)
        );
    }
}

#[tokio::test]
async fn an_order_reaches_a_key_not_seen_yet_or_all_keys() {
    let admin = Admin::guarded().await;
    assert_eq!(admin.ask("breaker", &[("name", "hosts[new]")]).await.0, 404);
    admin.ask("force-open", &[("name", "hosts[new]")]).await;
    let states = || ["new", "other"].map(|key| HOSTS.get(key).state());
    assert_eq!(states(), [State::ForcedOpen, State::Closed]);
    admin.ask("force-closed", &[("name", "hosts")]).await;
    assert_eq!(states(), [State::ForcedClosed; 2]);
    admin.ask("reset", &[("name", "hosts")]).await;
    assert_eq!(states(), [State::Closed; 2]);
}

#[tokio::test]
async fn ten_thousand_keys_come_a_page_at_a_time_with_troubled_ones_first() {
    let admin = Admin::guarded().await;
    (0..10_000).for_each(|key| _ = HOSTS.get(&key));
    (9800..10_000).for_each(|key| HOSTS.get(&key).force_open());
    let (_, listing) = admin.ask("breakers", &[("filter", "hosts["), ("offset", "150")]).await;
    assert_eq!(listing["states"], json!({ "closed": 9800, "forced_open": 200 }));
    let page = listing["breakers"].as_array().unwrap();
    assert_eq!(
        json!([page.len(), page[0]["name"], page[50]["name"]]),
        json!([100, "hosts[9950]", "hosts[0]"])
    );
    assert_eq!(admin.ask("events", &[]).await.1.as_array().unwrap().len(), 100);
}

#[tokio::test]
async fn an_errors_text_is_only_for_those_with_the_token() {
    for has_token in [true, false] {
        let admin = match has_token {
            true => Admin::guarded().await,
            false => Admin::start(admin::read_only_router, None).await,
        };
        (0..3).for_each(|_| _ = (leak(BILLING), leak(&HOSTS.get("a"))));
        for route in DATA {
            for name in ["billing", "hosts", "hosts[a]"] {
                let shown = admin.ask(route, &[("name", name)]).await.1.to_string();
                assert!(shown.contains(r#""kind":"error""#), "{route}: {shown}");
                assert_eq!(shown.contains("hunter2"), has_token, "{route}: {shown}");
            }
        }
    }
}

#[tokio::test]
async fn a_force_takes_a_time_and_a_slip_in_it_forces_nothing() {
    let admin = Admin::guarded().await;
    for slip in [("for", "10"), ("for", "0s"), ("for", ""), ("for", "10M"), ("duration", "10m")] {
        let (status, body) = admin.ask("force-open", &[NAMED[0], slip]).await;
        assert!(status == 400 && body["error"].as_str().unwrap().contains("`for`"), "{body}");
    }
    assert_eq!(BILLING.state(), State::Closed);
    let (_, after) = admin.ask("force-open", &[NAMED[0], ("for", "1m 30s")]).await;
    assert_eq!(json!([after["name"], after["force_ends_in_ms"]]), json!(["billing", 90_000]));
    admin.sandbox.advance(90 * SECOND);
    assert_eq!(BILLING.state(), State::Closed);
}

#[tokio::test]
async fn a_keyed_breakers_own_name_sums_up_its_keys_and_probes_them_all() {
    let admin = Admin::guarded().await;
    succeed(&HOSTS.get("up"), 5);
    fail(&HOSTS.get("down"), 3);
    let (_, it) = admin.ask("breaker", &[("name", "hosts")]).await;
    assert_eq!(
        json!([it["successes"], it["failures"], it["keys"]["states"], it["keys"]["worst"]["name"]]),
        json!([5, 3, { "closed": 1, "open": 1 }, "hosts[down]"])
    );
    admin.ask("probe-now", &[("name", "hosts")]).await;
    assert_eq!(HOSTS.get("down").state(), State::HalfOpen);
}

#[tokio::test]
async fn each_option_comes_with_its_origin() {
    let admin = Admin::guarded().await;
    let settings = "default = { jitter = '10%' }\nbilling = { threshold = 2 }";
    toml::from_str::<Settings>(settings).unwrap().apply().unwrap();
    BILLING.reconfigure(BILLING.config().to_builder().probes(4).build().unwrap());
    let (_, shown) = admin.ask("breaker", NAMED).await;
    let options = shown["options"].as_array().unwrap();
    for (name, value, from) in [
        ("threshold", "2", "settings"),
        ("open_for", "30s", "code"),
        ("probes", "4", "reconfigure"),
        ("probe_timeout", "1m", "default"),
        ("jitter", "10%", "settings_default"),
    ] {
        assert!(
            options.contains(&json!({ "name": name, "value": value, "from": from })),
            "{name}: {shown}"
        );
    }
}

#[tokio::test]
async fn no_number_of_keys_pushes_out_a_declared_breakers_history() {
    let admin = Admin::guarded().await;
    fail(BILLING, 2);
    (0..9000).for_each(|key| fail(&HOSTS.get(&key), 3));
    let (_, events) = admin.ask("events", &[("filter", " BILL ")]).await;
    assert_eq!(json!([events[0]["to"], events[1]]), json!(["open", null]));
    let (_, events) = admin.ask("events", &[("filter", "hosts[8999]")]).await;
    assert_eq!(events[0]["to"], "open");
}

#[tokio::test]
async fn todays_outage_ranks_above_yesterdays_which_nobody_calls_any_more() {
    let admin = Admin::guarded().await;
    (0..1000).for_each(|_| _ = attempt(&HOSTS.get("gone"), Outcome::Failure));
    admin.sandbox.advance(3600 * SECOND);
    (0..10).for_each(|_| _ = attempt(BILLING, Outcome::Failure));
    HOSTS.get("forced").force_open();
    let worst = async || admin.ask("screen", &[]).await.1["list"]["worst"][0]["name"].clone();
    assert_eq!(worst().await, "billing");
    (0..20).for_each(|_| _ = attempt(&HOSTS.get("forced"), Outcome::Success));
    assert_eq!(worst().await, "hosts");
}

#[tokio::test]
async fn the_shown_name_of_a_long_key_reaches_that_key_or_nothing() {
    let admin = Admin::guarded().await;
    let long = HOSTS.get(&"x".repeat(500));
    admin.ask("force-open", &[("name", long.name())]).await;
    assert_eq!(long.state(), State::ForcedOpen);
    let evicted = format!("hosts[{}…0123456789abcdef]", "x".repeat(100));
    assert_eq!(admin.ask("force-open", &[("name", &evicted)]).await.0, 404);
}
