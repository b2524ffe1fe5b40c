//! The machine's latest [`FastPath`], where callers can read it without the lock.
//!
//! One word says what to do. Its low four bits say how to read the rest:
//!
//! | bits   | meaning                                   | above the low five |
//! |--------|-------------------------------------------|--------------------|
//! | `0001` | admit; the word *is* the call's stamp     | the period         |
//! | `xx11` | admit, and time the call                  | the period         |
//! | `x1x1` | admit, and check the window's bucket end  | the period         |
//! | `1xx1` | admit, if the call can take a slot        | the period         |
//! | `0010` | refuse until a deadline                   | the deadline       |
//! | `0110` | refuse all but a probe's own calls        | the deadline       |
//! | `0100` | refuse: forced open                       |                    |
//! | `1100` | refuse: forced open until a deadline      | the deadline       |
//! | `0000` | ask the machine                           |                    |

use crate::config::{Amount, Nanos};
use crate::environment::Environment;
use crate::machine::{
    FastPath, Limit, Machine, Moment, Refusal, Role, Stamp, State, Ticket, Within,
};
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const ASK: u64 = 0b000;
const ADMIT: u64 = Role::Ordinary as u64;
const TIMED: u64 = 0b010;
const BUCKETED: u64 = 0b100;
const LIMITED: u64 = 0b1000;
const KIND: u64 = 0b1111;
const OPEN: u64 = 0b010;
const PROBES_FULL: u64 = 0b110;
const FORCED_OPEN: u64 = 0b100;
const FORCED_OPEN_UNTIL: u64 = 0b1100;

pub(super) struct Gate {
    word: AtomicU64,
    // These belong to the word, and are written before it. A reader may see an older word with
    // a newer value. That is harmless: its call is then judged as of the later step.
    slow_call: AtomicU64,
    bucket_end: AtomicU64,
    open_since: AtomicU64,
    slots: AtomicU64,
    review: AtomicU64,
    is_shadow: AtomicU64,
    /// Whether `hung_after` is given, and so must be measured on the exact clock.
    times_waits_exactly: AtomicU64,
}

/// One reading of the gate.
#[derive(Clone, Copy)]
pub(super) struct Word(u64);

impl Word {
    /// The ticket for a call that needs no clock.
    #[inline(always)]
    pub(super) fn untimed_ticket(self) -> Option<Ticket> {
        let stamp = self.0 & !BUCKETED;
        (stamp & KIND == ADMIT).then_some(Ticket::untimed(Stamp(stamp)))
    }

    /// The ticket for any call that the word admits.
    #[inline]
    pub(super) fn ticket(self, environment: &Environment) -> Option<Ticket> {
        let stamp = self.stamp()?;
        Some(if self.has(TIMED) {
            Ticket::timed(stamp, environment.now())
        } else {
            Ticket::untimed(stamp)
        })
    }

    /// Whether a success under `stamp` may be counted without a look at the clock.
    #[inline(always)]
    pub(super) fn is_exactly(self, stamp: Stamp) -> bool {
        self.0 == stamp.0
    }

    #[inline]
    pub(super) fn stamp(self) -> Option<Stamp> {
        self.has(ADMIT).then_some(Stamp(self.0 & !(TIMED | BUCKETED | LIMITED)))
    }

    #[inline]
    fn deadline(self) -> Moment {
        Moment(self.0 >> Stamp::LOW_BITS)
    }

    #[inline]
    fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }
}

impl Gate {
    const_unless_loom! {
        pub(super) fn new() -> Self {
            Self {
                word: AtomicU64::new(ASK),
                slow_call: AtomicU64::new(0),
                bucket_end: AtomicU64::new(0),
                open_since: AtomicU64::new(0),
                slots: AtomicU64::new(0),
                review: AtomicU64::new(0),
                is_shadow: AtomicU64::new(0),
                times_waits_exactly: AtomicU64::new(0),
            }
        }
    }

    #[inline(always)]
    pub(super) fn read(&self) -> Word {
        Word(self.word.load(Acquire))
    }

    #[inline(always)]
    pub(super) fn refusal(&self, word: Word, environment: &Environment) -> Option<Refusal> {
        match word.0 & KIND {
            OPEN => {
                let until = word.deadline();
                // The coarse clock lags, and must not make what is left exceed the whole wait.
                let now = environment
                    .coarse_now_if_before(until)?
                    .max(Moment(self.open_since.load(Relaxed)));
                Some(Refusal::by_state(State::Open, until.since(now)))
            }
            FORCED_OPEN => Some(Refusal::by_state(State::ForcedOpen, 0)),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn limit(&self, word: Word) -> Option<Limit> {
        word.has(LIMITED).then(|| Limit {
            slots: self.slots.load(Relaxed),
            review: Some(Moment(self.review.load(Relaxed))).filter(|&it| it != Moment::NEVER),
            is_shadow: self.is_shadow.load(Relaxed) != 0,
        })
    }

    /// The state in which to refuse the call, for the refusals that are too rare to inline.
    pub(super) fn rare_refusal(&self, within: Within, environment: &Environment) -> Option<State> {
        let word = self.read();
        let state = match word.0 & KIND {
            PROBES_FULL if within != Within::Trial => State::HalfOpen,
            FORCED_OPEN_UNTIL => State::ForcedOpen,
            _ => return None,
        };
        environment.coarse_now_if_before(word.deadline()).map(|_| state)
    }

    /// Whether this success can be counted without the lock. It must belong to the current period,
    /// must not be slow, and must end within the current bucket.
    #[inline]
    pub(super) fn can_skip_lock(
        &self,
        ticket: Ticket,
        can_be_slow: bool,
        environment: &Environment,
    ) -> bool {
        let word = self.read();
        let is_before = |deadline| environment.coarse_now_if_before(deadline).is_some();
        word.stamp() == Some(ticket.stamp.without_flags())
            && (!word.has(TIMED)
                || !can_be_slow
                || is_before(ticket.started.plus(self.slow_call.load(Relaxed))))
            && (!word.has(BUCKETED) || is_before(Moment(self.bucket_end.load(Relaxed))))
    }

    #[inline(always)]
    pub(super) fn times_waits_exactly(&self) -> bool {
        self.times_waits_exactly.load(Relaxed) != 0
    }

    /// Must be called under the lock.
    pub(super) fn publish(&self, machine: &Machine, fast_path: FastPath) {
        let is_given = matches!(machine.rules().hung_after, Some(Amount::Fixed(_)));
        update(&self.times_waits_exactly, is_given.into());
        let flag_with = |flag, cell: &AtomicU64, value: Option<u64>| {
            value.inspect(|&value| update(cell, value)).map_or(0, |_| flag)
        };
        // A deadline over 18 years after the clock's origin does not fit.
        let until_deadline = |kind, deadline: Moment| {
            deadline.0.checked_mul(1 << Stamp::LOW_BITS).map_or(ASK, |shifted| shifted | kind)
        };
        let word = match fast_path {
            FastPath::Admit { stamp, slow_call, bucket_end, limit } => {
                let review = limit.and_then(|limit| limit.review);
                update(&self.review, review.unwrap_or(Moment::NEVER).0);
                update(&self.is_shadow, limit.is_some_and(|limit| limit.is_shadow).into());
                stamp.0
                    | flag_with(TIMED, &self.slow_call, slow_call.or(review.map(|_| Nanos::MAX)))
                    | flag_with(LIMITED, &self.slots, limit.map(|limit| limit.slots))
                    | flag_with(BUCKETED, &self.bucket_end, bucket_end.map(|end| end.0))
            }
            FastPath::Open { since, until } => {
                update(&self.open_since, since.0);
                until_deadline(OPEN, until)
            }
            FastPath::ProbesFull { until } => until_deadline(PROBES_FULL, until),
            FastPath::ForcedOpen { until: None } => FORCED_OPEN,
            FastPath::ForcedOpen { until: Some(until) } => until_deadline(FORCED_OPEN_UNTIL, until),
            FastPath::None => ASK,
        };
        update(&self.word, word);
    }
}

/// Writes only if the value differs, since a write takes the cache line from every core that reads it.
fn update(cell: &AtomicU64, value: u64) {
    if cell.load(Relaxed) != value {
        cell.store(value, Release);
    }
}
