//! The machine's latest [`FastPath`], where callers can read it without the lock.
//!
//! One word says what to do. Its low five bits say how to read the rest:
//!
//! | bits    | meaning                                   | above them   |
//! |---------|-------------------------------------------|--------------|
//! | `00001` | admit; the word *is* the call's stamp     | the period   |
//! | `xxx11` | admit, and time the call                  | the period   |
//! | `xx1x1` | admit, and check the time if it succeeds  | the period   |
//! | `x1xx1` | admit, if the call can take a slot        | the period   |
//! | `1xxx1` | admit until a deadline, as a slope says   | the period   |
//! | `00010` | refuse until a deadline                   | the deadline |
//! | `01010` | the same under `shadow`                   | the deadline |
//! | `00110` | refuse all but a probe's own calls        | the deadline |
//! | `00100` | refuse: forced open                       |              |
//! | `01100` | refuse: forced open until a deadline      | the deadline |
//! | `00000` | ask the machine                           |              |

use crate::config::{Amount, Nanos, Rules};
use crate::environment::Environment;
use crate::machine::{FastPath, Limit, Moment, Refusal, Role, Slope, Stamp, State, Ticket};
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const KIND: u64 = (1 << Stamp::LOW_BITS) - 1;
const ASK: u64 = 0;
const ADMIT: u64 = Role::Ordinary as u64;
const TIMED: u64 = 0b00010;
const EXPIRING: u64 = 0b00100;
const LIMITED: u64 = 0b01000;
const RAMPING: u64 = 0b10000;
const OPEN: u64 = 0b00010;
const OPEN_IN_SHADOW: u64 = 0b01010;
const PROBES_FULL: u64 = 0b00110;
const FORCED_OPEN: u64 = 0b00100;
const FORCED_OPEN_UNTIL: u64 = 0b01100;

#[repr(C)]
pub(super) struct Gate {
    word: AtomicU64,
    // These belong to the word, and are written before it. A reader may see an older word with
    // a newer value. That is harmless: its call is then judged as of the later step.
    /// When the wait or the ramp began.
    since: AtomicU64,
    expiry: AtomicU64,
    ramp_end: AtomicU64,
    ramp_rise: AtomicU64,
    slots: AtomicU64,
    review: AtomicU64,
    // These follow the options.
    /// It is [`Nanos::MAX`] if the option is off.
    slow_call: AtomicU64,
    is_shadow: AtomicU64,
    /// Whether `hung_after` is given, and so must be measured on the exact clock.
    times_waits_exactly: AtomicU64,
    /// What replaces a call's `timeout`, or zero.
    timeout: AtomicU64,
}

/// One reading of the gate.
#[derive(Clone, Copy)]
pub(super) struct Word(u64);

impl Word {
    /// The ticket for a call that needs no clock.
    #[inline(always)]
    pub(super) fn untimed_ticket(self) -> Option<Ticket> {
        let stamp = self.0 & !EXPIRING;
        (stamp & KIND == ADMIT).then_some(Ticket::untimed(Stamp(stamp)))
    }

    /// Whether a success under `stamp` may be counted without a look at the clock.
    #[inline(always)]
    pub(super) fn is_exactly(self, stamp: Stamp) -> bool {
        self.0 == stamp.0
    }

    #[inline(always)]
    pub(super) fn is_exactly_but_for_expiry(self, stamp: Stamp) -> bool {
        self.untimed_ticket().is_some_and(|ticket| ticket.stamp == stamp)
    }

    /// The stamp of an ordinary call, if the word admits any.
    #[inline(always)]
    pub(super) fn stamp(self) -> Option<Stamp> {
        self.has(ADMIT).then_some(Stamp(self.0).in_role(Role::Ordinary))
    }

    #[inline(always)]
    pub(super) fn is_timed(self) -> bool {
        self.has(TIMED)
    }

    #[inline(always)]
    pub(super) fn is_open_in_shadow(self) -> bool {
        self.0 & KIND == OPEN_IN_SHADOW
    }

    /// For the refusals that are too rare to inline: the state, and when it ends.
    #[inline(always)]
    pub(super) fn rare_refusal(self) -> Option<(State, Moment)> {
        let state = match self.0 & KIND {
            PROBES_FULL => State::HalfOpen,
            FORCED_OPEN_UNTIL => State::ForcedOpen,
            _ => return None,
        };
        Some((state, self.deadline()))
    }

    #[inline(always)]
    fn deadline(self) -> Moment {
        Moment(self.0 >> Stamp::LOW_BITS)
    }

    #[inline(always)]
    fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }
}

impl Gate {
    const_unless_loom! {
        pub(super) fn new() -> Self {
            Self {
                word: AtomicU64::new(ASK),
                since: AtomicU64::new(0),
                expiry: AtomicU64::new(0),
                ramp_end: AtomicU64::new(0),
                ramp_rise: AtomicU64::new(0),
                slots: AtomicU64::new(0),
                review: AtomicU64::new(0),
                slow_call: AtomicU64::new(0),
                is_shadow: AtomicU64::new(0),
                times_waits_exactly: AtomicU64::new(0),
                timeout: AtomicU64::new(0),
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
            OPEN | OPEN_IN_SHADOW => {
                let until = word.deadline();
                // The coarse clock lags, and must not make what is left exceed the whole wait.
                let now = environment.coarse_now_if_before(until)?.max(moment(&self.since));
                Some(Refusal::by_state(State::Open, until.since(now)))
            }
            FORCED_OPEN => Some(Refusal::by_state(State::ForcedOpen, 0)),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn ramp(&self, word: Word) -> Option<Slope> {
        word.has(RAMPING).then(|| Slope {
            since: moment(&self.since),
            until: moment(&self.ramp_end),
            rise: self.ramp_rise.load(Relaxed),
        })
    }

    #[inline(always)]
    pub(super) fn limit(&self, word: Word) -> Option<Limit> {
        word.has(LIMITED).then(|| Limit {
            slots: self.slots.load(Relaxed),
            review: Some(moment(&self.review)).filter(|&it| it != Moment::NEVER),
        })
    }

    /// Whether a success may still be counted under `word`, as far as the time goes.
    #[inline(always)]
    pub(super) fn is_unexpired(&self, word: Word, environment: &Environment) -> bool {
        !word.has(EXPIRING) || environment.coarse_now_if_before(moment(&self.expiry)).is_some()
    }

    #[inline(always)]
    pub(super) fn slow_call(&self) -> Nanos {
        self.slow_call.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn is_shadow(&self) -> bool {
        self.is_shadow.load(Relaxed) != 0
    }

    #[inline(always)]
    pub(super) fn times_waits_exactly(&self) -> bool {
        self.times_waits_exactly.load(Relaxed) != 0
    }

    #[inline(always)]
    pub(super) fn timeout(&self) -> Option<Nanos> {
        Some(self.timeout.load(Relaxed)).filter(|&nanos| nanos > 0)
    }

    /// Must be called under the lock.
    #[inline]
    pub(super) fn publish(&self, rules: &Rules, fast_path: FastPath) {
        update(&self.slow_call, rules.slow_call.unwrap_or(Nanos::MAX));
        update(&self.is_shadow, rules.shadow.into());
        update(
            &self.times_waits_exactly,
            matches!(rules.hung_after, Some(Amount::Fixed(_))).into(),
        );
        update(&self.timeout, rules.timeout.unwrap_or(0));
        // A deadline over 18 years after the clock's origin does not fit.
        let until_deadline = |kind, deadline: Moment| {
            deadline.0.checked_mul(1 << Stamp::LOW_BITS).map_or(ASK, |shifted| shifted | kind)
        };
        let word = match fast_path {
            FastPath::Admit { stamp, until, ramp, limit } => {
                let mut word = stamp.0;
                if rules.slow_call.is_some() || rules.max_in_flight == Some(Amount::Auto) {
                    word |= TIMED;
                }
                if let Some(until) = until {
                    update(&self.expiry, until.0);
                    word |= EXPIRING;
                }
                if let Some(Slope { since, until, rise }) = ramp {
                    update(&self.since, since.0);
                    update(&self.ramp_end, until.0);
                    update(&self.ramp_rise, rise);
                    word |= RAMPING;
                }
                if let Some(Limit { slots, review }) = limit {
                    update(&self.slots, slots);
                    update(&self.review, review.unwrap_or(Moment::NEVER).0);
                    word |= LIMITED;
                }
                word
            }
            // Such a call must be timed, which the inlined path does not do.
            FastPath::Open { until, .. } if rules.shadow && rules.slow_call.is_some() => {
                until_deadline(PROBES_FULL, until)
            }
            FastPath::Open { since, until } => {
                update(&self.since, since.0);
                until_deadline(if rules.shadow { OPEN_IN_SHADOW } else { OPEN }, until)
            }
            FastPath::ProbesFull { until } => until_deadline(PROBES_FULL, until),
            FastPath::ForcedOpen { until: None } => FORCED_OPEN,
            FastPath::ForcedOpen { until: Some(until) } => until_deadline(FORCED_OPEN_UNTIL, until),
            FastPath::None => ASK,
        };
        update(&self.word, word);
    }
}

#[inline(always)]
fn moment(cell: &AtomicU64) -> Moment {
    Moment(cell.load(Relaxed))
}

/// Writes only if the value differs, since a write takes the cache line from every core that reads it.
#[inline(always)]
fn update(cell: &AtomicU64, value: u64) {
    if cell.load(Relaxed) != value {
        cell.store(value, Release);
    }
}
