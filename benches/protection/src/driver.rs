//! Runs the simulator's calls through a real breaker. Each is a future, as it would be in a service.

use crate::play::{End, Guard};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::{collections::HashMap, pin::Pin, time::Duration};

#[derive(Clone, Copy, Debug)]
pub struct Failed;

impl From<breaker_runtime::Rejected> for Failed {
    fn from(_: breaker_runtime::Rejected) -> Self {
        Self
    }
}

pub type Call = Pin<Box<dyn Future<Output = ()>>>;

/// The guarded work. It is pending until the simulator says how it ends.
#[derive(Clone, Default)]
pub struct Body(Arc<Mutex<Option<Result<(), Failed>>>>);

impl Future for Body {
    type Output = Result<(), Failed>;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.lock().expect("nothing panics").take().map_or(Poll::Pending, Poll::Ready)
    }
}

pub struct Driver {
    calls: HashMap<u64, Call>,
    body: Body,
    now: Duration,
    guard: Box<dyn Fn(Body) -> Call>,
    advance: Box<dyn Fn(Duration)>,
}

impl Driver {
    /// `guard` wraps one call, and `advance` moves the clock that the breaker reads.
    pub fn new(
        guard: impl Fn(Body) -> Call + 'static,
        advance: impl Fn(Duration) + 'static,
    ) -> Self {
        let (guard, advance) = (Box::new(guard), Box::new(advance));
        Self { calls: HashMap::new(), body: Body::default(), now: Duration::ZERO, guard, advance }
    }

    fn advance_to(&mut self, now: f64) {
        let step = Duration::from_secs_f64(now).saturating_sub(self.now);
        self.now += step;
        (self.advance)(step);
    }
}

fn is_pending(call: &mut Call) -> bool {
    call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

impl Guard for Driver {
    fn admit(&mut self, call: u64, now: f64) -> bool {
        self.advance_to(now);
        let mut future = (self.guard)(self.body.clone());
        let is_admitted = is_pending(&mut future);
        if is_admitted {
            self.calls.insert(call, future);
        }
        is_admitted
    }

    fn finish(&mut self, call: u64, now: f64, end: End) {
        self.advance_to(now);
        let mut future = self.calls.remove(&call).expect("an admitted call");
        let answer = match end {
            End::Success => Ok(()),
            End::Failure => Err(Failed),
            End::Dropped => return,
        };
        *self.body.0.lock().expect("nothing panics") = Some(answer);
        assert!(!is_pending(&mut future));
    }
}
