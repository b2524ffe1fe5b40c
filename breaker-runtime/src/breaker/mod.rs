//! The breaker as users hold it: its name, its listeners and the registry that lists it.

mod delivery;
mod entry;
mod events;
mod handle;
mod instance;
mod name;
mod registry;
mod timeout;

pub(crate) use entry::{Entry, Group, GroupHandle, Tuning, key_in};
pub(crate) use events::{BuiltInListener, Listeners};
pub use events::{Event, Subscription, subscribe};
pub use handle::{Handle, Holder};
pub use instance::Breaker;
pub(crate) use instance::{Owner, Site};
pub(crate) use name::Name;
pub use name::Naming;
pub use registry::{Listing, all, find};
pub(crate) use registry::{OnCreate, OnRetire, entries, register, unregister};
pub(crate) use timeout::Timeout;
