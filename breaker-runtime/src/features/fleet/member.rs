//! One shared breaker: when to report on it, and what to make of the answer.

use super::announcer::Announcer;
use super::orders::{Command, Orders};
use super::protocol::{Report, View};
use super::remote::{Remote, Status};
use super::{FleetError, FleetErrorKind};
use crate::config::SECOND;
use crate::engine::Access;
use crate::machine::{Machine, Reason};
use crate::{Handle, sync::unpoisoned};
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The time between reports while the fleet's next probe is near.
pub(super) const QUICK: Duration = Duration::from_millis(250);
/// The time between reports while anyone is failing. A vote lasts three times as long.
const STEADY: Duration = Duration::from_secs(1);
/// A healthy breaker is reported on when there is news, and otherwise after one to two times this.
const RARE: Duration = Duration::from_secs(5);

/// The names that some fleet in this process shares. Two fleets would overrule each other.
static SHARED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Starting,
    Joined,
    Lost,
}

/// All that is kept of the breaker between its steps.
struct Knowledge {
    remote: Remote,
    orders: Orders,
    link: Link,
    /// Whether a fleet-wide force held it after the last answer.
    was_forced: bool,
}

pub(super) struct Member {
    breaker: Handle,
    announcer: Announcer,
    known: Knowledge,
    /// They differ, so that healthy breakers do not all fall due together.
    rare: Duration,
    pub(super) next_report: Instant,
    /// What is wrong with its keys in Redis.
    pub(super) damage: Option<String>,
}

impl Member {
    /// `position` is from 0 to 1.
    pub(super) fn new(
        breaker: Handle,
        announcer: Announcer,
        position: f64,
    ) -> Result<Self, FleetError> {
        if !unpoisoned(SHARED.lock()).insert(breaker.name().into()) {
            let message = format!("{:?} is shared already", breaker.name());
            return Err(FleetErrorKind::Name.because(message));
        }
        let (remote, orders) = Default::default();
        let known = Knowledge { remote, orders, link: Link::Starting, was_forced: false };
        let (rare, next_report) = (RARE.mul_f64(1. + position), Instant::now());
        Ok(Self { breaker, announcer, known, rare, next_report, damage: None })
    }

    pub(super) fn name(&self) -> &str {
        self.breaker.name()
    }

    pub(super) fn is_joined(&self) -> bool {
        self.known.link == Link::Joined
    }

    /// Its report, if it has news, a new order, or is due `by` then.
    pub(super) fn report(&mut self, by: Instant, new_order: Option<Command>) -> Option<Report> {
        let (is_due, is_damaged) = (self.next_report <= by, self.damage.is_some());
        let (status, restored) = self.step(|known, machine| {
            let status = known.remote.status(machine);
            let has_news = known.remote.is_news(&status)
                || known.was_forced != machine.wider_force().is_some();
            let is_wanted = is_due || new_order.is_some() || (has_news && !is_damaged);
            is_wanted.then(|| (status, known.orders.to_restore(machine)))
        })?;
        Some(Report {
            name: self.name().into(),
            status,
            order_version: self.known.orders.version(),
            command: new_order.or(restored),
            is_new_order: new_order.is_some(),
        })
    }

    pub(super) fn apply(&mut self, view: Result<View, String>, sent: &Status) {
        self.damage = view.as_ref().err().cloned();
        let rare = self.rare;
        let Ok(View { order, outage }) = view else {
            self.go_alone();
            self.next_report = Instant::now() + STEADY;
            return;
        };
        let pause = self.step(|known, machine| {
            if std::mem::replace(&mut known.link, Link::Joined) != Link::Joined {
                machine.notify(Reason::FleetJoined);
            }
            let is_new_order = known.orders.apply(machine, order);
            let next_probe = known.remote.apply(machine, outage, sent);
            known.was_forced = machine.wider_force().is_some();
            match next_probe {
                // Redis did not count its vote, since that was from before the order.
                _ if is_new_order && sent.vote.is_some() => Duration::ZERO,
                Some(due) if due.since(machine.now()) <= SECOND => QUICK,
                _ if outage.current.is_some() || sent.vote.is_some() => STEADY,
                _ => rare,
            }
        });
        self.next_report = Instant::now() + pause;
    }

    /// Lets the breaker decide alone, and tells listeners so once. A fleet-wide force stays.
    pub(super) fn go_alone(&mut self) {
        self.next_report = Instant::now();
        if std::mem::replace(&mut self.known.link, Link::Lost) != Link::Lost {
            self.step(|known, machine| {
                machine.notify(Reason::FleetLost);
                known.remote.go_alone(machine, Reason::FleetLost);
            });
        }
    }

    pub(super) fn notify(&mut self, reason: Reason) {
        self.step(|_, machine| machine.notify(reason));
    }

    /// A listener may block, so none runs on the thread that talks to Redis.
    fn step<T>(&mut self, act: impl FnOnce(&mut Knowledge, &mut Machine) -> T) -> T {
        let (result, pending) =
            self.breaker.engine.step(Access::Control, |machine| act(&mut self.known, machine));
        if pending.is_some() {
            self.announcer.announce(&self.breaker);
        }
        result
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        if self.known.link != Link::Starting {
            self.go_alone();
        }
        unpoisoned(SHARED.lock()).remove(self.breaker.name());
    }
}
