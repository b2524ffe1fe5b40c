//! The loop that makes the exchanges.

use super::inbox::{Inbox, Request};
use super::member::{Member, QUICK};
use super::names;
use super::protocol::{self, Answer, Report, Sender};
use super::server::{Link, Server};
use super::{FleetError, news};
use crate::Reason;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use std::{mem, sync::Arc};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

/// The longest time between two exchanges.
const TICK: Duration = Duration::from_millis(500);
/// The shortest, so that a burst of news takes few exchanges.
const REST: Duration = Duration::from_millis(5);
/// Redis does nothing else during an exchange, so further reports wait for the next. Each has eight
/// arguments, and ElastiCache Serverless takes 3,999 in a request.
const MOST_REPORTS: usize = 400;
/// While Redis is slow, an exchange takes fewer, so that the fleet cannot overload it. This is the
/// least, and the step by which the number grows again.
const FEWEST_REPORTS: usize = 50;

pub(super) struct Worker {
    server: Server,
    sender: Sender,
    members: BTreeMap<String, Member>,
    names: Arc<BTreeSet<String>>,
    inbox: Arc<Inbox>,
    /// The link, and the task that listens beside it. Dropping the set ends the task.
    connection: Option<(Link, JoinSet<()>)>,
    /// [`Answer::born`], if the last exchange worked.
    born: Option<u64>,
    /// How many reports the next exchange may take.
    room: usize,
}

impl Worker {
    pub(super) fn new(
        server: Server,
        sender: Sender,
        members: Vec<Member>,
        inbox: Arc<Inbox>,
    ) -> Self {
        let members: BTreeMap<_, _> =
            members.into_iter().map(|it| (it.name().to_owned(), it)).collect();
        let names = Arc::new(members.keys().cloned().collect());
        Self {
            server,
            sender,
            members,
            names,
            inbox,
            connection: None,
            born: None,
            room: MOST_REPORTS,
        }
    }

    pub(super) async fn run(mut self) {
        while !self.inbox.mail().is_leaving {
            let pause = match self.exchange().await {
                Ok(()) => self.pause(),
                Err(error) => {
                    self.give_up(error);
                    // Events must not have it hammer a Redis that is in trouble.
                    sleep(QUICK).await;
                    QUICK
                }
            };
            if mem::take(&mut self.inbox.mail().has_skipped_a_message) {
                self.members.values_mut().for_each(|it| it.notify(Reason::FleetMessageSkipped));
            }
            sleep(REST).await;
            _ = timeout(pause, self.inbox.arrival.notified()).await;
        }
    }

    fn pause(&self) -> Duration {
        let next = self.members.values().map(|member| member.next_report).min();
        match next.map_or(TICK, |next| next.saturating_duration_since(Instant::now())) {
            Duration::ZERO => Duration::ZERO,
            left if left < TICK - QUICK / 2 => QUICK,
            _ => TICK,
        }
    }

    async fn exchange(&mut self) -> Result<(), FleetError> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        // An order waits until the rights have been checked, so that its failure is a clean one.
        let is_first = self.born.is_none();
        let requests = if is_first { Vec::new() } else { mem::take(&mut self.inbox.mail().orders) };
        let reports = self.reports(&requests);
        let started = Instant::now();
        let result = protocol::exchange(&mut connection.0, &self.sender, &reports, is_first).await;
        let room =
            if started.elapsed() > QUICK { self.room / 2 } else { self.room + FEWEST_REPORTS };
        self.room = room.clamp(FEWEST_REPORTS, MOST_REPORTS);
        // After a failover, a cluster's link finds the new node by itself, and any other starts anew.
        self.connection = Some(connection).filter(|(link, _)| result.is_ok() || link.is_cluster());
        match result.map_err(|error| self.server.explain(&error)) {
            Ok(answer) => self.apply(answer, &reports, requests),
            Err(error) => {
                requests.into_iter().for_each(|request| request.leave_in_doubt(&error));
                return Err(error);
            }
        }
        Ok(())
    }

    async fn connect(&mut self) -> Result<(Link, JoinSet<()>), FleetError> {
        let (link, client) =
            self.server.connect().await.map_err(|error| self.server.explain(&error))?;
        let (channel, mut task) = (names::channel(&self.sender.namespace), JoinSet::new());
        task.spawn(news::listen(client, channel, Arc::clone(&self.names), Arc::clone(&self.inbox)));
        Ok((link, task))
    }

    /// The first are those of the `requests`, in their order.
    fn reports(&mut self, requests: &[Request]) -> Vec<Report> {
        let named = mem::take(&mut self.inbox.mail().named);
        self.ask_about(named.iter());
        // Those that are nearly due go along, to keep the exchanges few.
        let by = Instant::now() + QUICK / 2;
        let order = |it: &Request| self.members.get_mut(&it.name)?.report(by, Some(it.command));
        let mut reports: Vec<_> = requests.iter().filter_map(order).collect();
        let mut members: Vec<_> = self.members.values_mut().collect();
        members.sort_by_key(|member| member.next_report);
        let others =
            members.into_iter().filter(|it| requests.iter().all(|order| order.name != it.name()));
        reports.extend(others.filter_map(|member| member.report(by, None)).take(self.room));
        reports
    }

    fn ask_about<'a>(&mut self, names: impl Iterator<Item = &'a String>) {
        for name in names {
            if let Some(member) = self.members.get_mut(name) {
                member.next_report = member.next_report.min(Instant::now());
            }
        }
    }

    fn apply(&mut self, answer: Answer, reports: &[Report], requests: Vec<Request>) {
        if self.born.replace(answer.born).is_some_and(|born| born != answer.born) {
            self.members.values_mut().for_each(Member::go_alone);
        }
        self.sender.last_change = answer.last_change;
        // The views below are newer than these changes, and set their own times.
        self.ask_about(answer.changed.iter());
        let mut requests = requests.into_iter();
        for (report, view) in reports.iter().zip(answer.views) {
            let member = self.members.get_mut(&report.name).expect("it made the report");
            member.apply(view, &report.status);
            match (requests.next(), &member.damage) {
                (Some(request), None) => request.confirm(),
                (Some(request), Some(damage)) => {
                    request.leave_in_doubt(&self.server.because(damage.clone()))
                }
                (None, _) => {}
            }
        }
        if let Some((name, damage)) =
            self.members.iter().find_map(|(name, it)| Some((name, it.damage.as_ref()?)))
        {
            self.inbox
                .set_status(Err(self.server.because(format!("the keys of {name:?}: {damage}"))));
        } else if self.members.values().all(Member::is_joined) {
            self.inbox.set_status(Ok(()));
        }
        if !self.inbox.mail().orders.is_empty() {
            self.inbox.arrival.notify_one();
        }
    }

    fn give_up(&mut self, error: FleetError) {
        self.born = None;
        self.members.values_mut().for_each(Member::go_alone);
        mem::take(&mut self.inbox.mail().orders)
            .into_iter()
            .for_each(|request| request.refuse(&error));
        self.inbox.set_status(Err(error));
    }
}
