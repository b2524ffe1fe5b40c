//! The last few transitions of all breakers. Probes are left out, or they would crowd out the rest.

use super::view::EventView;
use crate::{Event, Subscription, subscribe, sync::unpoisoned};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use web_time::Instant;

const KEPT: usize = 100;

pub(super) struct History {
    newest_first: Arc<Mutex<VecDeque<(Instant, Event)>>>,
    _listening: Subscription,
}

impl History {
    pub(super) fn start() -> Self {
        let newest_first = Arc::new(Mutex::new(VecDeque::new()));
        let events = Arc::clone(&newest_first);
        let listener = move |event: &Event| {
            if event.from != event.to && !event.is_within_an_outage() {
                let mut events = unpoisoned(events.lock());
                events.truncate(KEPT - 1);
                events.push_front((Instant::now(), event.clone()));
            }
        };
        Self { newest_first, _listening: subscribe(listener) }
    }

    pub(super) fn newest_first(&self) -> Vec<EventView> {
        let events = unpoisoned(self.newest_first.lock());
        events.iter().map(|(at, event)| EventView::of(event, at.elapsed())).collect()
    }
}
