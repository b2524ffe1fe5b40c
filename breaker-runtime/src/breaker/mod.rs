//! The breaker as users hold it: its name, its listeners and the registry that lists it.

mod entry;
mod events;
mod handle;
mod instance;
mod name;
mod registry;
mod retired;
mod visit;

pub(crate) use entry::{Entry, Group, GroupHandle};
pub(crate) use events::BuiltInListener;
pub use events::{Event, Subscription, subscribe};
pub use handle::{Handle, Holder};
pub use instance::Breaker;
pub(crate) use instance::{Owner, Site};
pub(crate) use name::Name;
pub use name::Naming;
pub use registry::{Listing, all, find};
pub(crate) use registry::{OnCreate, OnRetire, entries, register, unregister, unsorted};
pub(crate) use retired::RetiredTotals;
pub(crate) use visit::StandIn;
pub use visit::Visit;
