//! The documented JSON routes.

use super::subject::{NewKey, Subject};
use super::view::{BreakerView, EventView, OptionView, count_states};
use super::{Access, Admin, filter::Filter, problem::Problem, reading::Reading, screen};
use crate::breaker::{self, Entry, Handle};
use crate::config::{Opt, Value};
use crate::features::lookup::Shown;
use crate::machine::{Order, Position, State};
use axum::extract::{self, Query, rejection::QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router, middleware, response::Response};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

const LARGEST_PAGE: usize = 1000;

pub(super) type Shared = extract::State<Arc<Admin>>;
pub(super) type Parameters<T> = Result<Query<T>, QueryRejection>;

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
            .route("/api/reset", post(|query| steer(query, Order::Reset)))
            .route("/api/probe-now", post(|query| steer(query, Order::ProbeNow)));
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
    let matching = breaker::unsorted().filter(|breaker| filter.matches(breaker.name()));
    let mut rows: Vec<_> = matching.map(|breaker| (breaker.state(), breaker)).collect();
    rows.sort_unstable_by(|a, b| troubled_first(a).cmp(&troubled_first(b)));
    let view = |(_, it): &(_, Handle)| BreakerView::of(&Reading::of_breaker(it), admin.access);
    Ok(Json(Listing {
        read_only: admin.access == Access::ReadOnly,
        total: rows.len(),
        states: count_states(rows.iter().map(|(state, _)| *state)),
        breakers: rows.iter().skip(offset).take(limit).map(view).collect(),
    }))
}

fn troubled_first((state, breaker): &(State, Handle)) -> (bool, &str) {
    (*state == State::Closed, breaker.name())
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

/// A breaker with its options.
#[derive(Serialize)]
pub(super) struct Details {
    #[serde(flatten)]
    breaker: BreakerView,
    /// For a key, the name of its keyed breaker.
    key_of: Option<String>,
    options: Vec<OptionView>,
}

impl Details {
    /// Also gives the reading that they were made from.
    pub(super) fn of(subject: &Subject, access: Access) -> (Self, Reading) {
        let (reading, breaker, declared, key_of) = match subject {
            Subject::Declared(entry) => {
                (Reading::of(entry), Entry::whole(entry), entry.declared_config(), None)
            }
            Subject::Key(group, key) => {
                let key_of = Some(group.name().into());
                (Reading::of_breaker(key), key.clone(), group.declared_config(), key_of)
            }
        };
        let options = OptionView::all(&breaker.current_config(), declared);
        (Self { breaker: BreakerView::of(&reading, access), key_of, options }, reading)
    }
}

async fn show(admin: Shared, query: Parameters<Target>) -> Result<Json<Details>, Problem> {
    Ok(Json(Details::of(&Subject::find(&query?.name, NewKey::Refuse)?, admin.access).0))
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
        let sentence = error.sentence.replace("`timeout`", "`for`");
        Problem(StatusCode::BAD_REQUEST, format!("{sentence}; it is {}", Shown(text)))
    })
}

async fn steer(query: Parameters<Target>, order: Order) -> Result<Json<Details>, Problem> {
    act(&query?.name, order)
}

fn act(name: &str, order: Order) -> Result<Json<Details>, Problem> {
    let subject = Subject::find(name, NewKey::Create)?;
    subject.order(order);
    Ok(Json(Details::of(&subject, Access::Control).0))
}
