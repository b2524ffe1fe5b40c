//! The end of a call that ran on a stand-in; see [`Visit`].

use super::report;
use crate::machine::{Ending, Outcome, Ticket};
use crate::{breaker::Visit, engine::Access};
use std::sync::Arc;

/// Hands a call to its key's own breaker, which is stored now if the call may have failed.
///
/// A success must reach a key that was stored meanwhile, or the key would see only failures.
#[cold]
pub(super) fn finish(visit: &Visit, ticket: Ticket, ending: Ending, text: Option<Arc<str>>) {
    let stand_in = visit.stand_in();
    // An order to all keys begins a new period on the stand-in too, and may do so during the lookup.
    let is_current = || stand_in.engine.is_of_this_period(ticket);
    let breaker = match ending {
        Ending::Withdrawn | Ending::Finished(Outcome::Ignored) => None,
        Ending::BusinessError | Ending::Finished(Outcome::Success) => visit.find(),
        _ => is_current().then(|| visit.store()).flatten(),
    };
    let Some(breaker) = breaker.filter(|_| is_current()) else {
        return report(stand_in, ticket, ending, text);
    };
    stand_in.engine.stop_timing(ticket, false);
    breaker.step(Access::Call, |machine| {
        let ticket = machine.adopt(ticket);
        machine.finish(ticket, ending, text);
    });
}
