//! Ceilings on the scores of the automatic policy and limit, over a sample of the benchmark's incidents.
//!
//! Their formulas have terms that no single rule pins down. `benches/protection` gives the full scores.

use crate::callers::{self, families::FAMILIES, families::OTHER_FAMILIES};
use crate::common::sandboxed;
use crate::episode::{Episode, FAULTS, Family, OVERLOADS};
use crate::{driver::Driver, play::play};
use breaker_runtime::Config;
use std::sync::Arc;

fn score(families: &[Family], limit: &str) -> f64 {
    let episodes =
        families.iter().flat_map(|&family| (0..4).map(move |it| Episode::draw(family, it)));
    let logarithms = episodes.map(|episode| {
        let episode = Episode { rate: episode.rate.min(100.0), ..episode };
        let (sandbox, breaker) = sandboxed(Config::builder().max_in_flight(limit));
        let guard = move |body| {
            let breaker = Arc::clone(&breaker);
            Box::pin(async move { _ = breaker.call_async(body).await }) as _
        };
        let got = play(&episode, Some(&mut Driver::new(guard, move |time| sandbox.advance(time))));
        (10.0 + got.mistakes(play(&episode, None), 1.0)).ln()
    });
    (logarithms.sum::<f64>() / (4 * families.len()) as f64).exp()
}

#[test]
fn it_makes_few_mistakes_in_faults() {
    let scores = ["off", "auto"].map(|limit| score(&FAULTS, limit));
    assert!(scores[0] < 37.0 && scores[1] < 40.0, "{scores:?}");
}

#[test]
fn the_limit_makes_few_mistakes_in_overloads() {
    let score = score(&OVERLOADS, "auto");
    assert!(score < 155.0, "{score}");
}

#[test]
fn it_does_little_harm_where_callers_react() {
    let families = || FAMILIES.iter().chain(&OTHER_FAMILIES);
    let mut means = [0.0; 2];
    for family in families() {
        for (mean, harm) in means.iter_mut().zip(callers::harm(family, 1, &[])) {
            assert!(harm < 15.0 || family.name == "creep", "{}: {harm}", family.name);
            *mean += harm / families().count() as f64;
        }
    }
    assert!(means[0] < 3.0 && means[1] < 3.0, "{means:?}");
}
