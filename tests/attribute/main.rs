//! The attribute on every kind of function.

#[path = "../common/mod.rs"]
mod common;

mod fallbacks;
mod futures;
mod lints;
mod neighbours;
mod signatures;
