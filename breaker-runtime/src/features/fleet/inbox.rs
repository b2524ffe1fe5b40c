//! What other threads have for the worker, and what it has for them.

use super::FleetErrorKind::{Redis, Unconfirmed};
use super::{FleetError, orders::Command};
use crate::sync::unpoisoned;
use std::collections::BTreeSet;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::{thread, thread::ThreadId, time::Duration};
use tokio::sync::Notify;

/// The longest that an order keeps its caller waiting.
const ORDER_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Inbox {
    mail: Mutex<Mail>,
    pub(super) arrival: Notify,
    status: Mutex<Result<(), FleetError>>,
    status_changed: Condvar,
}

#[derive(Default)]
pub(super) struct Mail {
    /// The breakers that Redis has announced news of.
    pub(super) named: BTreeSet<String>,
    pub(super) has_skipped_a_message: bool,
    /// The worker takes an order out just before it sends it.
    pub(super) orders: Vec<Request>,
    pub(super) is_leaving: bool,
}

pub(super) struct Request {
    pub(super) name: String,
    pub(super) command: Command,
    caller: ThreadId,
    reply: Sender<Result<(), FleetError>>,
}

impl Request {
    pub(super) fn confirm(self) {
        _ = self.reply.send(Ok(()));
    }

    pub(super) fn refuse(self, why: &FleetError) {
        _ = self.reply.send(Err(not_stored(why)));
    }

    /// Answers an order that was sent, and got an error or no answer.
    pub(super) fn leave_in_doubt(self, why: &FleetError) {
        _ = self.reply.send(Err(in_doubt(why)));
    }
}

fn not_stored(why: &FleetError) -> FleetError {
    Redis.because(format!("the order was not stored: {why}"))
}

fn in_doubt(why: &FleetError) -> FleetError {
    Unconfirmed.because(format!("the order may have been stored, and may yet take effect: {why}"))
}

impl Inbox {
    pub(super) fn new() -> Self {
        let status = Mutex::new(Err(Redis.because("Redis has not answered yet")));
        Self {
            mail: Mutex::default(),
            arrival: Notify::new(),
            status,
            status_changed: Condvar::new(),
        }
    }

    pub(super) fn mail(&self) -> MutexGuard<'_, Mail> {
        unpoisoned(self.mail.lock())
    }

    pub(super) fn post(&self, write: impl FnOnce(&mut Mail)) {
        write(&mut self.mail());
        self.arrival.notify_one();
    }

    /// Has the worker give an order, and waits for the result.
    pub(super) fn order(&self, name: &str, command: Command) -> Result<(), FleetError> {
        let ((reply, answer), caller) = (channel(), thread::current().id());
        self.post(|mail| mail.orders.push(Request { name: name.into(), command, caller, reply }));
        answer.recv_timeout(ORDER_TIMEOUT).unwrap_or_else(|_| {
            let is_unsent = self.mail().orders.extract_if(.., |it| it.caller == caller).count() > 0;
            let why = Redis.because("Redis did not answer in time");
            Err(if is_unsent { not_stored(&why) } else { in_doubt(&why) })
        })
    }

    pub(super) fn set_status(&self, status: Result<(), FleetError>) {
        *unpoisoned(self.status.lock()) = status;
        self.status_changed.notify_all();
    }

    /// The status, as soon as it is `Ok` or else after `timeout`.
    pub(super) fn status_within(&self, timeout: Duration) -> Result<(), FleetError> {
        let status = unpoisoned(self.status.lock());
        unpoisoned(self.status_changed.wait_timeout_while(status, timeout, |it| it.is_err()))
            .0
            .clone()
    }
}
