//! What callers may do without asking the machine, and how the machine learns of it afterwards.

use super::{LARGEST_BATCH, Latencies, Machine, Moment, Phase, Refusing, Role, Stamp, State};
use crate::config::Nanos;

/// What every caller may do until the machine's next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FastPath {
    /// Run the call with this stamp, if the limit has room. If it succeeds within `slow_call` and
    /// before `until`, it can decide nothing, so it may be reported later through
    /// [`Machine::record_successes`]. With `has_local_errors`, that does not hold for business errors
    /// that never had to wait.
    Admit {
        stamp: Stamp,
        until: Option<Moment>,
        limit: Limit,
        has_local_errors: bool,
        /// The end of a stream may be reported later too, if no silence in it was longer than this.
        longest_silence: Nanos,
    },
    /// Refuse the call, unless it is made by another.
    Refuse(Refusing),
    Ask,
}

/// What a call needs to know to take a slot under `max_in_flight`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limit {
    pub(crate) slots: u64,
    /// A call that arrives after this must ask, so that an automatic limit is reviewed.
    pub(crate) review: Moment,
}

/// What the fast path has counted since the last step, apart from successes.
#[derive(Debug)]
pub(crate) struct Batch {
    pub(crate) rejected: u64,
    pub(crate) fallbacks: u64,
    /// The calls that came to be in flight, less those that ceased to.
    pub(crate) in_flight: i64,
    /// The calls that had their answer, and go on as streams.
    pub(crate) answers: u64,
    /// The successes that were streams, and ended by themselves.
    pub(crate) ended_streams: u64,
    /// Those of the successes and the answers.
    pub(crate) latencies: Latencies,
}

impl Machine {
    #[inline]
    pub(crate) fn fast_path(&self) -> FastPath {
        let until = match &self.phase {
            Phase::Closed if self.trip.could_open_on_success(&self.rules) => return FastPath::Ask,
            Phase::Closed => self.trip.window_moves_at(),
            Phase::Forced(force)
                if force.state() == State::ForcedClosed && force.end().is_none() =>
            {
                None
            }
            _ => {
                let refusing = self.refusing().filter(|_| self.may_refuse());
                return refusing.map_or(FastPath::Ask, FastPath::Refuse);
            }
        };
        if self.must_see_every_call() {
            return FastPath::Ask;
        }
        let review = self.next_review().unwrap_or(Moment::NEVER);
        let limit = Limit { slots: self.limit().unwrap_or(u64::MAX), review };
        FastPath::Admit {
            stamp: self.stamp(Role::Ordinary),
            until,
            limit,
            has_local_errors: self.has_local_errors(),
            longest_silence: self.longest_silence(),
        }
    }

    /// Takes in successes that were admitted in `period`, as if each had been reported on its own.
    pub(crate) fn record_successes(&mut self, period: u64, successes: u64) {
        self.totals.successes += successes;
        if successes == 0 || period != self.period {
            return;
        }
        self.learn_from_answer(None);
        self.count_for_limit(|counts| counts.successes += successes);
        if self.force().is_some() {
            return;
        }
        self.pace.add(successes);
        if let Some(reason) = self.trip.record_successes(successes, &self.rules) {
            self.open(reason);
        }
    }

    /// How many successes the fast path may count before it must report one.
    #[inline]
    pub(crate) fn room_for_successes(&self) -> u64 {
        if self.force().is_some() { LARGEST_BATCH } else { self.pace.room() }
    }

    pub(crate) fn record_batch(&mut self, batch: Batch) {
        self.totals.rejected += batch.rejected;
        self.totals.fallbacks += batch.fallbacks;
        self.record_ended_streams(batch.ended_streams);
        self.in_flight += batch.in_flight;
        if batch.answers + batch.latencies.calls > 0 {
            self.learn_from_answers(batch.latencies);
        }
    }
}
