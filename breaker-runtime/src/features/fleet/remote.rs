//! The rules between one state machine and the rest of the fleet. Like the machine, they are pure.
//!
//! A local force outranks anything that the fleet says. An opening that only follows the fleet's is
//! never reported back as a vote.

use crate::config::{Nanos, Resolved, SECOND};
use crate::machine::{Machine, Moment, Order, Position, Reason, Source, State};

/// How long a half-open breaker keeps voting without a probe, unless `open_for` is longer.
/// Otherwise idle instances that failed days apart would add up to a quorum.
const IDLE_VOTE_LIFE: Nanos = 10 * SECOND;

/// What the fleet needs to know of the machine.
#[derive(Clone, Copy, Debug)]
pub(super) struct LocalStatus {
    pub(super) now: Moment,
    pub(super) state: State,
    /// Whether it is open or half-open because its own calls failed.
    pub(super) votes: bool,
    pub(super) is_probing: bool,
    /// Whether a fleet-wide force has arrived since the last reset, even if a local force hides it.
    pub(super) holds_fleet_force: bool,
    /// How long it thinks that the next probe should wait.
    pub(super) wait: Nanos,
    pub(super) verdicts: Verdicts,
    pub(super) rejected: u64,
    pub(super) rules: Resolved,
}

/// Lifetime counts of a machine's probes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Verdicts {
    pub(super) good: u64,
    pub(super) bad: u64,
}

impl Verdicts {
    pub(super) fn of(machine: &Machine) -> Self {
        Self { good: machine.totals.probes_succeeded, bad: machine.totals.probes_failed }
    }
}

/// An outage that a quorum of the fleet has voted for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outage {
    pub(super) votes: u64,
    pub(super) instances: u64,
    pub(super) wait: Nanos,
    pub(super) failed_probes: u32,
    /// Until when this breaker may start a probe.
    pub(super) lease: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Command {
    ForceOpen,
    ForceClosed,
    Reset,
}

/// Records whether the fleet opened or forced a machine. Each field saves one of the machine's
/// counters, and applies only while that counter is unchanged.
#[derive(Debug, Default)]
pub(super) struct Remote {
    /// The machine's count of openings, if the fleet caused the last one.
    opened_count: Option<u64>,
}

impl Remote {
    pub(super) fn status(&self, machine: &mut Machine) -> LocalStatus {
        let (now, rules, state) = (machine.now(), ***machine.rules(), machine.state());
        let is_probing = machine.probes_in_flight() > 0;
        let idle_for = machine.last_probe_chance().map(|chance| now.since(chance));
        // A vote expires if the breaker does not probe, unless the breaker may be waiting for a
        // lease.
        let has_evidence = idle_for.is_some_and(|idle| {
            idle < rules.open_for.or(0).max(IDLE_VOTE_LIFE)
                || is_probing
                || machine.needs_probe_lease()
        });
        LocalStatus {
            now,
            state,
            votes: has_evidence && !self.only_follows(machine) && !rules.shadow,
            is_probing,
            holds_fleet_force: machine.wider_force().is_some(),
            wait: machine.wait_left().unwrap_or(if state == State::HalfOpen {
                0
            } else {
                machine.next_wait()
            }),
            verdicts: Verdicts::of(machine),
            rejected: machine.totals.rejected,
            rules,
        }
    }

    pub(super) fn apply_outage(&mut self, machine: &mut Machine, outage: Outage) {
        let reason = Reason::FleetOpen { votes: outage.votes, instances: outage.instances };
        let next_probe = machine.now().plus(outage.wait);
        machine.lease_probes(Some(outage.lease));
        let only_follows = match machine.state() {
            State::Closed | State::RampingUp => Some(true),
            State::HalfOpen if outage.wait > 0 && machine.probes_in_flight() == 0 => {
                Some(self.only_follows(machine))
            }
            _ => None,
        };
        if let Some(only_follows) = only_follows {
            machine.follow(next_probe, reason);
            self.opened_count = only_follows.then_some(machine.totals.opened);
        }
        machine.extend_wait(next_probe);
        // Instances take turns to probe, so the doubling of waits has to follow the fleet's count.
        machine.assume_failed_probes(outage.failed_probes);
    }

    /// Ends an outage, whoever began it.
    pub(super) fn apply_recovery(&self, machine: &mut Machine) {
        if matches!(machine.state(), State::Open | State::HalfOpen) {
            machine.recover(Reason::FleetRecovered);
        }
    }

    /// The fleet has no outage any more. Only the machine's own failures keep it open, and it
    /// probes without a lease.
    pub(super) fn forget_outage(&self, machine: &mut Machine, reason: Reason) {
        machine.lease_probes(None);
        if self.only_follows(machine) {
            machine.recover(reason);
        }
    }

    pub(super) fn apply_command(&mut self, machine: &mut Machine, command: Command) {
        let position = match command {
            Command::ForceOpen => Position::Open,
            Command::ForceClosed => Position::Closed,
            Command::Reset => return machine.obey(Order::Reset, Source::Remote),
        };
        if machine.wider_force().is_none_or(|force| force.position != position) {
            machine.obey(Order::force(position, None), Source::Remote);
        }
    }

    /// Whether the machine is open or half-open only because the fleet is.
    fn only_follows(&self, machine: &Machine) -> bool {
        matches!(machine.state(), State::Open | State::HalfOpen)
            && self.opened_count == Some(machine.totals.opened)
    }
}
