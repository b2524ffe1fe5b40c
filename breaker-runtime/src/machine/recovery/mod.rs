//! The way back from open: the wait, the probes and the ramp-up.

mod probes;
mod ramp;
mod wait;

pub(super) use probes::Probes;
pub(super) use ramp::Ramp;
pub(super) use wait::Waits;
