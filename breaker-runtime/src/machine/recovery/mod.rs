//! The way back from open: the waits, the probes and the ramp-up.

mod outage;
mod probes;
mod ramp;

pub(super) use outage::{Outage, lengthen};
pub(super) use probes::{Probes, Unanswered};
pub(super) use ramp::Ramp;
