//! The documented JSON routes.

use super::subject::{NewKey, Subject};
use super::view::{BreakerView, EventView, count_states};
use super::{Access, Admin, Parameters, Shared, details::Details};
use super::{filter::Filter, problem::Problem, reading::Reading, screen};
use crate::breaker::{self, Handle};
use crate::config::{Opt, Value};
use crate::features::lookup::Shown;
use crate::machine::{Order, Position, State};
use axum::extract::Query;
use axum::http::{HeaderValue, StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router, middleware, response::Response};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

const LARGEST_PAGE: usize = 1000;

pub(super) fn routes<S: Clone + Send + Sync + 'static>(admin: Admin) -> Router<S> {
    let mut router = Router::new()
        .route("/api/breakers", get(list))
        .route("/api/breaker", get(show))
        .route("/api/events", get(events))
        .route("/api/screen", get(screen::show));
    if admin.access == Access::Control {
        router = router
            .route("/api/force-open", post(|query| force(query, Position::Open)))
            .route("/api/force-closed", post(|query| force(query, Position::Closed)))
            .route("/api/reset", post(reset))
            .route("/api/probe-now", post(probe_now));
    }
    let uncached = middleware::map_response(async |mut response: Response| {
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    });
    router.layer(uncached).with_state(Arc::new(admin))
}

#[derive(Deserialize)]
struct Selection {
    #[serde(default)]
    filter: Filter,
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

async fn list(admin: Shared, query: Parameters<Selection>) -> Result<Json<Listing>, Problem> {
    let Query(Selection { filter, offset, limit }) = query?;
    let limit = limit.unwrap_or(100);
    if limit > LARGEST_PAGE {
        let message = format!("`limit` must be at most {LARGEST_PAGE}");
        return Err(Problem(StatusCode::BAD_REQUEST, message));
    }
    let (mut rows, entries) = (Vec::new(), breaker::entries());
    let mut read =
        |it: Handle| rows.extend(filter.matches(it.name()).then(|| Reading::of_breaker(&it)));
    entries.iter().for_each(|entry| entry.for_each_breaker(&mut read));
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_unstable_by_key(|it| (it.snapshot.state == State::Closed, &it.name));
    Ok(Json(Listing {
        read_only: admin.access == Access::ReadOnly,
        total: rows.len(),
        states: count_states(rows.iter().map(|it| it.snapshot.state)),
        breakers: rows
            .iter()
            .skip(offset)
            .take(limit)
            .map(|it| BreakerView::of(it, admin.access))
            .collect(),
    }))
}

async fn events(
    admin: Shared,
    query: Parameters<Selection>,
) -> Result<Json<Vec<EventView>>, Problem> {
    let filter = &query?.filter;
    let records = admin.history.latest(|name| filter.matches(name), |it| it.from != it.to);
    Ok(Json(EventView::all(records, admin.access)))
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

async fn show(admin: Shared, query: Parameters<Target>) -> Result<Json<Details>, Problem> {
    Ok(Json(Details::of(&Subject::to_show(&query?.name, admin.access)?, admin.access).0))
}

/// A misspelt `for` must not turn a timed force into a standing one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Forcing {
    name: String,
    #[serde(rename = "for")]
    time: Option<String>,
}

async fn force(query: Parameters<Forcing>, position: Position) -> Result<Json<Details>, Problem> {
    let Query(Forcing { name, time }) = query?;
    let time = time.as_deref().map(duration).transpose()?;
    act(&name, Order::force(position, time))
}

/// It goes by the rules of the other durations, which `timeout` stands for here.
fn duration(text: &str) -> Result<Duration, Problem> {
    Opt::timeout.check_amount(Value::text(text)).map(Duration::from_nanos).map_err(|error| {
        let sentence =
            error.sentence.replace("`timeout = \"2s\"`", "`for=10m`").replace("`timeout`", "`for`");
        Problem(StatusCode::BAD_REQUEST, format!("{sentence}; it is {}", Shown(text)))
    })
}

async fn reset(query: Parameters<Target>) -> Result<Json<Details>, Problem> {
    act(&query?.name, Order::Reset)
}

#[derive(Serialize)]
struct Probed {
    had_a_wait: bool,
    #[serde(flatten)]
    after: Details,
}

async fn probe_now(query: Parameters<Target>) -> Result<Json<Probed>, Problem> {
    let name = &query?.name;
    let (_, before) = Details::of(&Subject::find(name, NewKey::Create)?, Access::Control);
    let had_a_wait = before.keys().chain([&before]).any(|it| it.snapshot.state == State::Open);
    Ok(Json(Probed { had_a_wait, after: act(name, Order::ProbeNow)?.0 }))
}

fn act(name: &str, order: Order) -> Result<Json<Details>, Problem> {
    let subject = Subject::find(name, NewKey::Create)?;
    subject.order(order);
    Ok(Json(Details::of(&subject, Access::Control).0))
}
