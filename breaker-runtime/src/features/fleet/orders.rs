//! Following an operator's orders to the whole fleet. Like the machine, these rules are pure.

use crate::config::Nanos;
use crate::machine::{Machine, Moment, Order, Position, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Command {
    /// `None` is a reset.
    pub(super) force: Option<Position>,
    /// What is left of a timed force.
    pub(super) lasts: Option<Nanos>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StoredOrder {
    pub(super) version: u64,
    pub(super) command: Command,
}

/// What one breaker knows of the fleet's orders.
#[derive(Debug, Default)]
pub(super) struct Orders {
    /// The last one, and when it was seen.
    last: Option<(StoredOrder, Moment)>,
    /// Until then, a stored reset is one from before this instance joined.
    has_had_a_view: bool,
}

impl Orders {
    pub(super) fn version(&self) -> u64 {
        self.last.map_or(0, |(order, _)| order.version)
    }

    /// The last order, to send again in case Redis lost it. A standing force is left out if a local
    /// `reset` has since lifted it.
    pub(super) fn to_restore(&self, machine: &Machine) -> Option<Command> {
        let (StoredOrder { command, .. }, seen) = self.last?;
        let lasts = command.lasts.map(|lasts| lasts.saturating_sub(machine.now().since(seen)));
        let is_in_force = command.force.is_some() && lasts != Some(0);
        (!is_in_force || machine.wider_force().is_some()).then_some(Command { lasts, ..command })
    }

    /// A force is obeyed for as long as it stands, and a reset once. Says whether the order is new.
    pub(super) fn apply(&mut self, machine: &mut Machine, order: Option<StoredOrder>) -> bool {
        let is_new = order.map_or(0, |it| it.version) != self.version();
        let is_forced = machine.wider_force().is_some();
        // No order at all is as good as a force that has run out.
        let Command { force, lasts } =
            order.map_or(Command { force: None, lasts: Some(0) }, |it| it.command);
        let order_to_obey = match force.filter(|_| lasts != Some(0)) {
            Some(position) => (is_new || !is_forced)
                .then_some(Order::Force(position, lasts.unwrap_or(Nanos::MAX))),
            // A force that still holds it was lifted while it was away.
            None if is_forced => (is_new || !self.has_had_a_view).then_some(Order::Reset),
            None => (is_new && self.has_had_a_view && lasts.is_none()).then_some(Order::Reset),
        };
        order_to_obey.into_iter().for_each(|order| machine.obey(order, Source::Remote));
        (self.last, self.has_had_a_view) = (order.map(|it| (it, machine.now())), true);
        is_new
    }
}
