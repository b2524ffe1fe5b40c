//! Each of the limit's rules at its very edge. `tests/rules` has how they behave together.

use super::queueing::SlowSpell;
use super::{Counts, Limiter, Load, Mode, Next, Round, Search, Usual, Watch};
use crate::config::{MILLI, Nanos, SECOND};
use crate::machine::Moment;

fn load(now: Nanos, in_flight: u64) -> Load {
    Load { now: Moment(now), in_flight, ended: 0, refused: 0 }
}

/// A second in which nothing piled up and nothing was refused.
fn round(successes: u64, failures: u64, latency: Nanos) -> Round {
    let counts = Counts {
        successes,
        failures,
        timed: successes,
        total_latency: successes * latency,
        most_in_flight: 0,
    };
    Round {
        counts,
        began: load(0, 0),
        ended: Load { ended: successes + failures, ..load(SECOND, 0) },
    }
}

impl Round {
    fn lasting(self, length: Nanos) -> Self {
        Self { ended: Load { now: Moment(length), ..self.ended }, ..self }
    }

    fn leaving(self, in_flight: u64) -> Self {
        Self { ended: Load { in_flight, ..self.ended }, ..self }
    }

    fn refusing(self) -> Self {
        Self { ended: Load { refused: 1, ..self.ended }, ..self }
    }
}

fn usual(latency: Nanos) -> Usual {
    let mut usual = Usual::default();
    usual.adopt_latency(&round(1, 0, latency));
    usual
}

fn limited_to(limit: u64) -> Search {
    Search::after_relapse(2 * limit, load(0, 0))
}

/// The search once the calls from before its first cut have ended.
fn drained(mut search: Search) -> Search {
    search.review(&round(1000, 0, 0).refusing(), &mut usual(10 * MILLI));
    search
}

#[test]
fn slow_is_over_twice_the_usual_and_errors_are_past_the_deviations() {
    let usual = usual(10 * MILLI);
    assert_eq!([0, 2].map(|more| usual.is_slow(&round(1, 0, 22 * MILLI + more))), [false, true]);
    assert_eq!(
        [2, 3].map(|failures| usual.has_errors(&round(50, failures, 0), 4.0)),
        [false, true]
    );
}

#[test]
fn a_round_with_no_timed_call_teaches_no_latency() {
    let mut usual = Usual::default();
    usual.learn(&round(0, 10, 0), true);
    assert_eq!(usual.stall_after(), 30 * SECOND);
}

#[test]
fn a_round_lasts_at_least_as_long_as_a_call() {
    for (length, must_wait) in [(10 * MILLI - 1, true), (10 * MILLI, false)] {
        let (round, usual) = (round(10, 0, MILLI).lasting(length), &mut usual(10 * MILLI));
        assert_eq!(matches!(limited_to(5).review(&round, usual), Next::Wait), must_wait);
        assert_eq!(matches!(Watch::new(load(0, 0)).review(&round, usual), Next::Wait), must_wait);
    }
}

#[test]
fn a_pile_that_stands_still_is_not_idleness() {
    let (mut watch, usual) = (Watch::new(load(0, 0)), &mut usual(10 * MILLI));
    let mut review = |at, pile| watch.review(&round(1, 0, MILLI).lasting(at).leaving(pile), usual);
    review(10 * MILLI, 20);
    review(2 * SECOND, 20);
    assert!(matches!(review(2100 * MILLI, 30), Next::Stall(_)));
}

#[test]
fn under_a_limit_a_stall_takes_twice_as_long() {
    let is_stall = |length| {
        let silence = round(0, 0, 0).lasting(length).refusing();
        matches!(limited_to(5).review(&silence, &mut usual(10 * MILLI)), Next::Stall(_))
    };
    assert_eq!([2 * SECOND - 1, 2 * SECOND].map(is_stall), [false, true]);
}

#[test]
fn in_a_stall_one_more_call_goes_in_after_an_eighth_of_its_length() {
    for (now, limit) in [(8 * SECOND - 8, 5), (8 * SECOND, 6)] {
        let mode = Mode::Stalled { limit: 5, since: Moment(0) };
        let mut limiter = Limiter { mode, ..Limiter::new(load(7 * SECOND, 5)) };
        limiter.review(load(now, 5));
        assert_eq!(limiter.limit(), Some(limit));
    }
}

#[test]
fn only_an_opening_within_a_second_of_closing_is_blamed_on_the_load() {
    for (opened, limit) in [(SECOND - 1, Some(4)), (SECOND, None)] {
        let mut limiter = Limiter::new(load(0, 0));
        limiter.on_closing(load(0, 0));
        limiter.on_opening(load(opened, 8));
        limiter.on_closing(load(2 * SECOND, 0));
        assert_eq!(limiter.limit(), limit);
    }
}

#[test]
fn a_queue_piles_up_while_its_goodput_stands_still() {
    let usual = usual(50 * MILLI);
    let is_queueing = |times_usual: u64, early: Round, late: Round| {
        let lag = times_usual * usual.latency();
        let spell = SlowSpell::extend(
            Some(SlowSpell::extend(None, &early, lag, &usual)),
            &late,
            lag,
            &usual,
        );
        spell.is_queueing(&late, lag, 15, &usual)
    };
    let busy = round(400, 0, 0);
    assert_eq!([100, 101].map(|pile| is_queueing(6, busy, busy.leaving(pile))), [false, true]);
    assert_eq!([0, 1].map(|pile| is_queueing(12, busy, busy.leaving(pile))), [false, true]);

    // With two calls in each part, chance may halve or double the climb. These put that at 1.3.
    let (early, late) = (round(2, 0, 0).lasting(13 * MILLI), round(2, 0, 0).leaving(1));
    for (times_usual, length) in [(6, 20 * MILLI), (12, 5 * MILLI)] {
        assert_eq!(
            [0, 1].map(|more| is_queueing(times_usual, early, late.lasting(length + more))),
            [false, true]
        );
    }
}

#[test]
fn a_slow_spell_settles_after_five_seconds_at_least() {
    let has_settled = |length| {
        let round = round(10, 0, MILLI).lasting(length);
        SlowSpell::extend(None, &round, 0, &usual(1)).has_settled(&round)
    };
    assert_eq!([5 * SECOND - 1, 5 * SECOND].map(has_settled), [false, true]);
}

#[test]
fn slow_batches_raise_the_limit_if_the_dependency_ran_dry_between_them() {
    for (fewest_in_flight, limit) in [(2, 13), (3, 5)] {
        let (mut search, slow) = (limited_to(10), round(10, 0, 900 * MILLI).refusing());
        search.review(&slow.leaving(fewest_in_flight), &mut usual(10 * MILLI));
        assert_eq!(search.limit(), limit);
    }
}

#[test]
fn beside_errors_latency_decides_the_cut_only_if_it_is_well_past_its_target() {
    // The target is 217 ms, which is 0.7 of 310 ms.
    for (latency, limit) in [(310 * MILLI, 50), (310 * MILLI + 1, 70)] {
        let mut search = limited_to(100);
        search.review(&round(10, 10, latency), &mut usual(10 * MILLI));
        assert_eq!(search.limit(), limit);
    }
}

#[test]
fn only_a_deep_cut_waits_for_the_calls_in_flight() {
    // The target is 234 ms, which is 0.9 of 260 ms.
    for (latency, limit) in [(260 * MILLI, 81), (260 * MILLI + 1, 90)] {
        let mut search = limited_to(100);
        (0..2).for_each(|_| _ = search.review(&round(10, 0, latency), &mut usual(20 * MILLI)));
        assert_eq!(search.limit(), limit);
    }
}

#[test]
fn cuts_that_leave_over_half_the_errors_end_and_those_errors_become_usual() {
    for (failures, usual_afterwards) in [(5, 0.0), (6, 0.5), (18, 0.75)] {
        let (mut search, usual) =
            (drained(Search::for_errors(&round(10, 10, MILLI))), &mut usual(10 * MILLI));
        let next = search.review(&round(20 - failures, failures, MILLI), usual);
        assert_eq!(
            (matches!(next, Next::Lift), usual.error_rate),
            (failures > 5, usual_afterwards)
        );
    }
}

#[test]
fn the_limit_holds_still_until_five_errors_would_have_shown() {
    for (failures_before, calls, limit) in [(5, 19, 1), (5, 20, 2), (0, 19, 2)] {
        let mut search =
            drained(Search::for_errors(&round(20 - failures_before, failures_before, MILLI)));
        search.review(&round(calls, 0, MILLI).refusing(), &mut usual(10 * MILLI));
        assert_eq!(search.limit(), limit);
    }
}

#[test]
fn a_first_cut_that_costs_goodput_and_gains_no_latency_shows_that_there_is_no_queue() {
    const LENGTH: Nanos = 1 << 30;
    let lifts = |successes_before: u64, in_flight, successes, latency| {
        let usual = &mut usual(10 * MILLI);
        let goodput = round(successes_before, 0, 0).lasting(LENGTH).goodput();
        let mut search = drained(Search::for_latency(goodput, SECOND, load(0, in_flight), usual));
        matches!(search.review(&round(successes, 0, latency).lasting(LENGTH), usual), Next::Lift)
    };
    assert_eq!([11, 12].map(|successes| lifts(16, 100, successes, SECOND)), [true, false]);
    assert_eq!([1, 0].map(|more| lifts(16, 100, 11, 850 * MILLI + more)), [true, false]);
    assert!(lifts(1, 1, 10, SECOND), "a limit of one cannot be cut any further");
}
