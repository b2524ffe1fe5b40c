//! Which bodies each policy wraps.

use super::response_body::AtEnd;
use super::{BoxError, Grpc, GrpcServer, Http, HttpClient, HttpServer, RequestBody, ResponseBody};
use crate::Outcome;
use crate::tower::parts::{Adapt, Caller, Follow, Forward};
use http::{Request, Response, response::Parts};
use http_body::Body;

/// What a policy reads in a response, beyond its verdict on the head.
pub(super) trait Protocol {
    /// Edits a head that came from the inner service.
    fn receive(_head: &mut Parts) {}

    /// How the end of this response is judged.
    fn at_end(_head: &Parts) -> AtEnd {
        |_| Outcome::Success
    }
}

impl Protocol for Http {}
impl Protocol for HttpClient {}
impl Protocol for HttpServer {}

macro_rules! wrap_responses {
    ($($policy:ty: $error:ty),*) => {$(
        impl<B: Body, E: Into<$error>> Adapt<Response<B>, E> for $policy {
            type Response = Response<ResponseBody<B>>;
            type Error = $error;

            fn response(response: Response<B>) -> Self::Response {
                let (mut head, body) = response.into_parts();
                Self::receive(&mut head);
                let body = ResponseBody::new(body, Self::at_end(&head));
                Response::from_parts(head, body)
            }

            fn error(error: E) -> $error {
                error.into()
            }

            const FOLLOW: Option<Follow<Self::Response>> = Some(|mut response, call, caller| {
                response.body_mut().follow(call, caller);
                response
            });
        }

        // A bound that never holds is how a type opts out of `Unpin`. `parts` says why these do.
        impl Unpin for $policy where for<'a> [&'a ()]: Sized {}
    )*};
}

wrap_responses!(Http: E, HttpClient: BoxError, HttpServer: E, Grpc: E, GrpcServer: E);

macro_rules! forward {
    (clients: $($client:ty),*; servers: $($server:ty),*) => {
        $(impl<R> Forward<R> for $client {
            type Request = R;

            fn forward(request: R) -> (R, Caller) {
                (request, Caller::Local)
            }
        })*

        $(impl<B: Body> Forward<Request<B>> for $server {
            type Request = Request<RequestBody<B>>;

            fn forward(request: Request<B>) -> (Self::Request, Caller) {
                RequestBody::watch(request)
            }
        })*
    };
}

forward!(clients: Http, HttpClient, Grpc; servers: HttpServer, GrpcServer);
