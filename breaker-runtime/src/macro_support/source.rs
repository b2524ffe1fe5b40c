//! `breaker = expr`: keeping the breaker for the length of a call, while the body is free to move or
//! change the argument that it came from.

use crate::breaker::{Breaker, Handle, Holder};
use std::sync::Arc;

/// What `breaker = ...` may name.
#[diagnostic::on_unimplemented(
    message = "`breaker` must be a `&Breaker` or an `Arc<Breaker>`, not `{Self}`",
    label = "not a breaker",
    note = "declare one with `breaker!(...)`; one from `keyed_breaker!(...)` also needs `key = ...`"
)]
pub trait Source {
    /// A pointer that does not borrow from `self`, so that the body may use `&mut self`.
    type Hold: Holder;

    /// Copies the reference, or clones the `Arc`.
    fn hold(&self) -> Self::Hold;

    /// Borrows it. The macro uses this where the body cannot move or change its owner.
    fn borrow(&self) -> &Breaker;
}

impl<'a> Source for &'a Breaker {
    type Hold = &'a Breaker;

    #[inline(always)]
    fn hold(&self) -> &'a Breaker {
        self
    }

    #[inline(always)]
    fn borrow(&self) -> &Breaker {
        self
    }
}

/// Implements [`Source`] for a pointer that shares ownership.
macro_rules! owning {
    ($($pointer:ty),*) => {$(
        impl Source for $pointer {
            type Hold = Self;

            #[inline]
            fn hold(&self) -> Self {
                self.clone()
            }

            #[inline(always)]
            fn borrow(&self) -> &Breaker {
                self
            }
        }
    )*};
}

owning!(Arc<Breaker>, Handle);

/// Forwards [`Source`] through a wrapper that derefs to one.
macro_rules! through {
    ($([$($parameters:tt)*] $wrapper:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Source, $($parameters)*> Source for $wrapper {
            type Hold = S::Hold;

            #[inline]
            fn hold(&self) -> S::Hold {
                S::hold(self)
            }

            #[inline(always)]
            fn borrow(&self) -> &Breaker {
                S::borrow(self)
            }
        }
    )*};
}

through! {
    [] &S,
    [] &mut S,
    [F: FnOnce() -> S] std::sync::LazyLock<S, F>,
    [F: FnOnce() -> S] once_cell::sync::Lazy<S, F>
}

/// A pointer that a returned future or stream can own, whatever the breaker was borrowed from.
#[inline]
pub fn owned(breaker: &Breaker) -> Handle {
    breaker.handle()
}
