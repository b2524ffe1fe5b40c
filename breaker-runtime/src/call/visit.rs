//! The end of a call that ran on a stand-in; see [`Visit`].

use super::report;
use crate::machine::{Ending, Outcome, Ticket};
use crate::{breaker::Visit, engine::Access};
use std::sync::Arc;

/// Hands a call that may have failed to its key's own breaker.
#[cold]
pub(super) fn finish(visit: &Visit, ticket: Ticket, ending: Ending, text: Option<Arc<str>>) {
    let stand_in = visit.stand_in();
    let says_nothing = matches!(ending, Ending::Withdrawn | Ending::Finished(Outcome::Ignored));
    // An order to all keys begins a new period on the stand-in too.
    let counts = !says_nothing && stand_in.engine.is_of_this_period(ticket);
    let Some(breaker) = counts.then(|| visit.store()).flatten() else {
        return report(stand_in, ticket, ending, text);
    };
    stand_in.engine.stop_timing(ticket, false);
    breaker.step(Access::Call, |machine| {
        let ticket = machine.adopt(ticket);
        machine.finish(ticket, ending, text);
    });
}
