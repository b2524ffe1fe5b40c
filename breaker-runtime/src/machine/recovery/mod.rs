//! The way back from open: the waits, the probes and the ramp-up.

mod backoff;
mod probes;
mod ramp;

pub(super) use backoff::{Backoff, FIRST_WAIT, RELAPSE_WITHIN, Traffic, longest_wait};
pub(crate) use probes::ProbeKind;
pub(super) use probes::{ProbeTimeouts, Probes, Unanswered};
pub(super) use ramp::Ramp;
