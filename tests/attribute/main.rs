//! The attribute on every kind of function.

#[path = "../common/mod.rs"]
mod common;

mod blocks;
mod call_options;
mod error_text;
mod fallbacks;
mod futures;
mod lints;
mod neighbours;
mod returned_futures;
mod signatures;
mod streams;
mod tools;
