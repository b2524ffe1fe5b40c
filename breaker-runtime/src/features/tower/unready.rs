//! A caller who waits for an inner service that is not ready.
//!
//! While the breaker is open or half-open, it decides before `call`. A caller who is refused stops
//! waiting, and one who is admitted waits as the probe.

use crate::breaker::{BuiltInListener, Event};
use crate::{Handle, Rejected, State, call::Call, engine::Access, sync::unpoisoned};
use std::task::{Context, Poll, Waker};
use std::{collections::BTreeMap, sync::Mutex};

/// Who to wake when a breaker opens. The keys are the addresses of its name and of the [`Unready`].
static WAITING: Mutex<BTreeMap<(usize, usize), Waker>> = Mutex::new(BTreeMap::new());

inventory::submit!(BuiltInListener(wake_on_opening));

fn wake_on_opening(event: &Event) {
    if matches!(event.to, State::Open | State::ForcedOpen) {
        let name = event.name().as_ptr().addr();
        let waiting = unpoisoned(WAITING.lock());
        let wakers: Vec<_> =
            waiting.range((name, 0)..=(name, usize::MAX)).map(|(_, it)| it.clone()).collect();
        drop(waiting);
        wakers.into_iter().for_each(Waker::wake);
    }
}

#[derive(Debug)]
pub(super) struct Unready {
    breaker: Handle,
    decision: Option<Result<Call<Handle>, Rejected>>,
}

impl Unready {
    /// It is boxed because its address identifies it.
    pub(super) fn new(breaker: Handle) -> Box<Self> {
        Box::new(Self { breaker, decision: None })
    }

    /// Ready once the next request is sure to be refused.
    pub(super) fn poll_refusal(&mut self, cx: &Context<'_>) -> Poll<()> {
        if !matches!(self.decision, Some(Err(_))) {
            // This comes first, so that no opening is missed. The old waker drops outside the lock.
            let (key, waker) = (self.key(), cx.waker().clone());
            let _old = unpoisoned(WAITING.lock()).insert(key, waker);
            self.forget_a_stale_decision();
            if self.decision.is_none() && self.may_refuse() {
                let mut decision = Call::admit(self.breaker.clone());
                decision.iter_mut().for_each(Call::defer);
                self.decision = Some(decision);
            }
        }
        if matches!(self.decision, Some(Err(_))) { Poll::Ready(()) } else { Poll::Pending }
    }

    /// The inner service is ready now.
    pub(super) fn stop_waiting(&mut self) {
        self.stop_listening();
        self.forget_a_stale_decision();
    }

    pub(super) fn take_decision(&mut self) -> Option<Result<Call<Handle>, Rejected>> {
        self.decision.iter_mut().flatten().for_each(Call::start);
        self.decision.take()
    }

    fn may_refuse(&self) -> bool {
        let sandbox_copy = self.breaker.sandbox_copy();
        let breaker = sandbox_copy.or(&self.breaker);
        !breaker.engine.is_healthy() && breaker.step(Access::Control, |it| it.may_refuse())
    }

    fn forget_a_stale_decision(&mut self) {
        self.decision.take_if(|decision| match decision {
            Ok(_) => matches!(self.breaker.state(), State::Open | State::ForcedOpen),
            Err(rejected) => rejected.state() != self.breaker.state(),
        });
    }

    fn stop_listening(&self) {
        let key = self.key();
        let _waker = unpoisoned(WAITING.lock()).remove(&key);
    }

    fn key(&self) -> (usize, usize) {
        (self.breaker.name().as_ptr().addr(), std::ptr::from_ref(self).addr())
    }
}

impl Drop for Unready {
    fn drop(&mut self) {
        self.stop_listening();
    }
}
