//! [`HttpClient`] over reqwest's client, whose response keeps its type.

use super::response_body::{BodyError, End};
use super::{BoxError, HttpClient, ResponseBody};
use crate::tower::caller::Caller;
use crate::tower::protocol::{Follow, Receive};
use crate::{Handle, call::Call};
use reqwest::{Body, Response, ResponseBuilderExt};

impl<E: Into<BoxError>, I> Receive<Response, E, I> for HttpClient
where
    I: BodyError<reqwest::Error, Error: Into<BoxError>, Timer: Send + Sync> + 'static,
{
    type Response = Response;
    type Error = BoxError;

    fn response(response: Response) -> Response {
        response
    }

    fn error(error: E) -> BoxError {
        error.into()
    }

    const FOLLOW: Option<Follow<Response, I>> = Some(follow);
}

fn follow<I>(response: Response, call: Call<Handle>, caller: Caller, idle: I) -> Response
where
    I: BodyError<reqwest::Error, Error: Into<BoxError>, Timer: Send + Sync> + 'static,
{
    // reqwest's conversions lose the URL, unless it is put back as this builder's extension.
    let mut with_url = http::Response::builder().url(response.url().clone());
    let (mut head, body) = http::Response::from(response).into_parts();
    head.extensions.extend(with_url.extensions_mut().map(std::mem::take).unwrap_or_default());
    let mut body = ResponseBody::new(body, End::Success);
    body.follow(call, caller, idle);
    http::Response::from_parts(head, Body::wrap(body)).into()
}
