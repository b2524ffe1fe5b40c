//! The first stage: reads the options and the annotated function, and judges neither.

pub mod block;
pub mod function;
pub mod mentions;
pub mod options;
pub mod pattern;
pub mod returns;
