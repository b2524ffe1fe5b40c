//! `retries` with `queue_for`, beside backon around our breaker and backon alone, on tokio's paused clock.

use crate::dice;
use backon::{ExponentialBuilder, Retryable};
use breaker_runtime::{Rejected, circuit_breaker, testing::Sandbox};
use std::{cell::Cell, cell::RefCell, io, rc::Rc, time::Duration};
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{Instant, sleep, sleep_until, timeout};

const LATENCY: f64 = 0.05;
/// Calls arrive for this many seconds, and the trouble lasts for this part of them.
const LENGTH: f64 = 120.0;
const TROUBLE: std::ops::Range<f64> = 30.0..90.0;
/// The share of the calls that a quota or an overloaded server has room for.
const CAPACITY: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    /// 0.3 s of errors every ten seconds.
    Blips,
    Errors(u8),
    /// For twenty seconds.
    Outage,
    Quota,
    Overload,
}
use Trouble::*;

struct Server {
    trouble: Trouble,
    rate: f64,
    start: Instant,
    rng: RefCell<fastrand::Rng>,
    busy_until: Cell<f64>,
    calls: Cell<u64>,
}

impl Server {
    async fn answer(&self) -> io::Result<()> {
        self.calls.set(self.calls.get() + 1);
        let now = self.start.elapsed().as_secs_f64();
        let (is_on, backlog) = (TROUBLE.contains(&now), (self.busy_until.get() - now).max(0.0));
        let fails = is_on
            && match self.trouble {
                Blips => now % 10.0 < 0.3,
                Errors(percent) => self.rng.borrow_mut().u8(..100) < percent,
                Outage => now < TROUBLE.start + 20.0,
                Quota => backlog > 1.0,
                Overload => false,
            };
        if is_on && !fails {
            self.busy_until.set(now + backlog + 1.0 / (CAPACITY * self.rate));
        }
        let takes = LATENCY + if self.trouble == Overload { backlog } else { 0.0 };
        timeout(Duration::from_secs(2), sleep(Duration::from_secs_f64(takes))).await?;
        if fails { Err(io::Error::other("unavailable")) } else { Ok(()) }
    }
}

#[circuit_breaker(max_in_flight = "auto", retries = 2, queue_for = "30s")]
async fn built_in(server: &Server) -> io::Result<()> {
    server.answer().await
}

#[circuit_breaker(max_in_flight = "auto")]
async fn guarded(server: &Server) -> io::Result<()> {
    server.answer().await
}

async fn with_backon<F: Future<Output = io::Result<()>>>(
    attempt: impl Fn() -> F,
) -> io::Result<()> {
    let backoff =
        ExponentialBuilder::new().with_min_delay(Duration::from_millis(100)).with_max_times(2);
    let at_least_the_wait = |error: &io::Error, pause: Option<Duration>| {
        let wait = error.get_ref().and_then(|it| it.downcast_ref()).and_then(Rejected::retry_after);
        pause.map(|pause| pause.max(wait.unwrap_or_default()))
    };
    attempt.retry(backoff.with_jitter().with_jitter_seed(1)).adjust(at_least_the_wait).await
}

/// Gives the share of the calls that were lost, and the calls sent for each that was made.
async fn play(
    trouble: Trouble,
    rate: f64,
    call: impl AsyncFn(&Server) -> io::Result<()> + Copy + 'static,
) -> [f64; 2] {
    let (_sandbox, start) = (Sandbox::following_tokio(), Instant::now());
    let (rng, busy_until, calls) = (dice::seeded(1, 0).into(), 0.0.into(), 0.into());
    let server = Rc::new(Server { trouble, rate, start, rng, busy_until, calls });
    let (mut arrivals, mut now, mut calls) = (dice::seeded(2, 0), 0.0, Vec::new());
    while now < LENGTH {
        let server = Rc::clone(&server);
        calls.push(spawn_local(async move { call(&server).await }));
        now += dice::gap(&mut arrivals, rate);
        sleep_until(start + Duration::from_secs_f64(now)).await;
    }
    let (made, mut lost) = (calls.len() as f64, 0.0);
    for call in calls {
        lost += f64::from(call.await.expect("no call panics").is_err());
    }
    [lost / made, server.calls.get() as f64 / made]
}

pub fn print(rate: f64) {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    println!(
        "| Lost, and load | `retries` with `queue_for` | backon around the breaker | backon alone |"
    );
    println!("|---|---|---|---|");
    LocalSet::new().block_on(&runtime.expect("a runtime with a timer"), async {
        for trouble in [Blips, Errors(5), Errors(40), Outage, Quota, Overload] {
            let runs = [
                play(trouble, rate, async |server| built_in(server).await).await,
                play(trouble, rate, async |server| with_backon(|| guarded(server)).await).await,
                play(trouble, rate, async |server| with_backon(|| server.answer()).await).await,
            ];
            let cells = runs.map(|[lost, load]| format!(" {:.2}%, {load:.2}x |", 100.0 * lost));
            println!("| {trouble:?} |{}", cells.concat());
        }
    });
}
