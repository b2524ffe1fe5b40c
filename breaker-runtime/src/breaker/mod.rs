//! The breaker as users hold it: its name, its listeners and the registry that lists it.

mod events;
mod handle;
mod instance;
mod name;
mod registry;
mod retired;

pub(crate) use events::{BuiltInListener, Listener};
pub use events::{Event, Subscription, subscribe};
pub use handle::Handle;
pub use instance::Breaker;
pub(crate) use instance::{Owner, Site};
pub(crate) use name::Name;
pub use name::Naming;
pub(crate) use registry::{Entry, Group, OnRetire, entries, unsorted};
pub use registry::{Listing, all, find};
pub(crate) use retired::RetiredTotals;
