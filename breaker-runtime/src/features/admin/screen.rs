//! All that the page shows, in one answer. This route is the page's own, and may change.

use super::subject::{NewKey, Subject, key_in};
use super::view::{BreakerView, EventView};
use super::{Access, Parameters, Shared, details::Details};
use super::{filter::Filter, problem::Problem, reading::Reading};
use crate::breaker;
use axum::Json;
use serde::Serialize;

/// How many rows are offered. The page has a place for each.
const DECLARED_ROWS: usize = 100;
const KEY_ROWS: usize = 10;

#[derive(Serialize)]
pub(super) struct Screen {
    read_only: bool,
    /// The server's own clock, for rates that do not depend on when answers arrive.
    at_ms: u128,
    /// The one breaker that is shown, if it is not the overview.
    breaker: Option<Details>,
    /// The declared breakers, or the keys of the one that is shown.
    list: List,
    history: Vec<EventView>,
}

#[derive(Serialize)]
struct List {
    /// These count all of them, whatever the filter.
    total: usize,
    troubled: usize,
    /// The worst few, whatever the filter.
    worst: Vec<BreakerView>,
    matching: usize,
    /// The worst of those that match.
    rows: Vec<BreakerView>,
    /// Those that the page still shows, and are not among the rows.
    kept: Vec<BreakerView>,
}

/// The parameters are `name`, `filter`, and `keep` for each name on the page.
pub(super) async fn show(
    admin: Shared,
    query: Parameters<Vec<(String, String)>>,
) -> Result<Json<Screen>, Problem> {
    let query = query?.0;
    let all = |wanted: &'static str| query.iter().filter(move |it| it.0 == wanted).map(|it| &it.1);
    let filter = Filter::from(all("filter").next().cloned().unwrap_or_default());
    let (kept, access): (Vec<_>, _) = (all("keep").collect(), admin.access);
    let (breaker, list, history) = match all("name").next() {
        None => {
            let readings = breaker::entries().iter().map(Reading::of).collect();
            let history = admin.history.latest(|it| filter.matches(it), |it| !it.is_of_a_key);
            (None, List::new(readings, DECLARED_ROWS, &filter, &kept, access), history)
        }
        Some(name) => {
            let (details, reading) = Details::of(&Subject::find(name, NewKey::Refuse)?, access);
            let keys =
                List::new(reading.keys.unwrap_or_default(), KEY_ROWS, &filter, &kept, access);
            let mut history = admin.history.latest(|it| it == name, |_| true);
            // Its keys' events come after its own, and so cannot push them out.
            let is_key = |it: &str| key_in(it, name).is_some() && filter.matches(it);
            history.extend(admin.history.latest(is_key, |it| it.is_of_a_key));
            (Some(details), keys, history)
        }
    };
    Ok(Json(Screen {
        read_only: access == Access::ReadOnly,
        at_ms: admin.started.elapsed().as_millis(),
        breaker,
        list,
        history: EventView::all(history, access),
    }))
}

impl List {
    fn new(
        mut readings: Vec<Reading>,
        most_rows: usize,
        filter: &Filter,
        kept: &[&String],
        access: Access,
    ) -> Self {
        readings.sort_by_cached_key(Reading::rank);
        let matches = |it: &&Reading| {
            filter.matches(&it.name) || it.keys().any(|key| filter.matches(&key.name))
        };
        let troubled = || readings.iter().filter(|it| it.is_troubled());
        let matching: Vec<_> = readings.iter().filter(matches).collect();
        let rows = &matching[..most_rows.min(matching.len())];
        let is_kept =
            |it: &&Reading| kept.contains(&&it.name) && !rows.iter().any(|row| row.name == it.name);
        let view = |reading: &Reading| BreakerView::of(reading, access);
        Self {
            total: readings.len(),
            troubled: troubled().count(),
            worst: troubled().take(3).map(view).collect(),
            matching: matching.len(),
            rows: rows.iter().copied().map(view).collect(),
            kept: readings.iter().filter(is_kept).map(view).collect(),
        }
    }
}
