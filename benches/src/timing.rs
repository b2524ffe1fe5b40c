//! Times several subjects side by side.
//!
//! Rounds are interleaved, so that a noisy moment hits every subject alike, and the median round
//! is reported.

use std::pin::{Pin, pin};
use std::sync::{Barrier, LazyLock};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};
use std::{hint::black_box, ops::Range};
use tower::{Service, ServiceExt};

const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(25);

/// Something that makes one call for each number in a range.
pub struct Subject<'a>(Box<dyn Fn(Range<u64>) + Sync + 'a>);

impl<'a> Subject<'a> {
    /// Keeps the optimiser from ignoring the results.
    pub fn sync<R>(call: impl Fn(u64) -> R + Sync + 'a) -> Self {
        Self(Box::new(move |calls| {
            for i in calls {
                black_box(&call(i));
            }
        }))
    }

    /// The same, awaiting each call in turn in one tokio task.
    pub fn future<F: Future>(call: impl Fn(u64) -> F + Sync + 'a) -> Self {
        Self::task(async move |calls| {
            for i in calls {
                black_box(&call(i).await);
            }
        })
    }

    /// The same with no runtime, whose own time would swamp the subject's. Each future is polled
    /// through a pointer, as a task is, so that its state really is kept between polls.
    pub fn spun<F: Future>(call: impl Fn(u64) -> F + Sync + 'a) -> Self {
        Self::sync(move |i| {
            let (future, mut cx) = (pin!(call(i)), Context::from_waker(Waker::noop()));
            let mut future: Pin<&mut dyn Future<Output = F::Output>> = black_box(future);
            loop {
                if let Poll::Ready(output) = &future.as_mut().poll(&mut cx) {
                    black_box(output);
                    break;
                }
            }
        })
    }

    /// Requests to each thread's own clone of a tower service, each after its `poll_ready`.
    pub fn service<S: Service<u64> + Clone + Sync + 'a>(service: S) -> Self {
        Self::task(async move |calls| {
            let mut service = service.clone();
            for i in calls {
                let Ok(ready) = service.ready().await else { panic!("the service broke") };
                black_box(&ready.call(i).await);
            }
        })
    }

    fn task(make_calls: impl AsyncFn(Range<u64>) + Sync + 'a) -> Self {
        static TOKIO: LazyLock<tokio::runtime::Runtime> =
            LazyLock::new(|| tokio::runtime::Runtime::new().expect("a tokio runtime"));
        Self(Box::new(move |calls| TOKIO.block_on(make_calls(calls))))
    }

    /// Nanoseconds a call: the time from first start to last finish, over the calls that each busy
    /// core made.
    fn round(&self, threads: usize, calls: u64) -> f64 {
        let barrier = Barrier::new(threads);
        let run = || {
            // Each thread and round has call numbers of its own, and so its own keys.
            let first = fastrand::u64(..1 << 40);
            barrier.wait();
            let start = Instant::now();
            (self.0)(first..first + calls);
            (start, Instant::now())
        };
        let spans: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
            workers.into_iter().map(|worker| worker.join().expect("no call panics")).collect()
        });
        let start = spans.iter().map(|span| span.0).min().expect("at least one thread");
        let end = spans.iter().map(|span| span.1).max().expect("at least one thread");
        (end - start).as_nanos() as f64 / (calls as f64 * threads_per_core(threads))
    }

    fn calls_per_round(&self, threads: usize) -> u64 {
        self.round(threads, 200_000 / threads as u64);
        let each = self.round(threads, 200_000 / threads as u64) * threads_per_core(threads);
        ((ROUND.as_nanos() as f64 / each) as u64).next_multiple_of(64)
    }
}

fn threads_per_core(threads: usize) -> f64 {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    threads as f64 / threads.min(cores) as f64
}

/// The median nanoseconds a call of each subject, all threads calling the same one.
pub fn time(threads: usize, subjects: &[Subject<'_>]) -> Vec<f64> {
    let mut runs: Vec<_> =
        subjects.iter().map(|it| (it, it.calls_per_round(threads), Vec::new())).collect();
    for _ in 0..ROUNDS {
        for (subject, calls, rounds) in &mut runs {
            rounds.push(subject.round(threads, *calls));
        }
    }
    let median =
        |mut rounds: Vec<f64>| *rounds.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1;
    runs.into_iter().map(|(_, _, rounds)| median(rounds)).collect()
}

/// Whether the command line asks for this case: it does if it is empty, or names part of it.
pub fn is_wanted(case: &str) -> bool {
    std::env::args().nth(1).is_none_or(|filter| case.contains(&filter))
}
