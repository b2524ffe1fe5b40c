//! Overrides from TOML, JSON and the environment.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Breaker, Config, KeyedBreaker, Reason, State, settings::Settings};
use breaker_runtime::{breaker, circuit_breaker, find, keyed_breaker};
use std::io;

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
    SHARDS.get("by hand").reconfigure(config("probes = 2"));
    fail(PAYMENTS, 2);
    apply("[payments]\nthreshold = 5").unwrap();
    assert_eq!(SHARDS.get("by hand").config(), config("probes = 2"));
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
    let _alike = [breaker!(name = "twin-a"), breaker!(name = "Twin.A")];
    let _sandbox = Sandbox::new();
    apply("payments.threshold = 4").unwrap();
    for (mistake, error) in [
        ("serach.probes = 1", r#"no breaker is named "serach"; did you mean "search"?"#),
        ("twin_a.probes = 1", r#""twin_a" could mean "Twin.A" or "twin-a"; spell it exactly"#),
        ("'search[a]'.probes = 1", "it has no keys"),
        ("PAYMENTS.threshold = 8", "`threshold` is given twice, under two spellings"),
        ("default.timeout = '1s'", "`timeout` has no default"),
        ("default = { open_for = '9s', max_open_for = '1s' }", "must be longer than `open_for`"),
        ("nobody = { optional = true, probes = 0 }", "`probes` must be at least 1"),
        ("search.open_for = '5M'", "`M` would mean months; type `m` for minutes"),
        ("search.open_for = '1h 5 M 3s'", "`M` would mean months"),
        ("search.open_for = '18446744073709551615s 1000ms'", "must be at most 10 years"),
        (
            "search.opn_for = '1s'",
            r#"breaker "search": unknown option "opn_for"; did you mean `open_for`?"#,
        ),
        ("search.failure_threshold = 1", "did you mean `threshold`?"),
        ("search.colour = 1", "the options are threshold, open_for,"),
        ("shards.max_keys = 1", "`max_keys` is fixed when the breaker is declared"),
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
    let huge = "x".repeat(100_000);
    for mistake in [format!("{huge}.probes = 1"), format!("search.{huge} = 1")] {
        assert!(apply(&mistake).unwrap_err().len() < 600);
    }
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
    apply("\u{feff}# tuned\r\n[payments]\r\nthreshold = '6' # for now\r\nshadow = ' False'\r\njitter = 'OFF'\r\n")
        .unwrap();
    assert_eq!(behaviour(PAYMENTS), (6, 10));
}

fn config(options: &str) -> Config {
    toml::from_str(options).unwrap()
}

#[test]
#[expect(clippy::result_large_err, reason = "figment's own error")]
fn figment_and_config_reach_any_name_from_a_file_and_the_environment() {
    use figment::providers::{Env, Format, Toml};

    const FILE: &str = r#"
        orders-db.probes = 2
        Inventory.probes = 2
        api.stripe.probes = 2
        "app::Client::get".probes = 2
        "shards[a.example]".probes = 2
    "#;
    let named = [
        breaker!(name = "orders-db"),
        breaker!(name = "Inventory"),
        breaker!(name = "api.stripe"),
        breaker!(name = "app::Client::get"),
    ];
    figment::Jail::expect_with(|jail| {
        for name in ["ORDERS_DB", "INVENTORY", "API_STRIPE", "APP__CLIENT__GET"] {
            jail.set_env(format!("BREAKER_{name}__OPEN_FOR"), "2m");
        }
        jail.set_env("BREAKER_DEFAULT__SHADOW", "True");
        let figment = figment::Figment::from(Toml::string(FILE));
        let by_figment = figment.merge(Env::prefixed("BREAKER_").split("__")).extract()?;
        let environment = config::Environment::with_prefix("BREAKER").prefix_separator("_");
        let by_config = config::Config::builder()
            .add_source(config::File::from_str(FILE, config::FileFormat::Toml))
            .add_source(environment.separator("__"));
        for settings in [by_figment, by_config.build().unwrap().try_deserialize().unwrap()] {
            let _sandbox = Sandbox::new();
            Settings::apply(&settings).unwrap();
            for breaker in named {
                assert_eq!(breaker.config(), config("probes = 2\nopen_for = '2m'\nshadow = true"));
            }
            let key = SHARDS.get("a.example").config();
            assert_eq!(key, config("probes = 2\nopen_for = '30s'\nshadow = true"));
        }
        Ok(())
    });
}

#[test]
fn an_exact_name_wins_and_reaches_every_breaker_that_has_it() {
    let [one, twin, alike] =
        [breaker!(name = "pair"), breaker!(name = "pair"), breaker!(name = "Pair")];
    let _sandbox = Sandbox::new();
    apply("pair.threshold = 9").unwrap();
    assert_eq!([one, twin, alike].map(|it| behaviour(it).0), [9, 9, 3]);
}

#[test]
fn defaults_fill_in_what_is_left_out_and_give_way_to_the_rest() {
    let _sandbox = Sandbox::new();
    let by_hand = Breaker::new("by hand", Config::default());
    by_hand.reconfigure(config("probes = 4"));
    apply("default = { threshold = 7, window = '1m', max_open_for = '20s' }").unwrap();
    assert_eq!(PAYMENTS.config(), config("threshold = 2\nopen_for = '10s'\nmax_open_for = '20s'"));
    let declared = "failure_rate = '50%'\nwindow_calls = 8\nmin_calls = 4\nopen_for = '30s'";
    assert_eq!(SEARCH.config(), config(declared));
    assert_eq!(by_hand.config(), config("probes = 4\nthreshold = 7\nmax_open_for = '20s'"));
    let later = Breaker::new("made after the defaults", config("failure_rate = '9%'"));
    assert_eq!(later.config(), config("failure_rate = '9%'\nwindow = '1m'\nmax_open_for = '20s'"));
    assert_eq!(behaviour(&SHARDS.get("new")), (7, 30));

    apply("").unwrap();
    assert_eq!(by_hand.config(), config("probes = 4"));
}

#[test]
fn settings_last_for_breakers_that_are_made_later() {
    let _sandbox = Sandbox::new();
    let (_subscription, heard) = listen(|reason| reason == Reason::SettingsSkipped);
    let first = Breaker::new("rebuilt", fixed().build().unwrap());
    apply("rebuilt.threshold = 10\nlate_one = { optional = true, max_open_for = '9s' }").unwrap();
    drop(first);
    assert_eq!(behaviour(&Breaker::new("rebuilt", fixed().build().unwrap())), (10, 30));
    let keyed = KeyedBreaker::new("Late-One", Config::default());
    assert_eq!(keyed.get("key").config(), config("max_open_for = '9s'"));

    assert!(heard().is_empty());
    assert_eq!(
        Breaker::new("late one", config("open_for = '1m'")).config(),
        config("open_for = '1m'")
    );
    assert_eq!(heard().len(), 1);
}

#[test]
fn a_keys_section_lies_on_its_breakers_and_outlasts_eviction() {
    let _sandbox = Sandbox::new();
    let keyed = keyed_breaker!(name = "regions", max_keys = 1);
    apply("regions.open_for = '9s'\n'regions[eu]'.threshold = 5").unwrap();
    assert_eq!(["eu", "us", "eu"].map(|key| behaviour(&keyed.get(key))), [(5, 9), (3, 9), (5, 9)]);
    apply("regions.open_for = '9s'").unwrap();
    assert_eq!(behaviour(&keyed.get("eu")), (3, 9));
}

#[tokio::test(start_paused = true)]
async fn a_declared_timeout_can_be_replaced() {
    #[circuit_breaker(name = "timed", timeout = "2s", slow_call = "1s", threshold = 100)]
    async fn timed() -> io::Result<()> {
        std::future::pending().await
    }

    #[circuit_breaker(name = "untimed")]
    fn untimed() -> io::Result<()> {
        Ok(())
    }

    let _sandbox = Sandbox::following_tokio();
    for (settings, seconds) in [("timed.timeout = '9s'", 9), ("", 2)] {
        apply(settings).unwrap();
        let started = tokio::time::Instant::now();
        assert!(timed().await.unwrap_err().to_string().contains(&format!("after {seconds}s")));
        assert_eq!(started.elapsed().as_secs(), seconds);
    }
    assert!(apply("timed.timeout = '1s'").unwrap_err().contains("shorter than `timeout`"));
    let error = toml::from_str::<breaker_runtime::Config>("timeout = '1s'").unwrap_err();
    assert!(error.message().starts_with("`timeout` belongs to a call"), "{error}");
    assert!(apply("untimed.timeout = '1s'").unwrap_err().contains("can only replace one"));
    assert!(untimed().is_ok() && find("timed").unwrap().snapshot().failures == 2);
}

#[test]
fn each_change_is_one_event_with_both_values() {
    let _sandbox = Sandbox::new();
    let _keys = ["a", "b"].map(|key| SHARDS.get(key));
    let (_subscription, heard) = listen(|reason| matches!(reason, Reason::Reconfigured(_)));
    for _ in 0..2 {
        apply("payments = { threshold = 2, jitter = '0.5%' }\nshards.open_for = '90s'").unwrap();
    }
    let mut heard = heard();
    heard.sort();
    assert_eq!(
        heard,
        [
            "payments: `jitter` was its default and is now 0.5%",
            "shards: `open_for` was 30s and is now 1m 30s"
        ]
    );
}

#[test]
fn a_config_is_read_checked_and_built_upon() {
    let built = config("threshold = 5").to_builder().open_for("1m").build().unwrap();
    assert_eq!(format!("{built:?}"), "Config { threshold: 5, open_for: 1m }");
    let error = toml::from_str::<Config>("min_calls = 5").unwrap_err().to_string();
    assert!(error.contains("`min_calls` has no effect without a rate"), "{error}");
}

#[test]
fn a_default_that_was_read_back_and_built_upon_still_goes_with_its_line() {
    let _sandbox = Sandbox::new();
    let breaker = Breaker::new("read back", Config::default());
    apply("default = { shadow = true, probes = 2 }").unwrap();
    breaker.reconfigure(breaker.config().to_builder().probes(5).build().unwrap());
    apply("").unwrap();
    assert_eq!(breaker.config(), config("probes = 5"));
}

#[test]
fn addresses_that_share_their_digits_stay_apart() {
    let _sandbox = Sandbox::new();
    apply("'10.0.1.11' = { optional = true, probes = 2 }\n10_0_11_1 = { optional = true, probes = 3 }")
        .unwrap();
    let configs = ["10.0.1.11", "10.0.11.1"].map(|it| Breaker::new(it, Config::default()).config());
    assert_eq!(configs, ["probes = 2", "probes = 3"].map(config));
}

#[test]
fn an_optional_section_reaches_only_a_name_that_it_spells() {
    let _sandbox = Sandbox::new();
    let names = ["myshop.example", "my.shop.example", "my-shop.example", "My-Shop.example"];
    let live = [names[0], names[1]].map(|name| Breaker::new(name, Config::default()));
    apply("'my-shop.example' = { optional = true, probes = 2 }").unwrap();
    let later = [names[2], names[3]].map(|name| Breaker::new(name, Config::default()));
    assert_eq!(live.map(|it| it.config()), [(); 2].map(|()| Config::default()));
    assert_eq!(later.map(|it| it.config()), ["probes = 2"; 2].map(config));
}

#[test]
fn a_name_or_a_nesting_past_its_limit_is_refused() {
    let _sandbox = Sandbox::new();
    let tables: String = (0..5000).map(|it| format!("t{it}.probes = 2\n")).collect();
    for text in
        [format!("[{}]\n{tables}", "x".repeat(50_000)), format!("{}probes = 2", "a.".repeat(17))]
    {
        assert!(
            apply(&text)
                .unwrap_err()
                .ends_with("a name may have 500 bytes, and lie 16 tables deep")
        );
    }
}

#[test]
fn a_numeric_key_can_be_reached_through_the_config_crate() {
    let _sandbox = Sandbox::new();
    let file = config::File::from_str(
        "[shards.keys.42]\nprobes = 2\nsuccesses = 'auto'",
        config::FileFormat::Toml,
    );
    Settings::apply(
        &config::Config::builder().add_source(file).build().unwrap().try_deserialize().unwrap(),
    )
    .unwrap();
    assert_eq!(
        SHARDS.get(&42).config(),
        SHARDS.config().to_builder().probes(2).successes("auto").build().unwrap()
    );
    assert_ne!(SHARDS.get(&42).config(), SHARDS.get(&43).config());
}
