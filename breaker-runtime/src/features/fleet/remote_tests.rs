//! The machine's side of a fleet, at exact times. `tests/fleet` has the rest, against Redis.

use super::remote::{Command, Outage, Remote, Verdicts};
use crate::machine::{
    Ending, Machine, Moment, Order, Outcome, Position, Reason, Source, State, Within,
};
use crate::{Config, ConfigBuilder};
use std::time::Duration;

fn machine(config: ConfigBuilder) -> Machine {
    let config = config.threshold(1).open_for(Duration::from_nanos(100));
    Machine::new(config.build().unwrap().rules(), Moment(0), 0)
}

fn outage(wait: u64, lease_until: u64) -> Outage {
    Outage { votes: 2, instances: 3, wait, failed_probes: 0, lease: Moment(lease_until) }
}

fn call(machine: &mut Machine, outcome: Outcome) -> bool {
    machine
        .admit(Within::Nothing, |_| true)
        .map(|ticket| machine.finish(ticket, Ending::Finished(outcome), None))
        .is_ok()
}

#[test]
fn only_its_own_evidence_is_a_vote() {
    let mut it = machine(Config::builder());
    let mut fleet = Remote::default();
    assert_eq!((fleet.status(&mut it).votes, fleet.status(&mut it).wait), (false, 100));
    fleet.apply_outage(&mut it, outage(40, 50));
    assert_eq!(
        (it.state(), fleet.status(&mut it).votes, fleet.status(&mut it).wait),
        (State::Open, false, 40)
    );
    it.advance(Moment(40));
    assert_eq!((it.state(), fleet.status(&mut it).votes), (State::HalfOpen, false));
    assert!(call(&mut it, Outcome::Failure) && fleet.status(&mut it).votes);
    assert_eq!(Verdicts::of(&it), Verdicts { good: 0, bad: 1 });
    it.advance(Moment(140));
    assert!(fleet.status(&mut it).votes);

    let mut shadow = machine(Config::builder().shadow(true));
    assert!(call(&mut shadow, Outcome::Failure) && !Remote::default().status(&mut shadow).votes);
}

#[test]
fn a_lease_allows_one_probe_at_a_time_until_a_verdict_or_its_end() {
    let mut it = machine(Config::builder().probes(5).successes(3));
    let mut fleet = Remote::default();
    fleet.apply_outage(&mut it, outage(0, 10));
    it.advance(Moment(9));
    assert!(!fleet.status(&mut it).is_probing);
    let probe = it.admit(Within::Nothing, |_| true).unwrap();
    assert!(fleet.status(&mut it).is_probing && it.admit(Within::Nothing, |_| true).is_err());
    it.finish(probe, Ending::Finished(Outcome::Ignored), None);
    assert!(call(&mut it, Outcome::Success) && it.admit(Within::Nothing, |_| true).is_err());

    fleet.apply_outage(&mut it, outage(0, 10));
    it.advance(Moment(10));
    assert_eq!(it.admit(Within::Nothing, |_| true).unwrap_err().state, State::HalfOpen);
}

#[test]
fn the_fleets_wait_lengthens_its_own_but_interrupts_no_probe() {
    let mut it = machine(Config::builder());
    let mut fleet = Remote::default();
    call(&mut it, Outcome::Failure);
    for (fleets_wait, wait) in [(30, 100), (150, 150)] {
        fleet.apply_outage(&mut it, outage(fleets_wait, 0));
        assert_eq!(fleet.status(&mut it).wait, wait);
    }
    it.advance(Moment(150));
    fleet.apply_outage(&mut it, outage(0, 200));
    assert_eq!(it.state(), State::HalfOpen);
    fleet.apply_outage(&mut it, outage(1, 200));
    assert_eq!((it.state(), fleet.status(&mut it).votes), (State::Open, true));
    it.advance(Moment(151));
    let _probe = it.admit(Within::Nothing, |_| true).unwrap();
    fleet.apply_outage(&mut it, outage(50, 200));
    assert_eq!(it.state(), State::HalfOpen);
}

#[test]
fn forgetting_an_outage_ends_only_a_followed_opening_and_recovery_ends_any_opening() {
    let (mut follower, mut own) = (machine(Config::builder()), machine(Config::builder()));
    call(&mut own, Outcome::Failure);
    for it in [&mut follower, &mut own] {
        let mut fleet = Remote::default();
        fleet.apply_outage(it, outage(10, 0));
        fleet.forget_outage(it, Reason::FleetLost);
    }
    assert_eq!([follower.state(), own.state()], [State::Closed, State::Open]);
    own.advance(Moment(100));
    assert!(own.admit(Within::Nothing, |_| true).is_ok(), "it needs no lease");
    Remote::default().apply_recovery(&mut own);
    assert_eq!(own.state(), State::Closed);
}

#[test]
fn a_local_force_outranks_the_fleet_and_a_fleets_force_outlasts_the_fleet() {
    let mut it = machine(Config::builder());
    let mut fleet = Remote::default();
    for (command, state) in [
        (Command::ForceClosed, State::ForcedClosed),
        (Command::Reset, State::Closed),
        (Command::ForceOpen, State::ForcedOpen),
    ] {
        fleet.apply_command(&mut it, command);
        fleet.forget_outage(&mut it, Reason::FleetLost);
        assert_eq!(it.state(), state);
    }
    let period = it.ordinary_stamp();
    fleet.apply_command(&mut it, Command::ForceOpen);
    assert_eq!(it.ordinary_stamp(), period, "the same order again changes nothing");

    it.obey(Order::force(Position::Open, None), Source::Local);
    fleet.apply_command(&mut it, Command::Reset);
    fleet.apply_outage(&mut it, outage(0, 10));
    fleet.apply_recovery(&mut it);
    assert_eq!(it.state(), State::ForcedOpen);
}

#[test]
fn a_notice_is_an_event_without_a_transition() {
    let mut it = machine(Config::builder());
    it.notify(Reason::FleetJoined);
    let told = it.outbox.pop().unwrap();
    assert_eq!(
        (told.0.from, told.0.to, told.0.reason),
        (State::Closed, State::Closed, Reason::FleetJoined)
    );
}

#[test]
fn an_idle_vote_lapses_unless_the_fleet_keeps_it_from_probing() {
    const TEN_SECONDS: u64 = 10_000_000_000;
    let mut it = machine(Config::builder());
    let mut fleet = Remote::default();
    call(&mut it, Outcome::Failure);
    it.advance(Moment(100 + TEN_SECONDS - 1));
    assert!(fleet.status(&mut it).votes);
    it.advance(Moment(100 + TEN_SECONDS));
    assert!(!fleet.status(&mut it).votes);

    fleet.apply_outage(&mut it, outage(0, 0));
    assert!(fleet.status(&mut it).votes);
    fleet.forget_outage(&mut it, Reason::FleetLost);
    let _probe = it.admit(Within::Nothing, |_| true).unwrap();
    it.advance(Moment(3 * TEN_SECONDS));
    assert!(fleet.status(&mut it).votes, "a probe is out");
}

#[test]
fn only_a_reset_lifts_a_fleets_force() {
    let mut it = machine(Config::builder());
    let mut fleet = Remote::default();
    it.obey(Order::force(Position::Closed, None), Source::Local);
    fleet.apply_command(&mut it, Command::ForceOpen);
    assert!(fleet.status(&mut it).holds_fleet_force, "a local force only covers it");
    it.obey(Order::Reset, Source::Local);
    it.obey(Order::force(Position::Closed, None), Source::Local);
    assert!(!fleet.status(&mut it).holds_fleet_force);
}
