//! A call is judged alike through every interface, with or without the fast path, and whatever options
//! are given that cannot matter. Set `SEEDS` to play more scripts than usual.

mod interfaces;
mod play;
mod script;

use crate::common::SECOND;
use interfaces::{ASYNC, Interface, SYNC};
use play::{Seen, Variant, play};
use script::{Script, Step};
use std::time::Duration;

#[test]
fn the_async_interfaces_agree() {
    check(true, &ASYNC.map(Variant::Through)[1..]);
}

#[test]
fn the_sync_interfaces_agree_with_them_where_no_call_waits() {
    check(false, &SYNC.map(Variant::Through));
}

#[test]
fn the_fast_path_changes_nothing() {
    [true, false].into_iter().for_each(|waits| check(waits, &[Variant::WithoutFastPath]));
}

#[test]
fn what_cannot_matter_changes_nothing() {
    use Variant::*;
    for waits in [true, false] {
        check(waits, &[NeverSlow, NeverAtTheLimit, Listened, Keyed, Unread]);
        check(waits, &[Through(Interface::LowPriority)]);
    }
}

#[test]
fn all_that_holds_for_calls_that_queue_or_retry() {
    use Variant::*;
    let variants = [WithoutFastPath, NeverSlow, Listened, Keyed, Unread];
    check_through(Interface::Queued(2 * SECOND), true, &variants);
    check_through(Interface::Retried, false, &variants);
    check(true, &[Through(Interface::Queued(Duration::ZERO))]);
}

fn check(waits: bool, variants: &[Variant]) {
    check_through(Interface::AsyncFn, waits, variants);
}

fn plainly(script: &Script) -> Vec<Seen> {
    play(script, Variant::Through(script.interface))
}

fn check_through(interface: Interface, waits: bool, variants: &[Variant]) {
    let seeds = std::env::var("SEEDS").map_or(300, |seeds| seeds.parse().unwrap());
    let mut openings = 0;
    for seed in 0..seeds {
        let script = script::draw(seed, interface, waits);
        let expected = plainly(&script);
        let end = expected.last().unwrap().1.as_ref().unwrap();
        assert_eq!((end.in_flight, end.waiting), (0, 0), "seed {seed} leaves a call behind");
        openings += end.opened;
        for &variant in variants.iter().filter(|it| fits(&script, **it)) {
            if difference(&expected, &script, variant).is_some() {
                let script = shrink(script, variant);
                let difference = difference(&plainly(&script), &script, variant).unwrap();
                panic!("seed {seed}, {variant:?}, {difference}\n{script:?}");
            }
        }
    }
    assert!(openings > seeds, "these scripts hardly ever open the breaker");
}

fn fits(script: &Script, variant: Variant) -> bool {
    let changes = script.steps.iter().filter_map(|step| match step {
        Step::Reconfigure(options) => Some(*options),
        _ => None,
    });
    changes.chain([script.options]).all(|options| variant.fits(options))
}

/// The first step after which `variant` shows something else than is expected.
fn difference(expected: &[Seen], script: &Script, variant: Variant) -> Option<String> {
    expected.iter().zip(play(script, variant)).enumerate().find_map(
        |(step, (expected, mut got))| {
            match (&mut got.1, &expected.1) {
                (None, _) => got.1.clone_from(&expected.1),
                // A limit shows in the snapshot, and makes its count of the calls in flight exact.
                (Some(got), Some(plain)) if variant == Variant::NeverAtTheLimit => {
                    (got.in_flight, got.in_flight_limit) = (plain.in_flight, plain.in_flight_limit);
                }
                (Some(got), _) => got.rejected_low_priority = 0,
            }
            (*expected != got).then(|| {
                let [expected, got] = [expected, &got].map(|it| format!("{it:?}"));
                let fields = expected.split(", ").zip(got.split(", "));
                format!("step {step}: {:?}", fields.filter(|(a, b)| a != b).collect::<Vec<_>>())
            })
        },
    )
}

/// Leaves out every step that the difference does not need.
fn shrink(mut script: Script, variant: Variant) -> Script {
    for run in [64, 16, 3, 1, 1] {
        for start in (0..script.steps.len()).step_by(run).rev() {
            let mut shorter = script.clone();
            shorter.steps.drain(start..(start + run).min(script.steps.len()));
            if difference(&plainly(&shorter), &shorter, variant).is_some() {
                script = shorter;
            }
        }
    }
    script
}
