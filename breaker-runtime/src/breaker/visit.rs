//! A call for a key that is not in its table. It runs on a stand-in, which admits every call and only
//! counts, and the key is stored only if the call goes badly.

use super::Breaker;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fmt, panic::RefUnwindSafe, sync::Arc};

/// One such call.
#[derive(Debug)]
pub struct Visit {
    pub(crate) stand_in: Arc<StandIn>,
    pub(crate) key: Box<str>,
    /// [`StandIn::keys_stored`] when it began.
    pub(crate) keys_stored: u64,
}

/// Gives a key's own breaker, unless its table is gone. The flag says whether to store a missing key.
type Lookup = dyn Fn(&str, bool) -> Option<Arc<Breaker>> + RefUnwindSafe + Send + Sync;

// A table has several, each with a cache line for its reference count.
#[repr(align(128))]
pub(crate) struct StandIn {
    pub(crate) breaker: Arc<Breaker>,
    pub(crate) lookup: Arc<Lookup>,
    /// How many keys the table has stored so far.
    pub(crate) keys_stored: Arc<AtomicU64>,
}

impl Visit {
    #[inline(always)]
    pub(crate) fn stand_in(&self) -> &Breaker {
        &self.stand_in.breaker
    }

    pub(crate) fn store(&self) -> Option<Arc<Breaker>> {
        (self.stand_in.lookup)(&self.key, true)
    }

    pub(crate) fn find(&self) -> Option<Arc<Breaker>> {
        (self.stand_in.lookup)(&self.key, false)
    }

    /// Whether any key has been stored since it began.
    #[inline(always)]
    pub(crate) fn may_be_stored(&self) -> bool {
        self.stand_in.keys_stored.load(Relaxed) != self.keys_stored
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.breaker.fmt(f)
    }
}
