//! One sentence on why each thing in the playground went as it did.

use crate::recommendations::Shelf;
use crate::shop::{Order, Status};
use breaker_runtime::{Reason, State};

/// `before` and `after` are the breaker's states around these checkouts.
pub fn checkouts(orders: &[Order], before: State, after: State) -> &'static str {
    let (first, is_crowd) = (orders[0].status, orders.len() > 1);
    match (before, first) {
        (State::ForcedOpen, _) => {
            "An operator has forced it open, so every call is refused and nothing is counted."
        }
        (State::ForcedClosed, _) => {
            "An operator has forced it closed, so every call runs, and counting pauses."
        }
        (_, Status::Refused) => {
            "It is open, so the shop says no at once and the provider is left in peace."
        }
        (State::HalfOpen, _) => match (is_crowd, after) {
            (true, State::Closed) => {
                "Nine were refused because one was the probe, whose answer closed the breaker."
            }
            (true, _) => {
                "Nine were refused because one was the probe, which failed, so the wait begins again."
            }
            (false, State::Closed) => {
                "This call was the probe, and the provider answered, so the breaker closed."
            }
            (false, _) => "This call was the probe, and it failed, so the wait begins again.",
        },
        (_, Status::Paid) if is_crowd => "It is closed, so all ten went through.",
        _ if is_crowd => {
            "All ten got through because they began while it was closed, and their failures opened it."
        }
        (_, Status::Paid) => "The provider answered, so the count of failures goes back to zero.",
        (_, Status::Declined) => {
            "The provider said no, but it answered, so the count goes back to zero."
        }
        (_, Status::Unresolved) => {
            "No answer came in two seconds, which is a failure, but the card may have been charged."
        }
        _ if after == State::Open => "That was the third failure in a row, so the breaker opened.",
        _ => "The provider failed, and three failures in a row will open the breaker.",
    }
}

pub fn query(orders: &[Order], was_refused: bool) -> &'static str {
    match orders.iter().all(|order| order.status == Status::Paid) {
        true => "The provider's books show the charge, so calling it failed would have been wrong.",
        false if was_refused => {
            "The query goes through the same breaker, which refused it, so the payment stays unknown."
        }
        false => {
            "The provider could not say, so the payment stays unknown, and is neither shipped nor charged again."
        }
    }
}

pub fn shelf(shelf: &Shelf, was_refused: bool) -> &'static str {
    match shelf {
        Shelf::Personal(_) => {
            "The service answered, and the shop keeps that answer in case it goes down."
        }
        _ if was_refused => {
            "Their own breaker is open, so the fallback answered at once, and checkout goes on."
        }
        _ => "The service failed, so the fallback gave less and said so, and checkout goes on.",
    }
}

/// For a change of state that no press has made.
pub fn change(reason: Reason, to: State) -> &'static str {
    match (reason, to) {
        (_, State::HalfOpen) => "The wait is over, so the next call may go through as a probe.",
        (_, State::ForcedOpen) => "An operator forced it open, so every call is refused.",
        (_, State::ForcedClosed) => {
            "An operator forced it closed, so every call runs, and counting pauses."
        }
        (Reason::ForceEnded, _) => "The force ran out, so it counts failures again, from zero.",
        (Reason::Reset, _) => "An operator reset it, so it has forgotten the failures.",
        _ => "A call from another window changed it.",
    }
}
