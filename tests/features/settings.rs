//! Overrides from TOML, JSON and the environment.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, KeyedBreaker, State, breaker, keyed_breaker, settings::Settings};

static PAYMENTS: &Breaker = breaker!(name = "payments", threshold = 2, open_for = "10s");
static SEARCH: &Breaker = breaker!(
    name = "search",
    failure_rate = "50%",
    window_calls = 8,
    min_calls = 4,
    open_for = "30s"
);
static SHARDS: &KeyedBreaker = keyed_breaker!(name = "shards", open_for = "30s");

fn apply(toml: &str) -> Result<(), String> {
    toml::from_str::<Settings>(toml).unwrap().apply().map_err(|error| error.to_string())
}

/// How many failures open it, and for how many seconds.
fn behaviour(breaker: &Breaker) -> (usize, u64) {
    breaker.reset();
    let fails = |_: &u32| breaker.call(|| Reply::<()>::Err(Fault::Down)) == Err(Fault::Down);
    ((0..100).take_while(fails).count(), breaker.snapshot().retry_after.unwrap().as_secs())
}

#[test]
fn overrides_lie_on_the_compiled_values_and_a_removed_line_restores_them() {
    let _sandbox = Sandbox::new();
    apply("[payments]\nthreshold = 5\nopen_for = '1m 30s'").unwrap();
    assert_eq!(behaviour(PAYMENTS), (5, 90));
    apply("[payments]\nthreshold = 5").unwrap();
    assert_eq!(behaviour(PAYMENTS), (5, 10));
    apply("").unwrap();
    assert_eq!(behaviour(PAYMENTS), (2, 10));
}

#[test]
fn applying_keeps_the_state_and_leaves_unnamed_breakers_alone() {
    let _sandbox = Sandbox::new();
    SEARCH.reconfigure(fixed().build().unwrap());
    fail(PAYMENTS, 2);
    apply("[payments]\nthreshold = 5").unwrap();
    assert_eq!((PAYMENTS.state(), PAYMENTS.snapshot().failures), (State::Open, 2));
    assert_eq!(behaviour(SEARCH), (3, 30));
}

#[test]
fn a_keyed_breakers_name_stands_for_all_its_keys() {
    let _sandbox = Sandbox::new();
    let old = SHARDS.get("old");
    apply("shards.threshold = 7").unwrap();
    assert_eq!([behaviour(&old), behaviour(&SHARDS.get("new"))], [(7, 30); 2]);
}

#[test]
fn a_compiled_option_gives_way_to_an_override_that_displaces_it() {
    let _sandbox = Sandbox::new();
    apply("search = { failure_rate = 'off', threshold = 3 }").unwrap();
    assert_eq!(behaviour(SEARCH), (3, 30));
    apply("search = { window = '1m', min_calls = 50 }").unwrap();
    assert_eq!(behaviour(SEARCH), (50, 30));
}

#[test]
fn any_mistake_is_named_and_changes_nothing() {
    let _twins = [breaker!(name = "twin"), breaker!(name = "twin")];
    let _sandbox = Sandbox::new();
    apply("payments.threshold = 4").unwrap();
    for (mistake, error) in [
        ("serach.probes = 1", r#"no breaker is named "serach"; did you mean "search"?"#),
        ("twin.probes = 1", r#"several breakers are named "twin", at tests/features/settings.rs:"#),
        (
            "search.opn_for = '1s'",
            r#"breaker "search": unknown option "opn_for"; did you mean `open_for`?"#,
        ),
        ("search.failure_threshold = 1", "did you mean `threshold`?"),
        ("search.colour = 1", "the options are threshold, open_for,"),
        ("search.timeout = '1s'", "`timeout` is fixed when the program is compiled"),
        ("search.threshold = 0", r#"breaker "search": `threshold` must be at least 1"#),
        ("search.threshold = -1", "`threshold` must be at least 1"),
        ("search.threshold = [1]", "`threshold` takes a whole number"),
        ("search.open_for = 30", "`open_for` takes a duration with a unit"),
        ("search.open_for = '30'", "`open_for` takes a duration with a unit"),
        ("search.failure_rate = 0.5", "`failure_rate` takes a percentage"),
        ("search.shadow = 'yes'", "`shadow` takes `true` or `false`"),
        ("search.window_calls = 3", "`min_calls` is more than the window holds"),
        ("shards.min_calls = 3", "`min_calls` has no effect without a rate"),
    ] {
        let said = apply(&format!("payments.threshold = 9\n{mistake}")).unwrap_err();
        assert!(said.contains(error), "{said}");
        assert_eq!(behaviour(PAYMENTS), (4, 10));
    }
    assert_eq!(
        apply("twin.probes = 1").unwrap_err().matches("tests/features/settings.rs:").count(),
        2
    );
}

#[test]
fn auto_replaces_a_compiled_value() {
    let _sandbox = Sandbox::new();
    apply("payments = { threshold = 'auto', open_for = 'auto' }").unwrap();
    assert_eq!(behaviour(PAYMENTS), (3, 1));
}

#[test]
fn json_works_and_its_repeated_keys_are_refused() {
    let apply = |json| serde_json::from_str::<Settings>(json).unwrap().apply();
    let _sandbox = Sandbox::new();
    apply(r#"{"payments": {"threshold": 6, "shadow": false}}"#).unwrap();
    for repeated in
        [r#"{"payments": {}, "payments": {}}"#, r#"{"payments": {"probes": 1, "probes": 2}}"#]
    {
        assert!(apply(repeated).unwrap_err().to_string().contains("given twice"));
    }
    assert_eq!(behaviour(PAYMENTS), (6, 10));
}

#[test]
fn text_serves_for_numbers_and_flags_and_files_may_come_from_windows() {
    let _sandbox = Sandbox::new();
    apply("\u{feff}# tuned\r\n[payments]\r\nthreshold = '6' # for now\r\nshadow = 'false'\r\n")
        .unwrap();
    assert_eq!(behaviour(PAYMENTS), (6, 10));
}

#[test]
#[expect(clippy::result_large_err, reason = "figment's own error")]
fn the_environment_works_through_a_configuration_library() {
    figment::Jail::expect_with(|jail| {
        jail.set_env("BREAKER_PAYMENTS__THRESHOLD", "7");
        jail.set_env("BREAKER_PAYMENTS__OPEN_FOR", "2m");
        let environment = figment::providers::Env::prefixed("BREAKER_").split("__");
        let _sandbox = Sandbox::new();
        figment::Figment::from(environment).extract::<Settings>()?.apply().unwrap();
        assert_eq!(behaviour(PAYMENTS), (7, 120));
        Ok(())
    });
}
