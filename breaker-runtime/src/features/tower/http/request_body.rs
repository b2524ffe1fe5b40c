//! Seeing when a server waits for its client.

use crate::tower::caller::{Caller, Upload};
use http::Request;
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;
use std::task::{Context, Poll};
use std::{pin::Pin, sync::Arc};

pin_project! {
    /// A request's body, as a service under a server's policy gets it.
    #[derive(Debug)]
    pub struct RequestBody<B> {
        #[pin]
        inner: B,
        upload: Option<Arc<Upload>>,
    }
}

impl<B: Body> RequestBody<B> {
    pub(super) fn watch(request: Request<B>) -> (Request<Self>, Caller) {
        let upload = (!request.body().is_end_stream()).then(Arc::default);
        let caller = Caller::Remote { upload: upload.clone(), is_paused: false, had_slot: false };
        (request.map(|inner| Self { inner, upload }), caller)
    }
}

impl<B: Body> Body for RequestBody<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        let this = self.project();
        let read = this.inner.poll_frame(cx);
        this.upload.iter().for_each(|upload| upload.report(&read));
        read
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}
