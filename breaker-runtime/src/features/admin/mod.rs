//! A live page and a JSON API for every breaker, as an axum router to nest under any path.
//!
//! ```
//! let token = "a-long-random-secret";
//! let app: axum::Router = axum::Router::new().nest_service("/breakers", breaker_runtime::admin::router(token)?);
//! # Ok::<(), breaker_runtime::admin::BadToken>(())
//! ```
//!
//! With `nest` in place of `nest_service`, axum does not pass on the path with a trailing slash.
//!
//! | Route | Gives |
//! |---|---|
//! | `GET /` | the page, which holds no data and asks for the token |
//! | `GET /api/breakers?filter=&offset=&limit=` | up to 1,000 at a time (default 100), troubled ones first. A name must hold each word of `filter`, in any case. That may have 200 bytes |
//! | `GET /api/breaker?name=` | one breaker, with its options and where each came from. A keyed breaker's own name sums up its keys |
//! | `GET /api/events?filter=` | the last 100 transitions since the router was made, newest first, without those of probing; at most 8 are of any one key |
//! | `POST /api/force-open?name=`, `/api/force-closed`, `/api/reset`, `/api/probe-now` | the breaker afterwards, and for `probe-now` whether it `had_a_wait`. A force takes a time too, as in `&for=10m`. The name may also be a key that has not been seen, or a keyed breaker for all its keys |
//!
//! Every `/api` route needs `Authorization: Bearer <token>`. An unknown name is a 404, and one that
//! several breakers have is a 409. Errors come as `{"error": "..."}`. A name is a query parameter
//! because a key may be `..`, or hold anything else that clients tidy out of a path.

mod api;
mod details;
mod filter;
mod history;
mod losses;
mod problem;
mod reading;
mod screen;
mod subject;
mod view;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::{Router, routing::get};
use history::History;
use losses::Losses;
use problem::Problem;
use std::hash::{BuildHasher, RandomState};
use std::{error::Error, fmt, sync::Arc};
use subtle::ConstantTimeEq;
use web_time::Instant;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    ReadOnly,
    Control,
}

/// What the routes of one router share.
struct Admin {
    access: Access,
    history: History,
    losses: Losses,
    started: Instant,
    /// It tells the page that another process is answering.
    process: u32,
}

type Shared = axum::extract::State<Arc<Admin>>;
type Parameters<T> = Result<axum::extract::Query<T>, axum::extract::rejection::QueryRejection>;

impl Admin {
    fn new(access: Access) -> Self {
        let process = RandomState::new().hash_one(()) as u32;
        Self {
            access,
            history: History::start(),
            losses: Losses::default(),
            started: Instant::now(),
            process,
        }
    }
}

/// The page and the API, with data and controls behind `token`. Serve it over TLS, or on a
/// network that you trust with the token.
///
/// # Errors
///
/// A token that is empty, or that a header could not carry.
pub fn router<S: Clone + Send + Sync + 'static>(token: &str) -> Result<Router<S>, BadToken> {
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(BadToken(()));
    }
    let guard = middleware::from_fn_with_state(Arc::from(token), require_token);
    Ok(with_page(api::routes(Admin::new(Access::Control)).route_layer(guard)))
}

/// The page and the data **for anyone who can reach them**, names and keys included, with no
/// token, no controls and no text of errors.
pub fn read_only_router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    with_page(api::routes(Admin::new(Access::ReadOnly)))
}

fn with_page<S: Clone + Send + Sync + 'static>(api: Router<S>) -> Router<S> {
    const PAGE: &str = concat!(
        include_str!("page/index.html"),
        "<style>",
        include_str!("page/style.css"),
        "</style><script type=\"module\">",
        include_str!("page/dom.js"),
        include_str!("page/words.js"),
        include_str!("page/api.js"),
        include_str!("page/places.js"),
        include_str!("page/history.js"),
        include_str!("page/chart.js"),
        include_str!("page/overview.js"),
        include_str!("page/details.js"),
        include_str!("page/orders.js"),
        include_str!("page/main.js"),
        "</script>",
    );
    const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
                          connect-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'self'";
    api.route("/", get(([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(PAGE))))
}

async fn require_token(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    let credentials = request.headers().get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
    let is_right = |(scheme, offered): (&str, &str)| {
        scheme.eq_ignore_ascii_case("bearer") && offered.as_bytes().ct_eq(token.as_bytes()).into()
    };
    if credentials.and_then(|it| it.split_once(' ')).is_some_and(is_right) {
        return next.run(request).await;
    }
    let problem = Problem(StatusCode::UNAUTHORIZED, "the token is missing or wrong".into());
    ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
}

/// The token given to [`router`] cannot protect it.
#[derive(Clone, Debug)]
pub struct BadToken(());

impl fmt::Display for BadToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "the admin token must be one or more visible ASCII characters, with no space or line \
             break; for no token, use `read_only_router`",
        )
    }
}

impl Error for BadToken {}
