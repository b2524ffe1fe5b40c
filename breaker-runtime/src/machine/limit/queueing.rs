//! Tells a dependency that is queueing from one that is merely slower.
//!
//! At first they look alike: calls take longer and pile up. But a slower one catches up, so its
//! goodput climbs back and the pile stops growing. An overloaded one stays at its capacity.

use super::round::Round;
use super::usual::Usual;
use crate::config::{MILLI, Nanos, SECOND};

/// A lag this short, or a pile this small, is not worth refusing calls for.
const LEAST_LAG: Nanos = 200 * MILLI;
const LEAST_PILE: u64 = 15;

/// A run of rounds that were all slow.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlowSpell {
    /// The rounds until the lag reached three times the usual latency, and those since.
    early: Round,
    late: Option<Round>,
    is_past_early: bool,
}

impl SlowSpell {
    /// `lag` is how far the dependency has fallen behind.
    pub(super) fn extend(spell: Option<Self>, round: &Round, lag: Nanos, usual: &Usual) -> Self {
        match spell {
            Some(spell) if spell.is_past_early => {
                Self { late: Some(round.after(spell.late)), ..spell }
            }
            _ => Self {
                early: round.after(spell.map(|it| it.early)),
                late: None,
                is_past_early: lag / 3 >= usual.latency(),
            },
        }
    }

    pub(super) fn whole(&self) -> Round {
        self.late.map_or(self.early, |late| late.after(Some(self.early)))
    }

    pub(super) fn is_queueing(
        &self,
        round: &Round,
        lag: Nanos,
        piled_up: u64,
        usual: &Usual,
    ) -> bool {
        let (least_climb, most_climb) = self.climb();
        let is_piling_up = |it: &Round| it.ended.piled_up_since(it.began) > it.counts.successes / 4;
        let is_at_capacity = match lag / usual.latency().max(1) {
            ..5 => false,
            5..12 => most_climb < 1.3 && self.late.as_ref().is_some_and(is_piling_up),
            // With few calls the trend is lost in noise, so a long lag is taken as a queue unless
            // the goodput has clearly climbed.
            12.. => least_climb < 1.3 && round.ended.piled_up_since(round.began) > 0,
        };
        is_at_capacity && lag >= LEAST_LAG && piled_up >= LEAST_PILE
    }

    /// The least and the most by which the goodput may have multiplied, allowing for chance.
    fn climb(&self) -> (f64, f64) {
        let Self { early, late: Some(late), .. } = self else { return (0.0, f64::INFINITY) };
        let noise =
            (1.0 / early.counts.successes as f64 + 1.0 / late.counts.successes as f64).sqrt();
        let climb = late.goodput() / early.goodput();
        (climb / (1.0 + noise), climb * (1.0 + noise))
    }

    /// Whether it has lasted so long that a queue would have shown by now.
    pub(super) fn has_settled(&self, round: &Round) -> bool {
        self.whole().length() >= round.latency().saturating_mul(25).max(5 * SECOND)
    }
}
