//! The two background threads.

use super::member::Member;
use super::protocol::{self, Quorum};
use super::server::{Server, TIMEOUT};
use super::{FleetError, FleetErrorKind};
use crate::{Handle, Reason, Subscription, sync::unpoisoned};
use redis::{Connection, RedisResult};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The longest time between two exchanges.
const TICK: Duration = Duration::from_millis(500);
/// How many silent reads the listening thread sits through before it tests its connection.
const READS_BETWEEN_PINGS: u32 = 5;

struct Shared {
    server: Arc<Server>,
    /// It holds one wake-up. More are not needed, since an exchange reports whatever is true by then.
    waker: SyncSender<()>,
    skipped_a_message: AtomicBool,
    is_leaving: AtomicBool,
    status: Mutex<Result<(), FleetError>>,
}

impl Shared {
    fn wake(&self) {
        let _ = self.waker.try_send(());
    }
}

pub(super) struct Worker {
    shared: Arc<Shared>,
    exchanging: Option<JoinHandle<()>>,
    _subscriptions: Vec<Subscription>,
}

impl Worker {
    pub(super) fn start(
        server: Arc<Server>,
        breakers: Vec<Handle>,
        quorum: Quorum,
    ) -> Result<Self, FleetError> {
        let members = breakers.iter().cloned().map(Member::new).collect::<Result<_, _>>()?;
        let (waker, wake_ups) = sync_channel(1);
        let shared = Arc::new(Shared {
            server,
            waker,
            skipped_a_message: AtomicBool::new(false),
            is_leaving: AtomicBool::new(false),
            status: Mutex::new(Err(FleetErrorKind::Redis.because("Redis has not answered yet"))),
        });
        let wake_on_events = |breaker: &Handle| {
            let shared = Arc::clone(&shared);
            breaker.subscribe(move |_| shared.wake())
        };
        let _subscriptions = breakers.iter().map(wake_on_events).collect();
        let mut worker = Self { shared, exchanging: None, _subscriptions };

        let names: Vec<_> = breakers.iter().map(|breaker| breaker.name().to_owned()).collect();
        worker.spawn("breaker-news", move |shared| listen(shared, &names))?;
        let exchange = move |shared: &Shared| keep_exchanging(shared, members, quorum, &wake_ups);
        worker.exchanging = Some(worker.spawn("breaker-fleet", exchange)?);
        Ok(worker)
    }

    pub(super) fn status(&self) -> Result<(), FleetError> {
        unpoisoned(self.shared.status.lock()).clone()
    }

    pub(super) fn wake(&self) {
        self.shared.wake();
    }

    fn spawn(
        &self,
        name: &str,
        run: impl FnOnce(&Shared) + Send + 'static,
    ) -> Result<JoinHandle<()>, FleetError> {
        let shared = Arc::clone(&self.shared);
        let thread = thread::Builder::new().name(name.into()).spawn(move || run(&shared));
        thread.map_err(|error| {
            FleetErrorKind::Thread.because(format!("cannot start a thread: {error}"))
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.shared.is_leaving.store(true, Relaxed);
        self.wake();
        // A listener may drop the fleet from that very thread, which cannot wait for itself.
        let elsewhere =
            self.exchanging.take().filter(|it| it.thread().id() != thread::current().id());
        let _ = elsewhere.map(JoinHandle::join);
    }
}

fn keep_exchanging(
    shared: &Shared,
    mut members: Vec<Member>,
    quorum: Quorum,
    wake_ups: &Receiver<()>,
) {
    let instance = format!("i{:016x}", RandomState::new().hash_one(()));
    let mut connection = None;
    while !shared.is_leaving.load(Relaxed) {
        let mut next = Instant::now() + TICK;
        let mut status = Ok(());
        let exchange_all = |mut redis: Connection| {
            // There is one deadline for all the breakers, or a slow Redis could take its time over each breaker.
            let deadline = Instant::now() + TIMEOUT;
            for member in &mut members {
                let left = deadline.saturating_duration_since(Instant::now());
                redis.set_read_timeout(Some(left.max(Duration::from_micros(1))))?;
                match member.exchange(&mut redis, &shared.server, &instance, quorum) {
                    Ok(sooner) => next = sooner.map_or(next, |it| next.min(Instant::now() + it)),
                    Err(error) if is_about_the_data(&error) => {
                        status = Err(error);
                        member.go_alone();
                    }
                    Err(error) => return Err(error),
                }
            }
            Ok(redis)
        };
        match connection.take().map_or_else(|| shared.server.connect(), Ok).and_then(exchange_all) {
            Ok(redis) => connection = Some(redis),
            Err(error) => status = Err(error),
        }
        *unpoisoned(shared.status.lock()) = status.map_err(|error| shared.server.explain(&error));
        if connection.is_none() {
            members.iter_mut().for_each(Member::go_alone);
        }
        if shared.skipped_a_message.swap(false, Relaxed) {
            for member in &members {
                member.breaker.control(|machine| machine.notify(Reason::FleetMessageSkipped));
            }
        }
        // Without a connection, wake-ups are ignored. Losing the fleet is itself an event that wakes
        // this thread, so it would otherwise spin.
        if connection.is_none() {
            next = Instant::now() + TICK;
        }
        let is_woken =
            || wake_ups.recv_timeout(next.saturating_duration_since(Instant::now())).is_ok();
        while is_woken() && connection.is_none() && !shared.is_leaving.load(Relaxed) {}
    }
}

/// Whether the error concerns only one breaker's keys, and Redis itself works.
/// Anything else, such as a server that has become a replica, may be cured by connecting anew.
fn is_about_the_data(error: &redis::RedisError) -> bool {
    let is_unreadable =
        matches!(error.kind(), redis::ErrorKind::UnexpectedReturnType | redis::ErrorKind::Parse);
    is_unreadable || matches!(error.code(), Some("ERR" | "NOPERM" | "WRONGTYPE"))
}

fn listen(shared: &Shared, names: &[String]) {
    while !shared.is_leaving.load(Relaxed) {
        // A failure here only delays news until the next exchange, and that reports the error.
        if shared.server.connect().and_then(|redis| relay(shared, names, redis)).is_err() {
            thread::sleep(TICK);
        }
    }
}

fn relay(shared: &Shared, names: &[String], mut redis: Connection) -> RedisResult<()> {
    let mut news = redis.as_pubsub();
    news.subscribe(protocol::channel(&shared.server.namespace))?;
    let mut silent_reads = 0;
    while !shared.is_leaving.load(Relaxed) {
        match news.get_message() {
            Ok(message) => match protocol::subject(message.get_payload_bytes()) {
                Some(name) if names.iter().any(|it| it == name) => shared.wake(),
                Some(_) => {}
                None => shared.skipped_a_message.store(true, Relaxed),
            },
            Err(error) if error.is_timeout() => {
                silent_reads = (silent_reads + 1) % READS_BETWEEN_PINGS;
                if silent_reads == 0 {
                    news.ping::<()>()?;
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
