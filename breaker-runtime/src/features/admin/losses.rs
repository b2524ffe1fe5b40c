//! How many calls each breaker in trouble is refusing now. Its totals alone cannot tell.

use super::reading::Reading;
use crate::sync::unpoisoned;
use std::{collections::HashMap, sync::Mutex, time::Duration};
use web_time::Instant;

/// A rate is taken over one to two times this, so that the order of the rows is steady.
const SPAN: Duration = Duration::from_secs(5);

/// For each name, its refusals at two recent readings, the older first.
#[derive(Default)]
pub(super) struct Losses(Mutex<HashMap<String, [(Instant, u64); 2]>>);

impl Losses {
    /// Corrects the rates of the readings that it has seen before.
    pub(super) fn measure(&self, readings: &mut [Reading]) {
        let (mut marks, now) = (unpoisoned(self.0.lock()), Instant::now());
        marks.retain(|_, [_, newer]| now - newer.0 < 3 * SPAN);
        let mut measure = |reading: &mut Reading| {
            let Some((_, refused)) = reading.trouble_so_far() else { return };
            let [older, newer] = marks.entry(reading.name.clone()).or_insert([(now, refused); 2]);
            if now - newer.0 >= SPAN {
                (*older, *newer) = (*newer, (now, refused));
            }
            if let Some(lately) = refused.checked_sub(older.1).filter(|_| now - older.0 >= SPAN) {
                reading.refused_lately = Some(lately as f64 / (now - older.0).as_secs_f64());
            }
        };
        for reading in readings {
            measure(reading);
            reading.keys.iter_mut().flatten().for_each(&mut measure);
        }
    }
}
