//! What generated code may name, through `breaker_runtime::__private`. None of it is public API.

mod declare;
mod fallback;
mod source;
mod verdict;

pub use crate::breaker::{Breaker, Listing, Naming};
pub use crate::call::{Call, Cause, Watched};
pub use crate::config::{Opt, Value};
pub use crate::machine::Ending;
pub use core::{any::type_name, convert::identity, result::Result::Err, result::Result::Ok};
pub use declare::*;
pub use fallback::*;
pub use inventory::submit;
pub use source::*;
pub use verdict::*;
