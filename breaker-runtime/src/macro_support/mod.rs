//! What generated code may name, through `breaker_runtime::__private`. None of it is public API.

mod boxed;
mod conversion;
mod declare;
mod fallback;
mod future;
mod source;
mod stream;
mod verdict;

pub use crate::breaker::{Breaker, Handle, Holder, Listing, Naming};
pub use crate::call::{Always, BreakerError, Call, Cause, FailureIf, Judged, Rejected, Watched};
pub use crate::call::{
    Decision, ErrorText, Function, Idle, IdleError, Marked, Retries, TimedOut, WithText,
};
pub use crate::config::{Opt, Value};
pub use crate::machine::Ending;
pub use boxed::*;
pub use conversion::*;
pub use core::option::Option::{None, Some};
pub use core::result::Result::{self, Err, Ok};
pub use core::{any::type_name, concat, convert::identity, future::Future, mem::drop, module_path};
pub use core::{marker::PhantomData, pin::pin, ptr::null, time::Duration};
pub use declare::*;
pub use fallback::*;
pub use future::*;
pub use inventory::submit;
pub use source::*;
pub use stream::*;
pub use verdict::*;
