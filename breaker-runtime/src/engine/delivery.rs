//! Passing the machine's changes on, in order.
//!
//! One thread delivers at a time, and the others leave their changes to it. When it has done its
//! share it stops, and the next use of the breaker goes on from there.

use super::{Core, Engine};
use crate::machine::Change;

/// Says that a step left changes to deliver.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending {
    /// How many of them that step caused.
    pub(crate) caused: u64,
}

impl Engine {
    /// Passes waiting changes to `tell` with their sequence numbers, outside the lock, for as long as
    /// `may_go_on` allows. If another thread is already delivering, this returns at once.
    pub(crate) fn deliver(&self, mut may_go_on: impl FnMut() -> bool, tell: impl Fn(Change, u64)) {
        let mut is_first = true;
        loop {
            let may_go_on = may_go_on();
            let next = |core: &mut Core| {
                if std::mem::take(&mut is_first) && core.delivering {
                    return None;
                }
                let change = may_go_on.then(|| core.machine.outbox.pop()).flatten();
                core.delivering = change.is_some();
                core.publish(self);
                change
            };
            let Some((change, sequence)) = self.locked(next) else { return };
            tell(change, sequence);
        }
    }
}
