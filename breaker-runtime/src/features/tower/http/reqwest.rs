//! [`HttpClient`] over reqwest's client, whose response keeps its type.

use super::{BoxError, HttpClient, ResponseBody};
use crate::tower::parts::{Adapt, Caller, Follow};
use crate::{Handle, Outcome, call::Call};
use reqwest::{Body, Response, ResponseBuilderExt};

impl<E: Into<BoxError>> Adapt<Response, E> for HttpClient {
    type Response = Response;
    type Error = BoxError;

    fn response(response: Response) -> Response {
        response
    }

    fn error(error: E) -> BoxError {
        error.into()
    }

    const FOLLOW: Option<Follow<Response>> = Some(follow);
}

fn follow(response: Response, call: Call<Handle>, caller: Caller) -> Response {
    // reqwest's conversions lose the URL, unless it is put back as this builder's extension.
    let mut with_url = http::Response::builder().url(response.url().clone());
    let (mut head, body) = http::Response::from(response).into_parts();
    head.extensions.extend(with_url.extensions_mut().map(std::mem::take).unwrap_or_default());
    let mut body = ResponseBody::new(body, |_| Outcome::Success);
    body.follow(call, caller);
    http::Response::from_parts(head, Body::wrap(body)).into()
}
