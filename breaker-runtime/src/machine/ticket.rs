//! What the machine hands out when it admits a call, and takes back when the call ends.

use super::Moment;

/// The part that an admitted call plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Admitted while closed.
    Ordinary = 1,
    /// Admitted while ramping up.
    Ramp = 2,
    /// Admitted while half-open.
    Probe = 3,
    /// It would have been refused, but for `shadow` or the loop that it is in. It decides nothing.
    Extra = 4,
    /// Part of another call through the same breaker; see [`Nest`](super::Nest).
    Inner = 5,
    /// It has been counted, and goes on all the same.
    Counted = 6,
    /// The same, where it went badly.
    Failed = 7,
}

/// The period in which a call was admitted, above its flags and its [`Role`]. It is one word so that
/// the fast path can check all of that with one comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(pub(crate) u64);

impl Stamp {
    const ROLE: u64 = 0b111;
    /// It holds a slot under `max_in_flight`.
    pub(crate) const HOLDS_SLOT: u64 = 1 << 3;
    /// It keeps that slot after its answer, as a stream does under a fixed limit.
    pub(crate) const KEEPS_SLOT: u64 = 1 << 4;
    /// The clock is read at its admission.
    pub(crate) const TIMED: u64 = 1 << 5;
    /// It is in flight, and its latency runs, from its admission. Other calls are so only from their
    /// first `Pending`, which spares a sync call the clock.
    pub(super) const OBSERVED: u64 = 1 << 6;
    /// Its next `Pending` is not its first.
    pub(crate) const HAS_WAITED: u64 = 1 << 7;
    /// No ticket has this flag. It tells the fast path to check the time before it counts a success.
    pub(crate) const EXPIRES: u64 = 1 << 8;
    /// It repeats a call that has failed, and that failure has counted already.
    pub(crate) const REPEAT: u64 = 1 << 9;
    pub(crate) const PERIOD_SHIFT: u32 = 10;

    #[inline]
    pub(crate) fn new(period: u64, role: Role) -> Self {
        Self((period << Self::PERIOD_SHIFT) + role as u64)
    }

    #[inline]
    pub(crate) fn period(self) -> u64 {
        self.0 >> Self::PERIOD_SHIFT
    }

    #[inline(always)]
    pub(crate) fn is(self, role: Role) -> bool {
        self.0 & Self::ROLE == role as u64
    }

    /// Whether it is that of an ordinary call with no flags.
    #[inline(always)]
    pub(crate) fn is_plain(self) -> bool {
        self.0 % (1 << Self::PERIOD_SHIFT) == Role::Ordinary as u64
    }

    #[inline]
    pub(crate) fn is_counted(self) -> bool {
        self.is(Role::Counted) || self.is(Role::Failed)
    }

    #[inline(always)]
    pub(crate) fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline(always)]
    pub(crate) fn with(self, flags: u64) -> Self {
        Self(self.0 | flags)
    }

    #[inline(always)]
    pub(crate) fn without(self, flags: u64) -> Self {
        Self(self.0 & !flags)
    }

    #[inline]
    pub(crate) fn in_role(self, role: Role) -> Self {
        self.without(Self::ROLE).with(role as u64)
    }
}

/// What an admitted call carries until it ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    pub(crate) stamp: Stamp,
    /// When it was admitted, or [`Moment::NEVER`] if it is not timed.
    pub(crate) started: Moment,
    /// When it first returned `Pending`, or [`Moment::NEVER`].
    pub(crate) waiting_since: Moment,
}

impl Ticket {
    #[inline(always)]
    pub(crate) fn new(stamp: Stamp, now: impl FnOnce() -> Moment) -> Self {
        let started = if stamp.has(Stamp::TIMED) { now() } else { Moment::NEVER };
        Self { stamp, started, waiting_since: Moment::NEVER }
    }

    #[inline(always)]
    pub(crate) fn begin_waiting(&mut self, now: Moment) {
        self.stamp = self.stamp.with(Stamp::HAS_WAITED);
        self.waiting_since = now;
    }

    #[inline(always)]
    pub(crate) fn is_observed(self) -> bool {
        self.stamp.has(Stamp::OBSERVED)
    }

    /// When its latency began, if it has one.
    #[inline(always)]
    pub(crate) fn latency_from(self) -> Option<Moment> {
        let from = if self.is_observed() { self.started } else { self.waiting_since };
        Some(from).filter(|&it| it != Moment::NEVER)
    }

    /// Whether it is among the calls that the machine counts as in flight.
    #[inline(always)]
    pub(crate) fn is_in_flight(self) -> bool {
        self.latency_from().is_some() && !self.stamp.is(Role::Inner)
    }

    /// The ticket for the rest of a call that has had its answer. It is never timed again.
    #[inline]
    pub(crate) fn detached(self) -> Self {
        // An automatic limit would take open streams for calls that hang.
        let slot = if self.stamp.has(Stamp::KEEPS_SLOT) { 0 } else { Stamp::HOLDS_SLOT };
        let stamp = self.stamp.without(Stamp::TIMED | Stamp::OBSERVED | slot);
        Self::new(stamp.with(Stamp::HAS_WAITED), || Moment::NEVER)
    }

    /// The ticket for the rest of a call that has its verdict.
    pub(super) fn counted(self, went_badly: bool) -> Self {
        let role = if went_badly { Role::Failed } else { Role::Counted };
        Self { stamp: self.stamp.in_role(role), ..self }.detached()
    }
}
