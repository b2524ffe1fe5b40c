//! What an operator can tell a breaker to do.

use super::recovery::Probes;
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

impl Machine {
    /// A local force outranks any order from another process.
    pub(crate) fn obey(&mut self, order: Order, source: Source) {
        let is_outranked =
            source == Source::Remote && self.force().is_some_and(|it| it.source == Source::Local);
        match order {
            Order::Force(position, time) => {
                let force = Force { position, source, since: self.now, until: self.now.plus(time) };
                if source != Source::Local {
                    self.wider_force = Some(Box::new(force));
                }
                if !is_outranked {
                    self.hold(force, source.reason(Reason::Forced));
                    self.end_force_if_due();
                }
            }
            Order::Reset => {
                self.wider_force = None;
                if !is_outranked {
                    self.close(Phase::Closed, source.reason(Reason::Reset));
                    self.set_up_limiter(true);
                }
            }
            Order::ProbeNow if self.state() == State::Open => {
                self.begin_period(Phase::HalfOpen(Probes::new(self.now)), Reason::ProbeNow);
            }
            Order::ProbeNow => {}
        }
    }

    /// The force that holds it now.
    pub(crate) fn force(&self) -> Option<Force> {
        match self.phase {
            Phase::Forced(force) => Some(force),
            _ => None,
        }
    }

    /// The force on its whole group or fleet, even if a force of its own hides that.
    pub(crate) fn wider_force(&self) -> Option<Force> {
        self.wider_force.as_deref().copied().filter(|force| self.now < force.until)
    }

    /// Takes on a force that was given to its group before it existed.
    pub(crate) fn inherit(&mut self, force: Force) {
        self.wider_force = Some(Box::new(force));
        self.phase = Phase::Forced(force);
    }

    pub(super) fn end_force_if_due(&mut self) {
        if self.force().is_some_and(|force| self.now >= force.until) {
            match self.wider_force() {
                Some(wider) => self.hold(wider, Reason::ForceEnded),
                None => self.close(Phase::Closed, Reason::ForceEnded),
            }
        }
    }

    fn hold(&mut self, force: Force, reason: Reason) {
        let before = self.force();
        match force.position {
            Position::Open => self.begin_period(Phase::Forced(force), reason),
            Position::Closed => self.close(Phase::Forced(force), reason),
        }
        if before.is_some_and(|it| it.position == force.position && it.until != force.until) {
            self.notify(reason);
        }
    }
}
