//! Passing the machine's changes on to listeners, in order, at a bounded cost to any one caller.
//!
//! One thread delivers at a time, and the others leave their changes to it. When it has done its
//! share it stops, and the next use of the breaker goes on from there.

use super::{Core, Engine};
use crate::config::{MILLI, Nanos};
use crate::machine::Change;

/// A caller delivers as many changes as it caused, and at least one. It delivers more only until
/// this much time has passed, or it has delivered this many.
const SHARE: (Nanos, u64) = (5 * MILLI, 1000);

/// Says that a step left changes to deliver.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending {
    /// How many of them that step caused.
    pub(super) caused: u64,
}

impl Engine {
    /// Passes waiting changes to `tell` with their sequence numbers, outside the lock. If another
    /// thread, or a caller further up this stack, is already delivering, this returns at once.
    #[cold]
    pub(crate) fn deliver(&self, pending: Pending, tell: impl Fn(Change, u64)) {
        let deadline = self.environment.now().plus(SHARE.0);
        for told in 0.. {
            let may_go_on = told < pending.caused.max(1)
                || (told < SHARE.1 && self.environment.now() < deadline);
            let next = |core: &mut Core| {
                if told == 0 && core.delivering {
                    return None;
                }
                let change = may_go_on.then(|| core.machine.outbox.pop()).flatten();
                core.delivering = change.is_some();
                core.publish(&self.gate);
                change
            };
            let Some((change, sequence)) = self.locked(next) else { return };
            tell(change, sequence);
        }
    }
}
