//! Opening on failures in a row, waiting, and control by hand.

use crate::common::{script::play, *};
use breaker_runtime::State;

#[test]
fn three_failures_open_it_for_thirty_seconds() {
    let story = "2x fail; is closed; fail; is open; refused; wait 29999999999ns; is open; refused;
        wait 1ns; is half-open; ok; is closed";
    let end = play(fixed(), story);
    assert_eq!(totals(&end), [1, 3, 0, 0, 2]);
    assert_eq!((end.opened, end.probes_succeeded, end.probes_failed), (1, 1, 0));
}

#[test]
fn a_threshold_of_one_opens_at_the_first_failure() {
    play(fixed().threshold(1), "is closed; fail; is open; refused");
}

#[test]
fn a_success_resets_the_run() {
    let end = play(fixed(), "2x fail; ok; 2x fail; ok; ok; fail; is closed");
    assert_eq!(end.consecutive_failures, 1);
}

#[test]
fn ignored_and_cancelled_calls_leave_the_run_alone() {
    let story = "2x fail; 5x ignored; begin a; drop a; is closed; fail; is open";
    assert_eq!(totals(&play(fixed(), story)), [0, 3, 5, 1, 0]);
}

#[test]
fn a_late_result_only_adds_to_the_totals() {
    let story = "begin a; begin b; begin c; begin d; begin e; fail; wait 10s;
        end a ok; is open; end b fail; wait 20s; is half-open;
        end c ok; is half-open; end d fail; is half-open; ok; end e fail; is closed";
    let end = play(fixed().threshold(1), story);
    assert_eq!((totals(&end), end.opened), ([3, 4, 0, 0, 0], 1));
}

#[test]
fn a_late_success_does_not_reset_the_next_periods_run() {
    play(fixed().threshold(2), "ok; begin a; reset; fail; end a ok; fail; is open");
}

#[test]
fn forced_open_outlasts_any_wait() {
    let story = "begin a; force_open; refused; end a ok; wait 1year; probe_now; refused;
        is forced open; reset; ok; is closed";
    assert_eq!(play(fixed(), story).opened, 0);
}

#[test]
fn forced_closed_admits_whatever_happens() {
    let story =
        "3x fail; force_closed; 9x fail; 2x ok; is forced closed; reset; 2x fail; is closed";
    assert_eq!(totals(&play(fixed(), story)), [2, 14, 0, 0, 0]);
}

#[test]
fn reset_closes_without_a_wait_or_a_ramp() {
    play(fixed().ramp_up("1m"), "3x fail; refused; reset; is closed; 5x ok");
}

#[test]
fn probe_now_ends_only_a_wait() {
    let story =
        "probe_now; is closed; 3x fail; probe_now; is half-open; begin a; probe_now; refused";
    play(fixed(), story);
}

#[test]
fn a_refusal_says_who_refused_and_for_how_long() {
    let (sandbox, breaker) = sandboxed(fixed());
    fail(&breaker, 3);
    sandbox.advance(10 * SECOND);
    assert_eq!(breaker.snapshot().retry_after, Some(20 * SECOND));
    let open = breaker.acquire().unwrap_err();
    assert_eq!((open.name(), open.state()), ("under test", State::Open));
    assert_eq!(open.retry_after(), Some(20 * SECOND));
    assert_eq!(open.to_string(), r#"circuit breaker "under test" is open; retry in 20s"#);

    breaker.force_open();
    let forced = breaker.acquire().unwrap_err();
    assert_eq!((forced.state(), forced.retry_after()), (State::ForcedOpen, None));
    assert_eq!(forced.to_string(), r#"circuit breaker "under test" is forced open"#);
}

#[test]
fn reconfiguring_keeps_the_state_the_wait_and_the_totals() {
    let (sandbox, breaker) = sandboxed(fixed());
    let earlier = breaker.acquire().unwrap();
    fail(&breaker, 1);
    breaker.reconfigure(fixed().threshold(2).build().unwrap());
    earlier.record(breaker_runtime::Outcome::Failure);
    assert_eq!(breaker.state(), State::Open);

    let before = breaker.snapshot();
    breaker.reconfigure(fixed().open_for("1s").build().unwrap());
    assert_eq!(breaker.snapshot(), before);
    sandbox.advance(30 * SECOND);
    fail(&breaker, 1);
    assert_eq!(breaker.snapshot().retry_after, Some(SECOND));
}
