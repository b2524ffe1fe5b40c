//! Sandboxes and tokio: following its clock, and covering all the threads of a runtime.

use crate::environment::{FollowedClock, OF_THIS_RUNTIME, SandboxState};
use crate::sync::unpoisoned;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::runtime::{Handle, Id};

impl FollowedClock for tokio::time::Instant {
    fn elapsed(&self) -> Duration {
        self.elapsed()
    }
}

/// The runtimes that are in a sandbox, innermost last.
static RUNTIMES: Mutex<Vec<(Id, Arc<SandboxState>)>> = Mutex::new(Vec::new());

/// Keeps a runtime in a sandbox until it is dropped.
#[derive(Debug)]
pub(super) struct Entered(Arc<SandboxState>);

pub(super) fn enter(sandbox: Arc<SandboxState>) -> Entered {
    OF_THIS_RUNTIME.get_or_init(|| of_this_runtime);
    let id = Handle::current().id();
    unpoisoned(RUNTIMES.lock()).push((id, Arc::clone(&sandbox)));
    Entered(sandbox)
}

fn of_this_runtime() -> Option<Arc<SandboxState>> {
    let id = Handle::try_current().ok()?.id();
    unpoisoned(RUNTIMES.lock()).iter().rfind(|it| it.0 == id).map(|it| Arc::clone(&it.1))
}

impl Drop for Entered {
    fn drop(&mut self) {
        unpoisoned(RUNTIMES.lock()).retain(|it| !Arc::ptr_eq(&it.1, &self.0));
    }
}
