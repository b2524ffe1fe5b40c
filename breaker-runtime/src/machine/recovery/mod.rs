//! The way back from open: the waits, the probes and the ramp-up.

mod backoff;
mod probes;
mod ramp;

pub(super) use backoff::{Backoff, lengthen};
pub(super) use probes::{Probes, Unanswered};
pub(super) use ramp::Ramp;
