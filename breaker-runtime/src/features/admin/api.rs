//! The JSON routes.

use super::history::History;
use super::view::{BreakerView, EventView, word};
use crate::breaker::{self, Breaker, Handle};
use crate::features::lookup::{self, BadName};
use crate::machine::State;
use axum::extract::{Query, rejection::QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

const LARGEST_PAGE: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    ReadOnly,
    Control,
}

pub(super) fn routes<S: Clone + Send + Sync + 'static>(access: Access) -> Router<S> {
    let history = Arc::new(History::start());
    let events = move || std::future::ready(Json::<Vec<EventView>>(history.newest_first()));
    let mut router = Router::new()
        .route("/api/breakers", get(move |query| list(query, access)))
        .route("/api/breaker", get(|query| act(query, |_| ())))
        .route("/api/events", get(events));
    if access == Access::Control {
        router = router
            .route("/api/force-open", post(|query| act(query, Breaker::force_open)))
            .route("/api/force-closed", post(|query| act(query, Breaker::force_closed)))
            .route("/api/reset", post(|query| act(query, Breaker::reset)));
    }
    router.layer(middleware::map_response(async |mut response: Response| {
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }))
}

type Parameters<T> = Result<Query<T>, QueryRejection>;

#[derive(Deserialize)]
struct Selection {
    #[serde(default)]
    filter: String,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Listing {
    read_only: bool,
    /// How many match the filter, and how many of those are in each state.
    total: usize,
    states: BTreeMap<&'static str, usize>,
    breakers: Vec<BreakerView>,
}

async fn list(query: Parameters<Selection>, access: Access) -> Result<Json<Listing>, Problem> {
    let Query(Selection { filter, offset, limit }) = query?;
    let limit = limit.unwrap_or(100);
    if limit > LARGEST_PAGE {
        let message = format!("`limit` must be at most {LARGEST_PAGE}");
        return Err(Problem(StatusCode::BAD_REQUEST, message));
    }
    let matching = breaker::unsorted().filter(|breaker| breaker.name().contains(&filter));
    let mut rows: Vec<_> = matching.map(|breaker| (breaker.state(), breaker)).collect();
    rows.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
    let mut states = BTreeMap::new();
    for (state, _) in &rows {
        *states.entry(word(*state)).or_default() += 1;
    }
    let breakers =
        rows.iter().skip(offset).take(limit).map(|(_, it)| BreakerView::of(it)).collect();
    Ok(Json(Listing { read_only: access == Access::ReadOnly, total: rows.len(), states, breakers }))
}

fn order((state, breaker): &(State, Handle)) -> (bool, &str) {
    (*state == State::Closed, breaker.name())
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

async fn act(
    query: Parameters<Target>,
    action: fn(&Breaker),
) -> Result<Json<BreakerView>, Problem> {
    let all: Vec<_> = breaker::unsorted().collect();
    let breaker = lookup::only(&query?.name, &all)?;
    action(breaker);
    Ok(Json(BreakerView::of(breaker)))
}

pub(super) struct Problem(pub(super) StatusCode, pub(super) String);

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<BadName> for Problem {
    fn from(bad: BadName) -> Self {
        let status = match bad {
            BadName::Unknown { .. } => StatusCode::NOT_FOUND,
            BadName::Ambiguous { .. } => StatusCode::CONFLICT,
        };
        Self(status, bad.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(BTreeMap::from([("error", self.1)]))).into_response()
    }
}
