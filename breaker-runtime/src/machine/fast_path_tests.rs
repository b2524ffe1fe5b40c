//! The machine offers a fast path wherever it can. Tests from outside cannot see this, since a
//! missing fast path changes no decision.

use super::{Arrival, Ending, FastPath, Machine, Moment, Order, Outcome, Position, Source, State};
use crate::Config;
use std::time::Duration;

fn call(machine: &mut Machine, outcome: Outcome) {
    let ticket = machine.admit(Arrival::default(), |_| true).unwrap();
    machine.finish(ticket, Ending::Finished(outcome), None);
}

fn refused_until(machine: &Machine) -> Option<(State, Moment)> {
    match machine.fast_path() {
        FastPath::Refuse(refusing) => Some((refusing.state, refusing.until)),
        _ => None,
    }
}

#[test]
fn each_state_offers_what_it_can() {
    let nanos = Duration::from_nanos;
    let config = Config::builder().failure_rate("50%").window("1h").min_calls(44).probes(2);
    let rules = config.open_for(nanos(100)).probe_timeout(nanos(30)).build().unwrap().rules();
    let mut it = Machine::new(rules, Moment(0), 0);

    (0..20).for_each(|_| call(&mut it, Outcome::Success));
    assert_eq!(it.fast_path(), FastPath::Ask, "it is new");
    (0..21).for_each(|_| call(&mut it, Outcome::Failure));
    assert!(matches!(it.fast_path(), FastPath::Admit { stamp, .. } if stamp.is_plain()));
    call(&mut it, Outcome::Failure);
    assert_eq!(it.fast_path(), FastPath::Ask, "two successes would now open it");

    call(&mut it, Outcome::Success);
    call(&mut it, Outcome::Success);
    assert_eq!(refused_until(&it), Some((State::Open, Moment(100))));

    it.advance(Moment(100));
    it.admit(Arrival::default(), |_| true).unwrap();
    assert_eq!(it.fast_path(), FastPath::Ask, "a slot is free");
    it.advance(Moment(110));
    it.admit(Arrival::default(), |_| true).unwrap();
    assert_eq!(refused_until(&it), Some((State::HalfOpen, Moment(130))));

    it.obey(Order::force(Position::Open, None), Source::Local);
    assert_eq!(refused_until(&it), Some((State::ForcedOpen, Moment::NEVER)));
    it.obey(Order::force(Position::Closed, None), Source::Local);
    assert!(matches!(it.fast_path(), FastPath::Admit { .. }));
}
