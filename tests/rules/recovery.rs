//! Longer waits, ramping up, and shadow mode.

use crate::common::{script::play, *};
use breaker_runtime::{Breaker, Config, ConfigBuilder, Outcome, State};
use std::time::Duration;

fn touchy() -> ConfigBuilder {
    Config::builder().threshold(1).open_for("1s")
}

/// The wait that follows one call with this outcome.
fn wait_after(breaker: &Breaker, outcome: Outcome) -> Duration {
    breaker.probe_now();
    record(breaker, outcome, 1);
    breaker.snapshot().retry_after.unwrap()
}

#[test]
fn each_failed_probe_doubles_the_wait_up_to_the_cap_and_closing_resets_it() {
    let (_sandbox, breaker) = sandboxed(touchy().max_open_for("10s"));
    let waits = [(); 6].map(|()| wait_after(&breaker, Outcome::Failure).as_secs());
    assert_eq!(waits, [1, 2, 4, 8, 10, 10]);
    breaker.probe_now();
    succeed(&breaker, 1);
    assert_eq!(wait_after(&breaker, Outcome::Failure), SECOND);
}

#[test]
fn jitter_only_lengthens_and_still_spreads_at_the_cap() {
    let (_sandbox, breaker) = sandboxed(touchy().max_open_for("2s").jitter("50%"));
    assert!((SECOND..=1500 * MILLI).contains(&wait_after(&breaker, Outcome::Failure)));
    let mut waits = [(); 1000].map(|()| wait_after(&breaker, Outcome::Failure));
    waits.sort();
    assert!((2000 * MILLI..2100 * MILLI).contains(&waits[0]));
    assert!((2900 * MILLI..=3000 * MILLI).contains(&waits[999]));
}

#[test]
fn retry_after_lengthens_the_wait_within_bounds() {
    let cases = [
        (touchy(), 500 * MILLI, SECOND),
        (touchy(), 20 * SECOND, 20 * SECOND),
        (touchy(), Duration::MAX, 300 * SECOND),
        (touchy().max_open_for("10s"), 3600 * SECOND, 10 * SECOND),
        (touchy().max_open_for("10m"), 3600 * SECOND, 600 * SECOND),
        (touchy().open_for("1h"), 7200 * SECOND, 3600 * SECOND),
    ];
    for (config, advice, wait) in cases {
        let (_sandbox, breaker) = sandboxed(config);
        assert_eq!(wait_after(&breaker, Outcome::RetryAfter(advice)), wait, "on opening");
        assert!(wait_after(&breaker, Outcome::RetryAfter(advice)) >= wait, "from a probe");
    }
}

#[test]
fn retry_after_is_an_ordinary_failure_unless_it_opens() {
    let end = play(fixed(), "2x retry_after 4m; is closed; ok; 3x fail");
    assert_eq!(end.retry_after, Some(30 * SECOND));
}

#[test]
fn the_admitted_share_rises_in_a_line_and_is_evenly_spread() {
    let (sandbox, breaker) = sandboxed(touchy().ramp_up("9s"));
    fail(&breaker, 1);
    sandbox.advance(SECOND);
    succeed(&breaker, 1);
    for tenths in 1..10 {
        let admitted = [(); 100].map(|()| breaker.call(|| Reply::Ok(())).is_ok());
        let in_any_ten = |ten: &[bool]| ten.iter().filter(|&&it| it).count() == tenths;
        assert!(admitted.windows(10).all(in_any_ten), "at {tenths}0%");
        assert_eq!(breaker.state(), State::RampingUp);
        sandbox.advance(SECOND);
    }
    assert_eq!(breaker.state(), State::Closed);
}

#[test]
fn a_ramp_admits_its_first_caller_and_ends_exactly_on_time() {
    let story =
        "fail; wait 1s; ok; ok; 9x refused; wait 9999999999ns; is ramping up; wait 1ns; is closed";
    play(touchy().ramp_up("10s"), story);
}

#[test]
fn the_usual_rules_hold_during_a_ramp_and_across_its_end() {
    play(touchy().ramp_up("10s"), "fail; wait 1s; ok; fail; is open");
    play(
        touchy().ramp_up("10s"),
        "fail; wait 1s; ok; begin a; wait 10s; is closed; end a fail; is open",
    );
}

#[test]
fn a_shadow_breaker_changes_state_but_refuses_nothing() {
    let story = "fail; is open; 2x ok; fail; is open; wait 1s; begin a; ok; fail; is half-open;
        end a ok; is closed; force_open; refused";
    let end = play(touchy().shadow(true), story);
    assert_eq!((totals(&end), end.would_reject, end.shadow), ([4, 3, 0, 0, 1], 5, true));
}

const TEN_YEARS: Duration = Duration::from_secs(10 * 31_557_600);

#[test]
fn a_thousand_failed_probes_at_the_largest_values_overflow_nothing() {
    let config = Config::builder()
        .threshold(1)
        .open_for(TEN_YEARS - NANO)
        .max_open_for(TEN_YEARS)
        .jitter("100%")
        .probes(u32::MAX)
        .successes(u32::MAX)
        .probe_timeout(TEN_YEARS)
        .slow_call(TEN_YEARS)
        .failure_rate("100%")
        .window(TEN_YEARS)
        .min_calls(u32::MAX);
    let (sandbox, breaker) = sandboxed(config);
    for _ in 0..1000 {
        let wait = wait_after(&breaker, Outcome::RetryAfter(Duration::MAX));
        assert!((TEN_YEARS..=2 * TEN_YEARS).contains(&wait));
    }
    // Past what the fast path's word can hold, and then to the very end of the clock.
    sandbox.advance(10 * TEN_YEARS);
    fail(&breaker, 1);
    assert!(breaker.acquire().unwrap_err().retry_after() >= Some(TEN_YEARS));
    sandbox.advance(Duration::MAX);
    fail(&breaker, 2);
    assert_eq!(breaker.snapshot().probes_failed, 1002);
}

#[test]
fn a_year_idle_in_any_state_is_harmless() {
    let config = touchy().failure_rate("50%").window("10ms").ramp_up(TEN_YEARS);
    let story = "ok; wait 1year; fail; wait 1year; begin a; wait 1year; ok; wait 1year; ok;
        is ramping up; wait 9years; is closed";
    play(config, story);
}

#[test]
fn the_largest_window_is_exact() {
    let config =
        Config::builder().failure_rate("0.01%").window_calls(1_000_000).min_calls(1_000_000);
    play(
        config,
        "99x fail; 999950x ok; 49x fail; is closed; 50x ok; 50x fail; is closed; fail; is open",
    );
}
