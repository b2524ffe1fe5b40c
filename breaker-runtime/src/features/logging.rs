//! Logs events through `tracing`: an outage's start and end for on-call, and its probes at debug.

use crate::breaker::{BuiltInListener, Event};
use crate::machine::{Reason, State, rounded};
use tracing::field;

inventory::submit!(BuiltInListener(log));

fn log(event: &Event) {
    let Event { from, to, reason, sequence, last_failure, wait, .. } = event;
    let ended = event.ended_outage();
    let failure = last_failure.as_ref().or(ended.and_then(|outage| outage.cause.as_ref()));
    macro_rules! log {
        ($level:ident) => {
            tracing::$level!(
                target: "breaker_runtime",
                breaker = ?event.name(), %from, %to, %reason, sequence,
                shadow = event.shadow.then_some(true),
                failure = failure.map(|it| field::display(it.kind.word())),
                error = failure.and_then(|it| it.text.as_deref()).map(field::debug),
                wait = wait.map(|wait| field::display(rounded(wait))),
                outage = ended.map(|it| field::display(rounded(it.duration))),
                began_with = ended.map(|it| field::display(it.reason)),
                rejected = ended.map(|it| it.rejected),
                would_reject = ended.map(|it| it.would_reject).filter(|&calls| calls > 0),
                "circuit breaker is {to}"
            )
        };
    }
    match (reason, to) {
        (Reason::FleetLost | Reason::FleetMessageSkipped, _) => log!(warn),
        (Reason::SettingsSkipped | Reason::KeysOverflowed { .. }, _) => log!(warn),
        (Reason::FleetJoined | Reason::LimitLifted | Reason::Reconfigured(_), _) => log!(info),
        (
            Reason::LimitedByLatency { .. }
            | Reason::LimitReached { .. }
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
