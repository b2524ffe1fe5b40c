//! Compiles and runs every Rust block in the recipes.

#![cfg(doctest)]

#[doc = include_str!("../../breaker-runtime/docs/recipes.md")]
mod recipes {}
