//! What the automatic policy and limit decide in some of the benchmark's incidents, call for call.
//!
//! Their formulas have many terms that no single rule pins down. This shows when a change alters a
//! decision. If that is meant, judge it with `benches/protection`, and then run this with `RECORD=1`.

use crate::common::sandboxed;
use crate::episode::{Episode, FAULTS, OVERLOADS};
use crate::{conditions::CONDITIONS, driver::Driver, play::play};
use breaker_runtime::Config;
use std::{fs, sync::Arc, sync::mpsc};

const FILE: &str = "rules/recorded.txt";

/// `name` gives the condition, the family, the seed and `max_in_flight`.
fn decisions(name: &str) -> String {
    let [condition, family, seed, limit] = name.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{name:?} is not four words");
    };
    let (_, draw) = CONDITIONS.into_iter().find(|it| it.0 == condition).unwrap();
    let family =
        FAULTS.into_iter().chain(OVERLOADS).find(|it| format!("{it:?}") == family).unwrap();
    let episode = draw(family, seed.parse().unwrap());
    let episode = Episode { rate: episode.rate.min(200.0), end: episode.end - 60.0, ..episode };

    let (sandbox, breaker) = sandboxed(Config::builder().max_in_flight(limit));
    let (sender, events) = mpsc::channel();
    breaker.subscribe(move |event| _ = sender.send(event.reason)).detach();
    let guarded = Arc::clone(&breaker);
    let guard = move |body| {
        let breaker = Arc::clone(&guarded);
        Box::pin(async move { _ = breaker.call_async(body).await }) as _
    };
    let tally = play(&episode, Some(&mut Driver::new(guard, move |time| sandbox.advance(time))));
    let events: Vec<_> = events.try_iter().collect();
    let first = events.first().map_or_else(String::new, |reason| format!(", from: {reason}"));
    format!("{} served, {} failed, {} events{first}", tally.served, tally.failed, events.len())
}

#[test]
fn it_decides_as_recorded() {
    let recorded = fs::read_to_string(FILE).unwrap();
    let names = recorded.lines().map(|line| line.split_once(": ").map_or(line, |it| it.0));
    let played: String = names.map(|name| format!("{name}: {}\n", decisions(name))).collect();
    if std::env::var_os("RECORD").is_some() {
        fs::write(FILE, &played).unwrap();
    }
    let changed: Vec<_> =
        played.lines().zip(recorded.lines()).filter(|(now, then)| now != then).collect();
    assert!(changed.is_empty() && !played.is_empty(), "now and before: {changed:#?}");
}
