//! Each of the limit's rules at its very edge. `tests/rules` has how they behave together.

use super::{Counts, Load, Next, Round, Search, Usual, Watch};
use crate::config::{MILLI, Nanos, SECOND};
use crate::machine::Moment;

fn load(now: Nanos, in_flight: u64) -> Load {
    Load { now: Moment(now), in_flight, ended: 0, refused: 0, has_waiters: false }
}

/// A second in which nothing piled up and nothing was refused.
fn round(successes: u64, failures: u64, latency: Nanos) -> Round {
    let counts = Counts {
        successes,
        failures,
        timed: successes,
        total_latency: successes * latency,
        fastest: latency,
        most_in_flight: 0,
    };
    Round {
        counts,
        began: load(0, 0),
        ended: Load { ended: successes + failures, ..load(SECOND, 0) },
    }
}

impl Round {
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

/// Gives the watch these rounds, and says whether the last one makes it limit.
fn limits(rounds: &[Round]) -> bool {
    let (mut watch, mut usual) = (Watch::new(load(0, 0), Moment(0)), usual(10 * MILLI));
    let last = rounds.iter().map(|round| watch.review(round, &mut usual)).last();
    matches!(last, Some(Next::Search(..)))
}

#[test]
fn a_queue_is_a_wait_and_a_pile_that_both_grow() {
    let first = round(100, 0, 200 * MILLI).leaving(20);
    let then = |latency, in_flight| limits(&[first, round(100, 0, latency).leaving(in_flight)]);
    assert_eq!(
        [then(400 * MILLI, 30), then(399 * MILLI, 30), then(400 * MILLI, 29)],
        [true, false, false]
    );
    assert!(!limits(&[round(100, 0, 10 * SECOND).leaving(1000)]), "one step up is no queue");
}

#[test]
fn a_round_with_no_timed_call_teaches_no_latency() {
    let (mut usual, mut untimed) = (usual(10 * MILLI), round(100, 0, 0));
    untimed.counts.timed = 0;
    usual.learn_latency(&untimed);
    assert_eq!(usual.latency(), 10 * MILLI);
}

#[test]
fn the_limit_moves_by_the_calls_that_the_fastest_one_waits_for() {
    // The target is 130 ms and a queue of ten calls, which makes 140 ms.
    let after = |latency| {
        let mut search = Search::after_relapse(400, load(0, 0));
        search.review(&round(1000, 0, latency).refusing(), &mut usual(100 * MILLI));
        search.limit()
    };
    assert_eq!([100, 140, 170, 900].map(|it| after(it * MILLI)), [230, 200, 170, 100]);
}

#[test]
fn a_cut_that_does_not_lower_the_latency_is_undone() {
    let is_lifted = |latency| {
        let mut usual = usual(10 * MILLI);
        let mut search = Search::for_queue(1e-6, SECOND, load(0, 0), &usual);
        let reviews =
            [(); 2].map(|()| search.review(&round(100, 0, latency).refusing(), &mut usual));
        matches!(reviews[1], Next::Lift) && usual.latency() == latency
    };
    assert_eq!([850 * MILLI, 851 * MILLI].map(is_lifted), [false, true]);
}
