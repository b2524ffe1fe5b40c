//! One type for a static breaker and for one that was made at run time.

use super::instance::{Breaker, Origin};
use std::{ops::Deref, sync::Arc};

/// A static or shared breaker. It derefs to [`Breaker`], and keeps it alive.
#[derive(Clone, Debug)]
pub struct Handle(Pointer);

#[derive(Clone, Debug)]
enum Pointer {
    Static(&'static Breaker),
    Shared(Arc<Breaker>),
}

/// What keeps a call's breaker for it.
pub trait Holder: Deref<Target = Breaker> {}

impl<T: Deref<Target = Breaker>> Holder for T {}

impl Breaker {
    #[inline]
    pub(crate) fn handle(&self) -> Handle {
        match &self.origin {
            Origin::Declared(_, itself) => Handle::from(*itself),
            Origin::Shared(_, itself) => {
                itself.upgrade().expect("it is borrowed, so it lives").into()
            }
        }
    }
}

impl Deref for Handle {
    type Target = Breaker;

    #[inline(always)]
    fn deref(&self) -> &Breaker {
        match &self.0 {
            Pointer::Static(breaker) => breaker,
            Pointer::Shared(breaker) => breaker,
        }
    }
}

impl From<&'static Breaker> for Handle {
    fn from(breaker: &'static Breaker) -> Self {
        Self(Pointer::Static(breaker))
    }
}

impl From<Arc<Breaker>> for Handle {
    #[inline]
    fn from(breaker: Arc<Breaker>) -> Self {
        Self(Pointer::Shared(breaker))
    }
}
