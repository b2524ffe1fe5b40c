//! The machine offers a fast path wherever it can. Tests from outside cannot see this, since a
//! missing fast path changes no decision.

use super::{Ending, FastPath, Machine, Moment, Order, Outcome, Position, Source, Within};
use crate::Config;
use std::time::Duration;

fn call(machine: &mut Machine, outcome: Outcome) {
    let ticket = machine.admit(Within::Nothing, |_| true).unwrap();
    machine.finish(ticket, Ending::Finished(outcome), None);
}

#[test]
fn each_state_offers_what_it_can() {
    let nanos = Duration::from_nanos;
    let config = Config::builder().failure_rate("50%").window_calls(4).probes(2);
    let rules = config.open_for(nanos(100)).probe_timeout(nanos(30)).build().unwrap().rules();
    let mut it = Machine::new(rules, Moment(0), 0);

    call(&mut it, Outcome::Failure);
    let admit =
        FastPath::Admit { stamp: it.ordinary_stamp(), until: None, ramp: None, limit: None };
    assert_eq!((it.fast_path(), it.outbox.is_empty()), (admit, true));
    call(&mut it, Outcome::Failure);
    assert_eq!(it.fast_path(), FastPath::None, "two successes would now open it");

    call(&mut it, Outcome::Success);
    call(&mut it, Outcome::Success);
    assert_eq!(it.fast_path(), FastPath::Open { since: Moment(0), until: Moment(100) });

    it.advance(Moment(100));
    it.admit(Within::Nothing, |_| true).unwrap();
    assert_eq!(it.fast_path(), FastPath::None, "a slot is free");
    it.advance(Moment(110));
    it.admit(Within::Nothing, |_| true).unwrap();
    assert_eq!(it.fast_path(), FastPath::ProbesFull { until: Moment(130) });

    it.obey(Order::force(Position::Open, None), Source::Local);
    assert_eq!(it.fast_path(), FastPath::ForcedOpen { until: None });
}

#[test]
fn a_forced_breaker_and_a_busy_ramp_need_no_lock_either() {
    let rules = Config::builder().shadow(true).ramp_up("1h").build().unwrap().rules();
    let mut it = Machine::new(rules, Moment(0), 0);
    (0..3).for_each(|_| call(&mut it, Outcome::Failure));
    assert!(matches!(it.fast_path(), FastPath::Open { .. }));
    it.obey(Order::ProbeNow, Source::Local);
    (0..1000).for_each(|_| call(&mut it, Outcome::Success));
    assert_eq!(it.fast_path(), FastPath::None, "the probe and 999 calls");
    call(&mut it, Outcome::Success);
    assert!(matches!(it.fast_path(), FastPath::Admit { ramp: Some(_), .. }));

    it.obey(Order::Force(Position::Closed, 5), Source::Local);
    assert!(matches!(it.fast_path(), FastPath::Admit { ramp: Some(it), .. } if it.is_level()));
}
