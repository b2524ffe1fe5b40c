//! Calls that are made by the body of another call through the same breaker.
//!
//! They are part of the outer call, and their first failure is its verdict. An outer call that goes on
//! after that, or goes on succeeding for long, is a loop, and its inner calls count on their own.

use super::verdict::Verdict;
use super::{Ending, Machine, Moment, Outcome, Role, Stamp, Ticket};
use crate::config::{Nanos, SECOND};
use std::sync::Arc;

/// An inner success this long after the outer call began makes it a loop.
const LOOP_AFTER: Nanos = SECOND;

/// What a call is made within.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Within {
    #[default]
    Nothing,
    /// A call, of which it is part.
    Call,
    /// A loop in which nothing has failed. It counts, and is let through.
    HealthyLoop,
    /// Any other loop. It asks and counts like any call, but the loop's slot serves it.
    Loop,
}

impl Within {
    pub(super) fn is_let_through(self) -> bool {
        matches!(self, Self::Call | Self::HealthyLoop)
    }
}

impl Stamp {
    /// Only the outermost call takes a slot.
    #[inline]
    pub(crate) fn within(self, within: Within) -> Self {
        if within == Within::Nothing { self } else { self.without(Self::HOLDS_SLOT) }
    }

    /// An inner call is timed only to tell whether it is slow or has hung.
    #[inline]
    pub(crate) fn for_inner_call(self) -> Self {
        self.in_role(Role::Inner).without(Self::HOLDS_SLOT | Self::OBSERVED)
    }
}

/// A call, as the calls inside it find it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nest {
    pub(crate) ticket: Ticket,
    /// When its first inner call began, or zero, above [`Self::HAS_REFUSAL`] and a [`Within`]. A call is
    /// copied often, and small fields would make that slow.
    pub(crate) inner_calls: u64,
}

impl Nest {
    const WITHIN: u64 = 0b11;
    /// An inner call was refused.
    const HAS_REFUSAL: u64 = 0b100;
    const FLAGS: u64 = Self::WITHIN | Self::HAS_REFUSAL;

    /// `may_nest` is `false` for a function with a breaker of its own that does not call itself. It
    /// could still do so by way of another, and then must not be refused on its own account.
    #[inline(always)]
    pub(crate) fn new(ticket: Ticket, may_nest: bool) -> Self {
        let within = match ticket.stamp {
            stamp if stamp.is(Role::Inner) => Within::Nothing,
            stamp if may_nest || !stamp.is(Role::Ordinary) => Within::Call,
            stamp if stamp.has(Stamp::HOLDS_SLOT) => Within::Loop,
            _ => Within::Nothing,
        };
        Self { ticket, inner_calls: within as u64 }
    }

    /// What its next inner call is made within. It is `Nothing` if inner calls are not looked for.
    #[inline(always)]
    pub(crate) fn within(&self) -> Within {
        match self.inner_calls & Self::WITHIN {
            0 => Within::Nothing,
            1 => Within::Call,
            2 => Within::HealthyLoop,
            _ => Within::Loop,
        }
    }

    fn become_a_loop(&mut self, within: Within, ticket: Ticket) {
        *self = Self { ticket, inner_calls: self.inner_calls & !Self::WITHIN | within as u64 };
    }

    /// A healthy sync call does not read the clock, so its first inner call stands in for its start.
    #[inline]
    pub(crate) fn note_inner_call(&mut self, now: impl FnOnce() -> Moment) {
        if self.first_inner_call().is_none() {
            self.inner_calls |= now().plus(Self::FLAGS + 1).0 & !Self::FLAGS;
        }
    }

    #[inline]
    fn first_inner_call(&self) -> Option<Moment> {
        (self.inner_calls & !Self::FLAGS).checked_sub(Self::FLAGS + 1).map(Moment)
    }

    pub(crate) fn note_refusal(&mut self) {
        self.inner_calls |= Self::HAS_REFUSAL;
    }

    /// Whether an inner success would make it a loop now.
    #[inline]
    pub(crate) fn has_gone_on(&self, now: Moment) -> bool {
        let is_long_ago =
            |began: Option<Moment>| began.is_some_and(|it| now.since(it) > LOOP_AFTER);
        self.within() == Within::Call
            && (is_long_ago(self.ticket.latency_from()) || is_long_ago(self.first_inner_call()))
    }

    /// A refusal that is passed up is no failure.
    #[inline(always)]
    pub(crate) fn excuse(&self, ending: Ending) -> Ending {
        match self.inner_calls & Self::HAS_REFUSAL != 0
            && ending.is_failure()
            && !self.ticket.stamp.is(Role::Failed)
        {
            true => Ending::Finished(Outcome::Ignored),
            false => ending,
        }
    }
}

impl Machine {
    /// [`finish`](Self::finish) for a call that ends inside `nest`, if it does.
    pub(crate) fn finish_within(
        &mut self,
        nest: Option<&mut Nest>,
        ticket: Ticket,
        ending: Ending,
        text: Option<Arc<str>>,
    ) -> Ticket {
        match (nest, ticket.stamp.is(Role::Inner)) {
            (None, false) => self.finish(ticket, ending, text),
            (Some(nest), true) => {
                self.finish_inner(nest, ticket, ending, text);
                ticket.counted(false)
            }
            (Some(nest), false) => {
                let rest = self.finish(ticket, ending, text);
                if nest.within() == Within::HealthyLoop && rest.stamp.is(Role::Failed) {
                    // The failure has been counted, and must not count again when it is passed up.
                    let ignored =
                        self.finish(nest.ticket, Ending::Finished(Outcome::Ignored), None);
                    nest.become_a_loop(Within::Loop, ignored.counted(true));
                }
                rest
            }
            // It is being dropped together with the call around it, which counts for both.
            (None, true)
                if matches!(
                    ending,
                    Ending::Dropped | Ending::Withdrawn | Ending::Left | Ending::Stalled
                ) =>
            {
                ticket.counted(false)
            }
            // It has outlived the call around it, as a future or a stream can.
            (None, true) => {
                let own = Ticket { stamp: ticket.stamp.in_role(Role::Ordinary), ..ticket };
                self.finish(own.detached(), ending, text)
            }
        }
    }

    fn finish_inner(
        &mut self,
        nest: &mut Nest,
        inner: Ticket,
        ending: Ending,
        text: Option<Arc<str>>,
    ) {
        if !nest.within().is_let_through() {
            return;
        }
        let verdict = self.judge(inner, nest.excuse(ending), text);
        if verdict.went_badly() {
            nest.become_a_loop(Within::Loop, self.count(nest.ticket, verdict).counted(true));
        } else if verdict.sample.is_some() && nest.has_gone_on(self.now) {
            let rest = match nest.ticket.stamp.is(Role::Probe) {
                true => self.count(nest.ticket, Verdict { ending: Ending::Left, ..verdict }),
                false => self.stop_timing(nest.ticket),
            };
            nest.become_a_loop(Within::HealthyLoop, rest);
        }
    }
}
