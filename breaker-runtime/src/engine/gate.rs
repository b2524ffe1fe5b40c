//! The machine's latest [`FastPath`], where callers can read it without the lock.
//!
//! One word says what to do. If it has the role of an ordinary call, it admits calls and is their
//! [`Stamp`]. Otherwise it is one of the constants below.

use crate::config::{Amount, Nanos, Rules};
use crate::machine::{FastPath, Limit, Moment, Refusing, Role, Stamp, State};
use crate::sync::{AtomicU64, const_unless_loom};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const ASK: u64 = 0;
/// Ask, and deliver the events that are waiting.
const BEHIND: u64 = 1 << 3;
const OPEN: u64 = 2 << 3;
const HALF_OPEN: u64 = 3 << 3;
const FORCED_OPEN: u64 = 4 << 3;

#[repr(C)]
pub(super) struct Gate {
    word: AtomicU64,
    // These belong to the word, and are written before it. A reader may see an older word with
    // a newer value. That is harmless: its call is then judged as of the later step.
    refuses_until: AtomicU64,
    retry_at: AtomicU64,
    longest_wait: AtomicU64,
    expiry: AtomicU64,
    slots: AtomicU64,
    review: AtomicU64,
    has_local_errors: AtomicU64,
    longest_silence: AtomicU64,
    // These follow the options.
    /// It is [`Nanos::MAX`] if the option is off.
    slow_call: AtomicU64,
    /// Whether `hung_after` is given, and so must be measured on the exact clock.
    times_waits_exactly: AtomicU64,
}

impl Gate {
    const_unless_loom! {
        pub(super) fn new() -> Self {
            Self {
                word: AtomicU64::new(ASK),
                refuses_until: AtomicU64::new(0),
                retry_at: AtomicU64::new(0),
                longest_wait: AtomicU64::new(0),
                expiry: AtomicU64::new(0),
                slots: AtomicU64::new(0),
                review: AtomicU64::new(0),
                has_local_errors: AtomicU64::new(0),
                longest_silence: AtomicU64::new(0),
                slow_call: AtomicU64::new(0),
                times_waits_exactly: AtomicU64::new(0),
            }
        }
    }

    /// The word, which need not be a real stamp.
    #[inline(always)]
    pub(super) fn word(&self) -> Stamp {
        Stamp(self.word.load(Acquire))
    }

    /// The stamp for calls, if they are admitted.
    #[inline(always)]
    pub(super) fn stamp(&self) -> Option<Stamp> {
        Some(self.word()).filter(|word| word.is(Role::Ordinary))
    }

    #[inline(always)]
    pub(super) fn refusing(&self) -> Option<Refusing> {
        let state = match self.word().0 {
            OPEN => State::Open,
            HALF_OPEN => State::HalfOpen,
            FORCED_OPEN => State::ForcedOpen,
            _ => return None,
        };
        let (until, retry_at) = (moment(&self.refuses_until), moment(&self.retry_at));
        Some(Refusing { state, until, retry_at, longest_wait: self.longest_wait.load(Relaxed) })
    }

    #[inline(always)]
    pub(super) fn is_behind(&self) -> bool {
        self.word().0 == BEHIND
    }

    #[inline(always)]
    pub(super) fn limit(&self) -> Limit {
        Limit { slots: self.slots.load(Relaxed), review: moment(&self.review) }
    }

    #[inline(always)]
    pub(super) fn has_local_errors(&self) -> bool {
        self.has_local_errors.load(Relaxed) != 0
    }

    #[inline(always)]
    pub(super) fn longest_silence(&self) -> Nanos {
        self.longest_silence.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn expiry(&self) -> Moment {
        moment(&self.expiry)
    }

    #[inline(always)]
    pub(super) fn slow_call(&self) -> Nanos {
        self.slow_call.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn times_waits_exactly(&self) -> bool {
        self.times_waits_exactly.load(Relaxed) != 0
    }

    /// Must be called under the lock. Without a fast path, it says that the listeners are behind.
    #[inline]
    pub(super) fn publish(&self, rules: &Rules, fast_path: Option<FastPath>) {
        let is_hang_given = matches!(rules.hung_after, Some(Amount::Fixed(_)));
        update(&self.times_waits_exactly, is_hang_given.into());
        update(&self.slow_call, rules.slow_call.unwrap_or(Nanos::MAX));
        let word = match fast_path {
            Some(FastPath::Admit { stamp, until, limit, has_local_errors, longest_silence }) => {
                update(&self.longest_silence, longest_silence);
                update(&self.has_local_errors, has_local_errors.into());
                update(&self.slots, limit.slots);
                update(&self.review, limit.review.0);
                until.into_iter().for_each(|until| update(&self.expiry, until.0));
                stamp.with(until.map_or(0, |_| Stamp::EXPIRES)).0
            }
            Some(FastPath::Refuse(Refusing { state, until, retry_at, longest_wait })) => {
                update(&self.refuses_until, until.0);
                update(&self.retry_at, retry_at.0);
                update(&self.longest_wait, longest_wait);
                match state {
                    State::Open => OPEN,
                    State::HalfOpen => HALF_OPEN,
                    _ => FORCED_OPEN,
                }
            }
            Some(FastPath::Ask) => ASK,
            None => BEHIND,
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
