//! One shared breaker: what to report of it, and what to make of the answer.

use super::demand::Demand;
use super::protocol::{self, Order, Quorum, Report, View};
use super::remote::{Command, LocalStatus, Outage, Remote, Verdicts};
use super::{FleetError, FleetErrorKind, server::Server};
use crate::machine::{Machine, Reason};
use crate::{Handle, State, sync::unpoisoned};
use redis::{Connection, RedisResult};
use std::collections::BTreeSet;
use std::{sync::Mutex, time::Duration};

/// The names that some fleet in this process shares. Two fleets would overrule each other.
static SHARED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Starting,
    Joined { created_at: u64, round: u64 },
    Lost,
}

pub(super) struct Member {
    pub(super) breaker: Handle,
    remote: Remote,
    link: Link,
    /// Once this is true, an order that it has not seen before is a new one.
    has_had_a_view: bool,
    order: Option<Order>,
    reported: Verdicts,
    demand: Demand,
    holds_lease: bool,
}

impl Member {
    pub(super) fn new(breaker: Handle) -> Result<Self, FleetError> {
        if !unpoisoned(SHARED.lock()).insert(breaker.name().into()) {
            return Err(
                FleetErrorKind::Name.because(format!("{:?} is shared already", breaker.name()))
            );
        }
        Ok(Self {
            reported: breaker.control(|machine| Verdicts::of(machine)),
            breaker,
            remote: Remote::default(),
            link: Link::Starting,
            has_had_a_view: false,
            order: None,
            demand: Demand::default(),
            holds_lease: false,
        })
    }

    /// Sends its status and applies the fleet's view. Says how soon to do so again, if that is
    /// sooner than usual.
    pub(super) fn exchange(
        &mut self,
        redis: &mut Connection,
        server: &Server,
        instance: &str,
        quorum: Quorum,
    ) -> RedisResult<Option<Duration>> {
        let status = self.breaker.control(|machine| self.remote.status(machine));
        self.demand.observe(status.rejected, status.now);
        let reported = std::mem::replace(&mut self.reported, status.verdicts);
        let round = match self.link {
            Link::Joined { round, .. } => Some(round),
            Link::Starting | Link::Lost => None,
        };
        let report = Report {
            instance,
            quorum,
            status: &status,
            round,
            // The last order is sent again in case Redis lost it. A force is left out if a local
            // `reset` has since cleared it.
            order: self
                .order
                .filter(|order| status.holds_fleet_force || order.command == Command::Reset),
            wants_lease: status.state == State::HalfOpen && self.demand.exists,
            is_busy: self.demand.is_busy(status.now),
            had_good_probe: status.verdicts.good > reported.good,
            had_bad_probe: status.verdicts.bad > reported.bad,
        };
        let view = protocol::exchange(redis, &server.namespace, self.breaker.name(), &report)?;

        let wait = self.breaker.clone().control(|machine| {
            self.apply_view(machine, &view, &status);
            machine.snapshot().retry_after
        });
        if round != Some(view.round) {
            // Its vote was for an old round, so Redis did not count it.
            return Ok(Some(Duration::ZERO));
        }
        let ask_again = view.outage.as_ref().map(|outage| outage.ask_again).filter(|&it| it > 0);
        Ok(ask_again.map(Duration::from_nanos).or(wait.filter(|_| view.outage.is_some())))
    }

    /// Lets the breaker decide alone, and tells listeners so once. A fleet-wide force stays.
    pub(super) fn go_alone(&mut self) {
        self.breaker.clone().control(|machine| self.lose(machine));
    }

    fn lose(&mut self, machine: &mut Machine) {
        if std::mem::replace(&mut self.link, Link::Lost) != Link::Lost {
            machine.notify(Reason::FleetLost);
            self.remote.forget_outage(machine, Reason::FleetLost);
        }
    }

    fn apply_view(&mut self, machine: &mut Machine, view: &View, sent: &LocalStatus) {
        if matches!(self.link, Link::Joined { created_at, .. } if created_at != view.created_at) {
            self.lose(machine);
        }
        let joined = Link::Joined { created_at: view.created_at, round: view.round };
        match std::mem::replace(&mut self.link, joined) {
            Link::Starting | Link::Lost => machine.notify(Reason::FleetJoined),
            earlier if earlier != joined && view.recovered => self.remote.apply_recovery(machine),
            Link::Joined { .. } => {}
        }

        // A force is obeyed for as long as it stands, a reset once.
        let is_new = self.has_had_a_view && view.order != self.order;
        if let Some(order) = view.order.filter(|order| is_new || order.command != Command::Reset) {
            self.remote.apply_command(machine, order.command);
        }
        (self.order, self.has_had_a_view) = (view.order, true);

        let holds_lease = view.outage.as_ref().is_some_and(|outage| outage.lease > 0);
        if std::mem::replace(&mut self.holds_lease, holds_lease) && !holds_lease {
            self.demand.exists = self.demand.is_busy(sent.now);
        }
        match &view.outage {
            None => self.remote.forget_outage(machine, Reason::FleetQuorumLost),
            // A probe ended while this view was on its way, so the view is out of date. The probe's
            // event has already asked for another exchange.
            Some(_) if Verdicts::of(machine) != sent.verdicts => {}
            Some(outage) => self.remote.apply_outage(
                machine,
                Outage {
                    votes: outage.votes,
                    instances: outage.instances,
                    wait: outage.wait,
                    failed_probes: outage.failed_probes,
                    // It is counted from before the request left, so it ends here no later than in Redis.
                    lease: sent.now.plus(outage.lease),
                },
            ),
        }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        if self.link != Link::Starting {
            self.go_alone();
        }
        unpoisoned(SHARED.lock()).remove(self.breaker.name());
    }
}
