//! Opening on a share of failed or slow calls.

use crate::common::{script::play, *};
use breaker_runtime::{Config, ConfigBuilder, State};

fn over_calls(rate: &str, calls: u32) -> ConfigBuilder {
    Config::builder().failure_rate(rate).window_calls(calls)
}

fn over_ten_seconds(min_calls: u32) -> ConfigBuilder {
    Config::builder().failure_rate("50%").window("10s").min_calls(min_calls)
}

#[test]
fn by_default_it_judges_the_last_100_calls_from_the_20th() {
    let config = || Config::builder().failure_rate("50%");
    play(config(), "19x fail; is closed; fail; is open");
    play(config(), "500x ok; 49x fail; is closed; fail; is open");
}

#[test]
fn the_count_window_slides_after_a_million_successes() {
    play(over_calls("50%", 10), "1000000x ok; 4x fail; is closed; fail; is open");
}

#[test]
fn a_failure_leaves_the_count_window_exactly_on_time() {
    for size in [4, 63, 64, 65, 1000] {
        let rate = format!("{:.2}%", (20_000 / size) as f64 / 100.);
        let story = |gap, state| format!("{size}x ok; 7x ok; fail; {gap}x ok; fail; is {state}");
        play(over_calls(&rate, size), &story(size - 2, "open"));
        play(over_calls(&rate, size), &story(size - 1, "closed"));
    }
}

#[test]
fn it_opens_at_the_rate_and_not_below() {
    play(
        over_calls("40%", 10).min_calls(1),
        "2x ok; fail; 2x ok; fail; ok; fail; is closed; fail; is open",
    );
    play(over_calls("66.66%", 3), "fail; ok; fail; is open");
    play(over_calls("66.67%", 3), "fail; ok; fail; is closed");
}

#[test]
fn the_success_that_makes_up_min_calls_can_open_it() {
    play(over_calls("50%", 6), "ok; 3x fail; ok; is closed; ok; refused");
}

#[test]
fn ignored_and_cancelled_calls_are_in_no_window() {
    let end = play(over_calls("75%", 4), "fail; ok; 9x ignored; begin a; drop a; ok; ok");
    assert_eq!((end.calls_in_window, end.failure_rate, end.slow_rate), (4, Some(0.25), Some(0.)));
}

#[test]
fn beside_a_threshold_either_opens() {
    let config = || over_calls("50%", 6).threshold(3);
    play(config(), "3x fail; is open");
    play(config(), "ok; fail; ok; fail; ok; is closed; fail; is open");
}

#[test]
fn closing_clears_the_window() {
    let end = play(over_calls("50%", 4), "4x fail; wait 30s; ok; is closed");
    assert_eq!((end.calls_in_window, end.failure_rate), (0, None));
}

#[test]
fn a_bucket_leaves_the_time_window_exactly_on_time() {
    play(over_ten_seconds(3), "2x fail; wait 9999999999ns; fail; is open");
    play(over_ten_seconds(3), "2x fail; wait 10s; 2x fail; is closed; fail; is open");
}

#[test]
fn successes_age_out_from_the_bucket_that_they_ended_in() {
    let story = "9x ok; wait 1s; 2x ok; wait 5s; 2x fail; wait 4s; is closed";
    assert_eq!(play(over_ten_seconds(3), story).calls_in_window, 4);
}

#[test]
fn time_alone_opens_nothing_but_the_next_call_is_judged() {
    let story = "9x ok; wait 5s; 4x fail; ok; wait 5s; is closed; ok; is open";
    play(over_ten_seconds(3), story);
}

#[test]
fn after_a_long_idle_min_calls_applies_again() {
    play(over_ten_seconds(3), "3x ok; fail; wait 1h; 2x fail; is closed; fail; is open");
}

#[test]
fn a_call_longer_than_slow_call_is_a_failure() {
    let story = "3x ok taking 2s; is closed; 3x ok taking 2000000001ns; is open";
    assert_eq!(totals(&play(Config::builder().slow_call("2s"), story)), [3, 3, 0, 0, 0]);
}

#[test]
fn a_slow_sync_call_still_returns_its_value() {
    let (sandbox, breaker) = sandboxed(Config::builder().threshold(1).slow_call("1s"));
    let answer = breaker.call(|| {
        sandbox.advance(2 * SECOND);
        Reply::Ok(7)
    });
    assert_eq!((answer, breaker.state()), (Ok(7), State::Open));
}

#[test]
fn a_slow_business_refusal_is_still_ignored() {
    play(Config::builder().threshold(1).slow_call("1s"), "ignored taking 5s; is closed");
}

fn slow_rated() -> ConfigBuilder {
    Config::builder().slow_call("1s").slow_rate("50%").window_calls(8)
}

#[test]
fn with_slow_rate_slow_calls_are_successes_with_a_rate_of_their_own() {
    let story = "8x ok; 3x ok taking 2s; 8x ok; 3x ok taking 2s; is closed; ok taking 2s; is open";
    let end = play(slow_rated(), story);
    assert_eq!((totals(&end), end.slow_rate), ([23, 0, 0, 0, 0], Some(0.5)));
}

#[test]
fn a_call_dropped_past_slow_call_is_failed_and_slow() {
    let end = play(slow_rated(), "begin a; begin b; wait 1s; drop a; wait 1ns; drop b");
    assert_eq!(
        (totals(&end), end.failure_rate, end.slow_rate),
        ([0, 1, 0, 1, 0], Some(1.), Some(1.))
    );
}

#[test]
fn one_slow_probe_reopens() {
    play(slow_rated(), "3x fail; wait 30s; ok taking 2s; is open");
}

#[test]
fn reconfiguring_keeps_the_window_unless_it_changes_shape() {
    let (_sandbox, breaker) = sandboxed(over_calls("50%", 10));
    succeed(&breaker, 5);
    breaker.reconfigure(over_calls("90%", 10).build().unwrap());
    assert_eq!(breaker.snapshot().calls_in_window, 5);
    breaker.reconfigure(over_calls("90%", 20).build().unwrap());
    assert_eq!(breaker.snapshot().calls_in_window, 0);
}

#[test]
fn a_time_window_with_too_few_calls_opens_on_a_long_run_of_failures() {
    let quiet = || Config::builder().failure_rate("50%").window("10s");
    let minutes = |count| "wait 1m; fail; ".repeat(count);
    for (config, run) in [(quiet(), 20), (quiet().min_calls(5), 20), (quiet().min_calls(30), 30)] {
        let almost = minutes(run - 1);
        play(config, &format!("{almost} ok; {almost} is closed; wait 1m; fail; is open"));
    }
    play(quiet().threshold("off"), &format!("{} is closed", minutes(100)));
    // Where the window has enough calls, only the rate decides.
    play(quiet(), "100x ok; 99x fail; is closed; fail; is open");
}
