//! The JSON routes.

use super::history::History;
use super::view::{BreakerView, EventView, word};
use crate::breaker::{self, Entry, Handle};
use crate::features::lookup::{self, BadName};
use crate::machine::State;
use crate::machine::{Machine, Source};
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
        .route("/api/breaker", get(show))
        .route("/api/events", get(events));
    if access == Access::Control {
        router = router
            .route("/api/force-open", post(|query| act(query, Machine::force_open)))
            .route("/api/force-closed", post(|query| act(query, Machine::force_closed)))
            .route("/api/reset", post(|query| act(query, Machine::reset)));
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

async fn show(query: Parameters<Target>) -> Result<Json<BreakerView>, Problem> {
    let all: Vec<_> = breaker::unsorted().collect();
    Ok(Json(BreakerView::of(lookup::only(&query?.name, &all)?)))
}

/// An order may also name a key that has not been seen, or a keyed breaker for all its keys.
async fn act(
    query: Parameters<Target>,
    order: fn(&mut Machine, Source),
) -> Result<Json<BreakerView>, Problem> {
    let (name, entries) = (&query?.name, breaker::entries());
    let live: Vec<_> = entries.iter().flat_map(Entry::breakers).collect();
    let breaker = match lookup::only(name, &live) {
        Err(unknown @ BadName::Unknown { .. }) => {
            let with_key = lookup::split_key(name);
            match (lookup::only(with_key.map_or(name, |it| it.0), &entries), with_key) {
                (Ok(Entry::Group(group)), Some((_, key))) => group.member(key).into(),
                (Ok(Entry::Group(group)), None) => {
                    group.order(order);
                    return Ok(Json(BreakerView::of(&group.whole())));
                }
                (Err(ambiguous @ BadName::Ambiguous { .. }), _) => return Err(ambiguous.into()),
                _ => return Err(unknown.into()),
            }
        }
        found => found?.clone(),
    };
    breaker.control(|machine| order(machine, Source::Local));
    Ok(Json(BreakerView::of(&breaker)))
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
