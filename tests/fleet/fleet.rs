//! The fleet, against a real `redis-server`, with each instance a process of its own.

mod encryption;
mod failover;
mod hosted;
mod joining;
mod orders;
mod quorum;
mod rights;
mod support;
mod trouble;
mod turns;
