//! What an operator can tell a breaker to do.

use super::{Machine, Moment, Phase, Reason, State, nanos};
use crate::config::Nanos;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// Holds the breaker in this position for this long. [`Nanos::MAX`] is for ever.
    Force(Position, Nanos),
    Reset,
    ProbeNow,
}

impl Order {
    pub(crate) fn force(position: Position, time: Option<Duration>) -> Self {
        Self::Force(position, time.map_or(Nanos::MAX, nanos))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    Open,
    Closed,
}

/// Where an order came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// This process.
    Local,
    /// Another process, which gave it to every instance.
    Remote,
    /// This process, which gave it to every member of a group.
    Group,
}

impl Source {
    fn reason(self, if_local: Reason) -> Reason {
        match self {
            Self::Local | Self::Group => if_local,
            Self::Remote => Reason::FleetOrder,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Force {
    pub(crate) position: Position,
    pub(crate) source: Source,
    pub(crate) since: Moment,
    /// [`Moment::NEVER`] if it stands until a reset.
    pub(crate) until: Moment,
}

impl Force {
    pub(super) fn state(self) -> State {
        match self.position {
            Position::Open => State::ForcedOpen,
            Position::Closed => State::ForcedClosed,
        }
    }

    pub(super) fn end(self) -> Option<Moment> {
        Some(self.until).filter(|&until| until != Moment::NEVER)
    }
}

/// The forces that were given since the last reset. One holds the breaker, and when that runs out
/// the other takes over.
#[derive(Debug, Default)]
pub(super) struct Forces {
    own: Option<Force>,
    /// It was given to the breaker's whole group or fleet.
    wider: Option<Force>,
    /// The total of refusals when the one that holds it began.
    rejected_before: u64,
}

impl Machine {
    /// A local force outranks any order from another process.
    pub(crate) fn obey(&mut self, order: Order, source: Source) {
        let is_outranked =
            source == Source::Remote && self.force().is_some_and(|it| it.source == Source::Local);
        match order {
            Order::Force(position, time) => {
                let force = Force { position, source, since: self.now, until: self.now.plus(time) };
                let forces = self.forces.get_or_insert_default();
                *if source == Source::Local { &mut forces.own } else { &mut forces.wider } =
                    Some(force);
                if !is_outranked {
                    self.enforce(force, source.reason(Reason::Forced));
                    self.end_force_if_due();
                }
            }
            Order::Reset => {
                self.forces.iter_mut().for_each(|forces| forces.wider = None);
                if !is_outranked {
                    self.forces = None;
                    self.close(Phase::Closed, source.reason(Reason::Reset));
                    self.set_up_limiter(true);
                }
            }
            Order::ProbeNow => self.end_wait(Reason::ProbeNow),
        }
    }

    /// The force that holds it now.
    pub(crate) fn force(&self) -> Option<Force> {
        match self.phase {
            Phase::Forced(force) => Some(force),
            _ => None,
        }
    }

    /// Its own force, even if a wider one hides that.
    pub(crate) fn own_force(&self) -> Option<Force> {
        self.forces.as_ref()?.own.filter(|force| self.now < force.until)
    }

    /// The force on its whole group or fleet, even if a force of its own hides that.
    pub(crate) fn wider_force(&self) -> Option<Force> {
        self.forces.as_ref()?.wider.filter(|force| self.now < force.until)
    }

    /// How long the force has stood, and the calls that it has refused.
    pub(super) fn force_so_far(&self) -> Option<(Duration, u64)> {
        let refused = self.totals.rejected.saturating_sub(self.forces.as_ref()?.rejected_before);
        Some((Duration::from_nanos(self.now.since(self.force()?.since)), refused))
    }

    /// Takes on a force that was given to its group before it existed.
    pub(crate) fn inherit(&mut self, force: Force) {
        self.forces.get_or_insert_default().wider = Some(force);
        self.phase = Phase::Forced(force);
    }

    pub(super) fn end_force_if_due(&mut self) {
        if self.force().is_some_and(|force| self.now >= force.until) {
            match self.own_force().or(self.wider_force()) {
                Some(other) => self.enforce(other, Reason::ForceEnded),
                None => self.close(Phase::Closed, Reason::ForceEnded),
            }
        }
    }

    fn enforce(&mut self, force: Force, reason: Reason) {
        let before = self.force();
        self.forces.get_or_insert_default().rejected_before = self.totals.rejected;
        match force.position {
            Position::Open => self.begin_period(Phase::Forced(force), reason),
            Position::Closed => self.close(Phase::Forced(force), reason),
        }
        if before.is_some_and(|it| it.position == force.position && it.until != force.until) {
            self.notify(reason);
        }
    }
}
