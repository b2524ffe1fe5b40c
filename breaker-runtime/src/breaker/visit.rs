//! A call for a key that is not in its table. It runs on a stand-in, which admits every call and only
//! counts, and the key is stored only if the call goes badly.

use super::Breaker;
use std::{fmt, panic::RefUnwindSafe, sync::Arc};

/// One such call.
#[derive(Debug)]
pub struct Visit {
    pub(crate) stand_in: Arc<StandIn>,
    pub(crate) key: Box<str>,
}

/// Gives a key's own breaker, unless its table is gone.
type Store = dyn Fn(&str) -> Option<Arc<Breaker>> + RefUnwindSafe + Send + Sync;

// A table has several, each with a cache line for its reference count.
#[repr(align(128))]
pub(crate) struct StandIn {
    pub(crate) breaker: Arc<Breaker>,
    pub(crate) store: Arc<Store>,
}

impl Visit {
    #[inline(always)]
    pub(crate) fn stand_in(&self) -> &Breaker {
        &self.stand_in.breaker
    }

    pub(crate) fn store(&self) -> Option<Arc<Breaker>> {
        (self.stand_in.store)(&self.key)
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.breaker.fmt(f)
    }
}
