//! The builder takes what the attribute takes, and refuses the rest in the same sentences.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Config, ConfigBuilder, breaker};
use std::{fs, time::Duration};

const TEN_YEARS: Duration = Duration::from_secs(10 * 31_557_600);

fn new() -> ConfigBuilder {
    Config::builder()
}

fn rated() -> ConfigBuilder {
    new().failure_rate("50%")
}

#[track_caller]
fn refusal(builder: ConfigBuilder) -> String {
    let error = builder.build().unwrap_err();
    assert!(error.to_string().contains(&format!("`{}`", error.option())));
    error.to_string()
}

#[test]
fn the_builder_refuses_in_the_compilers_sentences() {
    let cases = [
        ("zero_threshold", new().threshold(0)),
        ("number_out_of_range", new().probes(0)),
        ("number_out_of_range", new().successes(0)),
        ("number_out_of_range", rated().window_calls(1_000_001)),
        ("bad_duration", new().open_for("30")),
        ("bad_duration", new().open_for("")),
        ("bad_duration", new().open_for(Duration::ZERO)),
        ("bad_duration", new().open_for(Duration::MAX)),
        ("bad_duration", new().open_for("off")),
        ("bad_percentage", new().failure_rate("0.5")),
        ("bad_percentage", new().failure_rate("0%")),
        ("bad_percentage", new().jitter("101%")),
        ("option_without_effect", new().window_calls(10)),
        ("option_without_effect", new().window("10s")),
        ("option_without_effect", new().min_calls(5)),
        ("option_without_effect", new().slow_rate("50%")),
        ("option_without_effect", new().threshold("off")),
        ("options_in_conflict", rated().window_calls(10).window("10s")),
        ("options_in_conflict", rated().window_calls(10).min_calls(11)),
        ("options_in_conflict", new().open_for("1m").max_open_for("30s")),
    ];
    for (case, builder) in cases {
        let compiler = fs::read_to_string(format!("ui/worded_by_rustc/{case}.stderr")).unwrap();
        let sentence = refusal(builder);
        assert!(compiler.contains(&format!("evaluation panicked: {sentence}\n")), "{sentence}");
    }
}

#[test]
fn each_limit_is_accepted_and_one_step_past_it_is_not() {
    let pairs = [
        (new().open_for(NANO), new().open_for("0s")),
        (new().open_for(TEN_YEARS), new().open_for(TEN_YEARS + NANO)),
        (rated().window("10ms"), rated().window(10 * MILLI - NANO)),
        (rated().window_calls(1_000_000), rated().window_calls(1_000_001)),
        (rated().min_calls(100), rated().min_calls(101)),
        (rated().window("1s").min_calls(u32::MAX), rated().window("1s").min_calls(0)),
        (new().failure_rate("100%"), new().failure_rate("100.01%")),
        (new().failure_rate("0.01%"), new().failure_rate("0.001%")),
        (fixed().max_open_for(30 * SECOND + NANO), fixed().max_open_for("30s")),
        (
            new().slow_call("1s").slow_rate("5%").threshold("off"),
            new().slow_call("1s").threshold("off"),
        ),
    ];
    for (good, bad) in pairs {
        good.build().unwrap();
        refusal(bad);
    }
}

#[test]
fn a_percentage_is_digits_and_a_percent_sign() {
    let rate = |text| new().failure_rate(text).build();
    for same in ["12.50%", "12.5 %", "012.5%"] {
        assert_eq!(rate(same).unwrap(), rate("12.5%").unwrap());
    }
    for (text, read) in [("12.34%", "12.34%"), (".7%", "0.7%"), ("99%", "99%")] {
        assert!(format!("{:?}", rate(text)).contains(&format!("failure_rate: {read}")));
    }
    for text in ["50", "%", "-5%", "5.%", "5,5%", "1e1%", "5%%", "fifty%", "30s"] {
        assert!(refusal(new().failure_rate(text)).contains("takes a percentage"), "{text}");
    }
    assert!(refusal(new().failure_rate("99999999999999999999999%")).contains("at most 100%"));
}

#[test]
fn an_option_that_is_off_by_default_can_be_turned_off() {
    let off = new().failure_rate("off").slow_call("off").slow_rate("off").max_open_for("off");
    let off = off.jitter("off").ramp_up("off").shadow(false).build().unwrap();
    assert_eq!(off, Config::default());
}

#[test]
fn auto_is_the_default_of_four_options_and_no_other_takes_it() {
    let auto = new().threshold("auto").open_for("auto").hung_after("auto").probe_timeout("auto");
    assert_eq!(auto.build().unwrap(), Config::default());
    assert!(refusal(new().slow_call("auto")).contains("takes a duration"));

    let _sandbox = Sandbox::new();
    let declared = breaker!(threshold = "auto", open_for = "auto", max_open_for = "500ms");
    fail(declared, 3);
    assert_eq!(declared.snapshot().retry_after, Some(500 * MILLI));
}

#[test]
fn some_defaults_follow_from_what_is_given() {
    for (left_out, spelled_out) in [
        (new().open_for("1s"), new().open_for("1s").probe_timeout("60s").successes(1)),
        (new().probes(1), new().probe_timeout("60s")),
        (rated(), rated().threshold("off").window_calls(100).min_calls(20)),
    ] {
        assert_eq!(left_out.build().unwrap(), spelled_out.build().unwrap());
    }
    assert_ne!(rated().build(), rated().threshold("auto").build());
}

#[test]
fn the_macros_take_phrases_constants_and_a_trailing_comma() {
    const LIMIT: u32 = 2;
    const WAIT: Duration = Duration::from_millis(1500);
    const RATE: &str = "50%";

    let _sandbox = Sandbox::new();
    let cases = [
        (breaker!(threshold = LIMIT, open_for = "1m 30s",), 90 * SECOND),
        (breaker!(threshold = LIMIT - 1 + 1, open_for = "2 minutes"), 120 * SECOND),
        (breaker!(threshold = "off", failure_rate = RATE, min_calls = 2, open_for = WAIT), WAIT),
    ];
    for (breaker, wait) in cases {
        fail(breaker, 2);
        assert_eq!(breaker.snapshot().retry_after, Some(wait));
    }
}
