//! Who made a request. What a server's clients do must not count against the server.

use crate::{Handle, Outcome, call::Call};
use atomic_waker::AtomicWaker;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};

/// Who made a request.
#[derive(Debug)]
pub enum Caller {
    /// This program, whose giving up may mean that the dependency hangs.
    Local,
    /// A client of this server, with its upload if the request has a body.
    Remote { upload: Option<Arc<Upload>>, is_paused: bool },
}

/// How a request's body is arriving. Whoever reads the body reports here.
#[derive(Debug, Default)]
pub struct Upload {
    is_awaited: AtomicBool,
    is_broken: AtomicBool,
    /// The request's own task, since another one may be reading the body.
    task: AtomicWaker,
}

impl Upload {
    pub(super) fn report<T, E>(&self, read: &Poll<Option<Result<T, E>>>) {
        if let Poll::Ready(Some(Err(_))) = read {
            self.is_broken.store(true, Relaxed);
        }
        if self.is_awaited.swap(read.is_pending(), Relaxed) != read.is_pending() {
            self.task.wake();
        }
    }
}

impl Caller {
    /// Call it whenever the request is left unfinished.
    #[inline]
    pub(super) fn allow_leaving(&self, call: &mut Call<Handle>) {
        if let Self::Remote { .. } = self {
            call.allow_leaving();
        }
    }

    /// Pauses `call` while the server waits for its upload. Says whether a pause has just ended.
    #[inline]
    pub(super) fn has_resumed(&mut self, call: &mut Call<Handle>, cx: &Context<'_>) -> bool {
        let Self::Remote { upload: Some(upload), is_paused } = self else { return false };
        upload.task.register(cx.waker());
        let was_paused = std::mem::replace(is_paused, upload.is_awaited.load(Relaxed));
        match (was_paused, *is_paused) {
            (false, true) => call.pause(),
            (true, false) => call.resume(),
            _ => {}
        }
        was_paused && !*is_paused
    }

    /// A request that fails while its upload is stalled or broken says nothing about the server.
    #[inline]
    pub(super) fn unless_to_blame(&self, outcome: Outcome) -> Outcome {
        let is_stalled = matches!(self, Self::Remote { is_paused: true, .. });
        if is_stalled || self.has_broken_upload() { Outcome::Ignored } else { outcome }
    }

    #[inline]
    pub(super) fn has_broken_upload(&self) -> bool {
        matches!(self, Self::Remote { upload: Some(it), .. } if it.is_broken.load(Relaxed))
    }
}
