//! Logs events through `tracing`: an outage's start and end for on-call, and its probes at debug.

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
    match (reason, to) {
        (Reason::FleetLost | Reason::FleetMessageSkipped, _) => log!(warn),
        (Reason::SettingsSkipped | Reason::KeysOverflowed { .. }, _) => log!(warn),
        (Reason::FleetJoined | Reason::LimitLifted | Reason::Reconfigured(_), _) => log!(info),
        (
            Reason::LimitedByLatency { .. }
            | Reason::LimitedByErrors { .. }
            | Reason::LimitedByRelapse { .. }
            | Reason::LimitedByHangs { .. },
            _,
        ) => log!(warn),
        _ if event.is_within_an_outage() => log!(debug),
        (_, State::Open | State::ForcedOpen) => log!(warn),
        _ => log!(info),
    }
}
