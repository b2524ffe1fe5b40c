//! Which bodies each policy wraps.

use super::grpc::GrpcOrHttp;
use super::response_body::{End, IdleSetting};
use super::{BoxError, Grpc, GrpcServer, Http, HttpClient, HttpServer, RequestBody, ResponseBody};
use crate::tower::caller::Caller;
use crate::tower::protocol::{Follow, Protocol, Receive};
use http::{Request, Response, response::Parts};
use http_body::Body;

/// What a policy reads in a response, beyond its verdict on the head.
pub(super) trait ReadHead {
    /// Says how the end of this response is judged. It may edit the head.
    fn read(_head: &mut Parts) -> End {
        End::Success
    }
}

impl ReadHead for Http {}
impl ReadHead for HttpClient {}
impl ReadHead for HttpServer {}

macro_rules! wrap_responses {
    ($($policy:ty: $error:ty),*) => {$(
        impl<B: Body, E: Into<$error>, I: IdleSetting> Receive<Response<B>, E, I> for $policy {
            type Response = Response<ResponseBody<B, I>>;
            type Error = $error;

            fn response(response: Response<B>) -> Self::Response {
                let (mut head, body) = response.into_parts();
                let body = ResponseBody::new(body, Self::read(&mut head));
                Response::from_parts(head, body)
            }

            fn error(error: E) -> $error {
                error.into()
            }

            const FOLLOW: Option<Follow<Self::Response, I>> = Some(|mut response, call, caller, idle| {
                response.body_mut().follow(call, caller, idle);
                response
            });
        }
    )*};
}

// Only a boxed error shows its sources, which tell whose fault it is. tonic's clients box it anyway.
wrap_responses!(Http: E, HttpClient: BoxError, HttpServer: E, Grpc: BoxError, GrpcOrHttp: E);

macro_rules! clients {
    ($($client:ty),*) => {$(
        impl<S, R> Protocol<S, R> for $client {
            type Request = R;
            type Classifier = Self;

            fn classifier(&self, _: &R) -> Self {
                Self
            }

            fn forward(request: R) -> (R, Caller) {
                (request, Caller::Local)
            }
        }
    )*};
}

clients!(Http, HttpClient, Grpc);

impl<S, B: Body> Protocol<S, Request<B>> for HttpServer {
    type Request = Request<RequestBody<B>>;
    type Classifier = Self;

    fn classifier(&self, _: &Request<B>) -> Self {
        Self
    }

    fn forward(request: Request<B>) -> (Self::Request, Caller) {
        RequestBody::watch(request)
    }
}

impl<S, B: Body> Protocol<S, Request<B>> for GrpcServer {
    type Request = Request<RequestBody<B>>;
    type Classifier = GrpcOrHttp;

    fn classifier(&self, request: &Request<B>) -> GrpcOrHttp {
        GrpcOrHttp::for_request(request.headers())
    }

    fn forward(request: Request<B>) -> (Self::Request, Caller) {
        RequestBody::watch(request)
    }
}
