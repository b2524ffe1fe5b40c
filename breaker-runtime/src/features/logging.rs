//! A line through `tracing` for each transition.

use crate::breaker::{BuiltInListener, Event};
use crate::machine::{Reason, State};

inventory::submit!(BuiltInListener(log));

fn log(event: &Event) {
    let Event { from, to, reason, sequence, .. } = event;
    macro_rules! log {
        ($level:ident) => {
            tracing::$level!(
                target: "breaker_runtime",
                breaker = ?event.name(), %from, %to, %reason, sequence, "circuit breaker is {to}"
            )
        };
    }
    match to {
        _ if matches!(reason, Reason::FleetLost | Reason::FleetMessageSkipped) => log!(warn),
        _ if from == to && *reason != Reason::FleetJoined => {}
        State::Open | State::ForcedOpen => log!(warn),
        _ => log!(info),
    }
}
