//! One type for a static breaker and for one that was made at run time.

use super::instance::{Breaker, Origin};
use super::visit::Visit;
use std::{ops::Deref, sync::Arc};

/// A static or shared breaker. It derefs to [`Breaker`], and keeps it alive.
#[derive(Clone, Debug)]
pub struct Handle(Pointer);

#[derive(Clone, Debug)]
enum Pointer {
    Static(&'static Breaker),
    Shared(Arc<Breaker>),
    /// Only a call ever holds one of these.
    Visit(Arc<Visit>),
}

/// What keeps a call's breaker for it.
pub trait Holder: Deref<Target = Breaker> {
    /// The visit, if the breaker is only a stand-in.
    #[inline(always)]
    fn visit(&self) -> Option<&Visit> {
        None
    }
}

impl Holder for &Breaker {}

impl Holder for Arc<Breaker> {}

impl Holder for Handle {
    #[inline(always)]
    fn visit(&self) -> Option<&Visit> {
        match &self.0 {
            Pointer::Visit(visit) => Some(visit),
            _ => None,
        }
    }
}

impl Handle {
    #[inline]
    pub(crate) fn of_visit(visit: Visit) -> Self {
        Self(Pointer::Visit(Arc::new(visit)))
    }
}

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
            Pointer::Visit(visit) => visit.stand_in(),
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
