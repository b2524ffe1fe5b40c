//! The thread that tells listeners what the fleet has done to their breakers.

use super::FleetError;
use crate::engine::Access;
use crate::{Handle, sync::unpoisoned};
use std::collections::BTreeMap;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

/// The thread ends when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Announcer {
    /// They are kept by name, so that a stuck listener does not make them pile up.
    waiting: Arc<Mutex<BTreeMap<String, Handle>>>,
    waker: SyncSender<()>,
}

impl Announcer {
    pub(super) fn start() -> Result<Self, FleetError> {
        let (waker, wake_ups) = sync_channel(1);
        let announcer = Self { waiting: Arc::default(), waker };
        let waiting = Arc::clone(&announcer.waiting);
        super::spawn("breaker-events", move || {
            for () in wake_ups {
                let breakers = std::mem::take(&mut *unpoisoned(waiting.lock()));
                for breaker in breakers.into_values() {
                    while let ((), Some(pending)) = breaker.engine.step(Access::Control, |_| ()) {
                        breaker.tell_listeners(pending);
                    }
                }
            }
        })?;
        Ok(announcer)
    }

    pub(super) fn announce(&self, breaker: &Handle) {
        unpoisoned(self.waiting.lock()).insert(breaker.name().into(), breaker.clone());
        _ = self.waker.try_send(());
    }
}
