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
    Remote { upload: Option<Arc<Upload>>, is_paused: bool, had_slot: bool },
}

/// How a request's body is arriving. Whoever reads the body reports here.
#[derive(Debug, Default)]
pub struct Upload {
    is_awaited: AtomicBool,
    is_broken: AtomicBool,
    /// Whether more has arrived since the request's task last looked.
    has_progressed: AtomicBool,
    /// The request's own task, since another one may be reading the body.
    task: AtomicWaker,
}

impl Upload {
    pub(super) fn report<T, E>(&self, read: &Poll<Option<Result<T, E>>>) {
        match read {
            Poll::Ready(Some(Err(_))) => self.is_broken.store(true, Relaxed),
            Poll::Ready(_) => self.has_progressed.store(true, Relaxed),
            Poll::Pending => {}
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

    /// Pauses `call` while the server waits for its upload. Says whether the upload has gone on
    /// after a pause.
    #[inline]
    pub(super) fn has_resumed(&mut self, call: &mut Call<Handle>, cx: &Context<'_>) -> bool {
        let Self::Remote { upload: Some(upload), is_paused, had_slot } = self else { return false };
        upload.task.register(cx.waker());
        let was_paused = std::mem::replace(is_paused, upload.is_awaited.load(Relaxed));
        match (was_paused, *is_paused) {
            (false, true) => *had_slot = call.pause(),
            (true, false) => call.resume(*had_slot),
            // The handler may give up on the upload, and its answer must not count as slow.
            (true, true) => call.restart_clocks(),
            (false, false) => {}
        }
        let has_progressed = upload.has_progressed.swap(false, Relaxed);
        was_paused && has_progressed
    }

    /// A request that fails while its upload is stalled or broken says nothing about the server.
    #[inline]
    pub(super) fn unless_to_blame(&self, outcome: Outcome) -> Outcome {
        let is_stalled =
            matches!(self, Self::Remote { upload: Some(it), .. } if it.is_awaited.load(Relaxed));
        if is_stalled || self.has_broken_upload() { Outcome::Ignored } else { outcome }
    }

    #[inline]
    pub(super) fn has_broken_upload(&self) -> bool {
        matches!(self, Self::Remote { upload: Some(it), .. } if it.is_broken.load(Relaxed))
    }
}
