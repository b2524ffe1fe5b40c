//! All that the page shows, in one answer. This route is the page's own, and may change.

use super::subject::{Subject, numbered_entries};
use super::view::{BreakerView, EventView};
use super::{Access, Parameters, Shared, details::Details};
use super::{filter::Filter, problem::Problem, reading::Reading};
use crate::breaker::key_in;
use axum::{Json, http::StatusCode};
use serde::Serialize;

/// How many rows are offered. The page has a place for each.
const MOST_ROWS: usize = 100;
const KEY_ROWS: usize = 10;

#[derive(Serialize)]
pub(super) struct Screen {
    read_only: bool,
    process: u32,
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

/// The parameters are `name`, `filter`, `more` for more keys, and `keep` for each name on the page.
pub(super) async fn show(
    admin: Shared,
    query: Parameters<Vec<(String, String)>>,
) -> Result<Json<Screen>, Problem> {
    let query = query?.0;
    let all = |wanted: &'static str| query.iter().filter(move |it| it.0 == wanted).map(|it| &it.1);
    let filter = Filter::try_from(all("filter").next().cloned().unwrap_or_default());
    let filter = filter.map_err(|error| Problem(StatusCode::BAD_REQUEST, error))?;
    let (kept, access, mut entries): (Vec<_>, _, _) =
        (all("keep").collect(), admin.access, numbered_entries());
    let list = |mut readings: Vec<Reading>, most_rows| {
        admin.losses.measure(&mut readings);
        List::new(readings, most_rows, &filter, &kept, access)
    };
    let mut is_a_twin = false;
    let (breaker, list, history) = match all("name").next() {
        None => {
            let read = |(name, entry)| Reading { name, ..Reading::of(&entry) };
            let history =
                admin.history.latest(|it| filter.matches(it), |it| !it.is_of_a_key && !it.shadow);
            (None, list(entries.into_iter().map(read).collect(), MOST_ROWS), history)
        }
        Some(name) => {
            entries.retain(|(numbered, entry)| numbered == name && entry.name() != name);
            is_a_twin = !entries.is_empty();
            let subject = entries
                .pop()
                .map_or_else(|| Subject::to_show(name, access), |it| Ok(Subject::Declared(it.1)))?;
            let (details, Reading { name, keys, .. }) = Details::of(&subject, access);
            let mut history = admin.history.latest(|it| it == name, |_| true);
            // Its keys' events come after its own, and so cannot push them out.
            let is_key = |it: &str| key_in(it, &name).is_some() && filter.matches(it);
            history.extend(admin.history.latest(is_key, |it| it.is_of_a_key));
            let rows = all("more").next().map_or(KEY_ROWS, |_| MOST_ROWS);
            (Some(details), list(keys.unwrap_or_default(), rows), history)
        }
    };
    Ok(Json(Screen {
        // An order goes by name, and so could reach the wrong twin.
        read_only: access == Access::ReadOnly || is_a_twin,
        process: admin.process,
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
        let matches = |it: &&Reading| filter.matches(&format!("{} {}", it.name, it.snapshot.state));
        let troubled = || readings.iter().filter(|it| it.is_troubled());
        // Where only some keys match, they are shown, and not the trouble of their siblings.
        let (whole, others): (Vec<_>, Vec<_>) = readings.iter().partition(matches);
        let mut matching: Vec<_> =
            others.iter().flat_map(|it| it.keys()).filter(matches).chain(whole).collect();
        matching.sort_by_cached_key(|it| it.rank());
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
            kept: readings
                .iter()
                .flat_map(|it| it.keys().chain([it]))
                .filter(is_kept)
                .map(view)
                .collect(),
        }
    }
}
