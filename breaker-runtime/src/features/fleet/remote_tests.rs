//! The machine's side of a fleet, at exact times. `tests/fleet` has the rest, against Redis.

use super::orders::{Command, Orders, StoredOrder};
use super::remote::{FleetOutage, OutageView, Remote, Status, Turn};
use crate::config::{MILLI, Nanos, SECOND};
use crate::machine::{
    Arrival, Ending, Machine, Moment, Order, Outcome, Position, Reason, Source, State,
};
use crate::{Config, ConfigBuilder};

struct Instance {
    machine: Machine,
    remote: Remote,
    orders: Orders,
}

impl Instance {
    /// Two failures open it for ten seconds.
    fn new(config: ConfigBuilder) -> Self {
        let rules = config.threshold(2).open_for("10s").build().unwrap().rules();
        Self {
            machine: Machine::new(rules, Moment(0), 0),
            remote: Remote::default(),
            orders: Orders::default(),
        }
    }

    fn open(config: ConfigBuilder) -> Self {
        let mut it = Self::new(config);
        assert!(it.call(Outcome::Failure) && it.call(Outcome::Failure));
        it
    }

    fn call(&mut self, outcome: Outcome) -> bool {
        let ticket = self.machine.admit(Arrival::default(), |_| true);
        ticket.map(|ticket| self.machine.finish(ticket, Ending::Finished(outcome), None)).is_ok()
    }

    fn wait(&mut self, span: Nanos) -> State {
        self.machine.advance(self.machine.now().plus(span));
        self.machine.state()
    }

    fn status(&mut self) -> Status {
        self.remote.status(&mut self.machine)
    }

    fn hear(&mut self, view: OutageView) -> State {
        let sent = self.status();
        self.remote.apply(&mut self.machine, view, &sent);
        self.machine.state()
    }

    fn order(&mut self, version: u64, command: Command) -> State {
        self.orders.apply(&mut self.machine, Some(StoredOrder { version, command }));
        self.machine.state()
    }
}

fn down(turn: Option<Turn>) -> OutageView {
    let outage =
        FleetOutage { id: 7, is_down: true, votes: 2, instances: 3, failed_probes: 0, turn };
    OutageView { current: Some(outage), recovered: 0 }
}

/// Another instance has just probed, and has this cycle.
fn queued(cycle: Nanos, place: u64) -> OutageView {
    down(Some(Turn { age: 0, cycle, place }))
}

const RECOVERED: OutageView = OutageView { current: None, recovered: 7 };
const RESET: Command = Command { force: None, lasts: None };
const FORCE_OPEN: Command = Command { force: Some(Position::Open), lasts: None };

#[test]
fn it_follows_unless_it_has_good_news_of_its_own() {
    use Outcome::{Failure, Success};
    for (calls, since, state) in [
        (&[][..], 0, State::Open),
        (&[Failure], 0, State::Open),
        (&[Success], 60 * SECOND - 1, State::Closed),
        (&[Success], 60 * SECOND, State::Open),
        (&[Success, Failure], SECOND - 1, State::Closed),
        (&[Success, Failure], SECOND, State::Open),
    ] {
        let mut it = Instance::new(Config::builder());
        calls.iter().for_each(|&outcome| _ = it.call(outcome));
        it.status();
        it.wait(since);
        assert_eq!(it.hear(down(None)), state, "{calls:?} {since}");
        assert_eq!(it.status().vote.is_some(), state == State::Open && calls.contains(&Failure));
    }
}

#[test]
fn a_follower_probes_after_its_own_wait_and_follows_an_outage_only_once() {
    let mut it = Instance::new(Config::builder());
    it.hear(down(None));
    assert_eq!([it.wait(10 * SECOND - 1), it.wait(1)], [State::Open, State::HalfOpen]);
    it.machine.obey(Order::Reset, Source::Local);
    assert_eq!(it.hear(down(None)), State::Closed);
}

#[test]
fn anothers_probe_stands_in_for_its_own_by_the_shorter_cycle_and_its_place() {
    for (cycle, place, wait) in [
        (10 * SECOND, 0, 10 * SECOND),
        (600 * SECOND, 0, 10 * SECOND),
        (3 * SECOND, 0, 3 * SECOND),
        (10 * SECOND, 1, 11 * SECOND),
        (10 * SECOND, 2, 11_250 * MILLI),
        (10 * SECOND, 99, 11_750 * MILLI),
        // Its own wait is never cut short.
        (0, 0, SECOND),
    ] {
        let mut it = Instance::open(Config::builder());
        it.wait(9 * SECOND);
        it.hear(queued(cycle, place));
        assert_eq!(it.machine.wait_left(), Some(wait));
        assert_eq!([it.wait(wait - 1), it.wait(1)], [State::Open, State::HalfOpen]);
    }
}

#[test]
fn a_hold_reaches_a_half_open_breaker_but_not_a_probe_that_was_ordered() {
    let mut it = Instance::open(Config::builder());
    it.wait(10 * SECOND);
    it.hear(queued(10 * SECOND, 1));
    assert!(!it.call(Outcome::Failure));
    it.machine.obey(Order::ProbeNow, Source::Local);
    it.hear(queued(10 * SECOND, 1));
    assert!(it.call(Outcome::Failure));
    it.hear(queued(10 * SECOND, 1));
    assert_eq!(it.machine.wait_left(), Some(11 * SECOND));
}

#[test]
fn a_turn_lasts_until_it_is_used() {
    let mut it = Instance::open(Config::builder());
    it.hear(queued(10 * SECOND, 0));
    it.wait(11 * SECOND);
    it.hear(queued(10 * SECOND, 0));
    assert!(it.call(Outcome::Failure));
    it.hear(queued(10 * SECOND, 1));
    assert_eq!(it.machine.wait_left(), Some(11 * SECOND));
}

#[test]
fn a_probe_without_a_verdict_is_no_attempt() {
    let mut it = Instance::open(Config::builder());
    it.wait(10 * SECOND);
    let probe = it.machine.admit(Arrival::default(), |_| true).unwrap();
    assert_eq!(it.status().vote.unwrap().started, Moment(10 * SECOND));
    it.machine.finish(probe, Ending::Withdrawn, None);
    assert_eq!(it.status().vote.unwrap().started, Moment(0));
}

#[test]
fn probes_that_failed_before_the_fleets_outage_lengthen_nobodys_wait() {
    let mut sick = Instance::open(Config::builder());
    let mut fail_a_probe_and_report = || {
        sick.machine.obey(Order::ProbeNow, Source::Local);
        sick.call(Outcome::Failure);
        let reported = sick.status().failed_probes;
        sick.hear(down(None));
        reported
    };
    assert_eq!([(); 3].map(|()| fail_a_probe_and_report()), [0, 1, 2]);
}

#[test]
fn waits_double_with_the_fleets_failed_probes() {
    let mut it = Instance::open(Config::builder().max_open_for("1h"));
    let mut view = queued(Nanos::MAX, 0);
    view.current.as_mut().unwrap().failed_probes = 3;
    it.hear(view);
    assert_eq!(it.machine.wait_left(), Some(80 * SECOND));
}

#[test]
fn without_the_outage_only_its_own_failures_and_its_own_wait_hold_it() {
    let mut partial = down(None);
    partial.current.as_mut().unwrap().is_down = false;
    for view in [OutageView::default(), partial] {
        let (mut follower, mut own) =
            (Instance::new(Config::builder().ramp_up("1h")), Instance::open(Config::builder()));
        follower.hear(down(None));
        own.hear(queued(10 * SECOND, 1));
        assert_eq!([follower.hear(view), own.hear(view)], [State::Closed, State::Open]);
        assert_eq!(own.wait(10 * SECOND), State::HalfOpen);
    }
}

#[test]
fn a_recovery_closes_a_follower_and_has_a_voter_probe_before_it_votes_again() {
    let [mut idle, mut follower] = [(); 2].map(|()| Instance::new(Config::builder().ramp_up("1h")));
    let mut own = Instance::open(Config::builder());
    follower.call(Outcome::Failure);
    for it in [&mut idle, &mut follower, &mut own] {
        it.hear(down(None));
        it.wait(1);
    }
    assert_eq!(
        [follower.hear(RECOVERED), own.hear(RECOVERED)],
        [State::RampingUp, State::HalfOpen]
    );
    assert_eq!(idle.hear(RECOVERED), State::Closed);
    assert!(own.status().vote.is_none());
    assert!(own.call(Outcome::Failure) && own.status().vote.is_some());
    assert_eq!(own.hear(RECOVERED), State::Open, "it is news only once");
}

#[test]
fn an_idle_vote_lapses_and_a_shadow_breaker_has_none() {
    let mut it = Instance::open(Config::builder());
    assert!(it.status().is_busy);
    it.wait(20 * SECOND - 1);
    assert!(it.status().vote.is_some() && !it.status().is_busy);
    it.wait(1);
    assert!(it.status().vote.is_none());
    let _probe = it.machine.admit(Arrival::default(), |_| true).unwrap();
    it.wait(30 * SECOND);
    assert!(it.status().vote.is_some(), "a probe is out");
    assert!(Instance::open(Config::builder().shadow(true)).status().vote.is_none());
}

#[test]
fn a_local_force_outranks_the_fleets_which_outlasts_the_fleet() {
    let mut it = Instance::new(Config::builder());
    assert_eq!(it.order(1, FORCE_OPEN), State::ForcedOpen);
    let period = it.machine.period();
    it.order(1, FORCE_OPEN);
    it.remote.go_alone(&mut it.machine, Reason::FleetLost);
    assert_eq!(it.machine.period(), period, "neither changes anything");

    it.machine.obey(Order::Force(Position::Closed, SECOND), Source::Local);
    assert_eq!([it.order(2, FORCE_OPEN), it.hear(down(None))], [State::ForcedClosed; 2]);
    assert_eq!(it.orders.to_restore(&it.machine), Some(FORCE_OPEN), "a local force only covers it");
    assert_eq!(it.wait(SECOND), State::ForcedOpen);
    it.machine.obey(Order::Reset, Source::Local);
    assert_eq!(it.orders.to_restore(&it.machine), None);
}

#[test]
fn a_reset_from_before_it_joined_lifts_a_fleets_force_and_nothing_else() {
    let mut own = Instance::open(Config::builder());
    assert_eq!([own.order(1, RESET), own.order(2, RESET)], [State::Open, State::Closed]);

    for stored in [Some(StoredOrder { version: 2, command: RESET }), None] {
        let mut rejoined = Instance::new(Config::builder());
        rejoined.order(1, FORCE_OPEN);
        Orders::default().apply(&mut rejoined.machine, stored);
        assert_eq!(rejoined.machine.state(), State::Closed);
    }
}

#[test]
fn a_timed_force_ends_without_redis_and_is_restored_with_what_is_left() {
    let mut it = Instance::new(Config::builder());
    let timed = |lasts| Command { lasts: Some(lasts), ..FORCE_OPEN };
    it.order(1, timed(3 * SECOND));
    assert_eq!(it.wait(SECOND), State::ForcedOpen);
    assert_eq!(it.orders.to_restore(&it.machine), Some(timed(2 * SECOND)));
    assert_eq!([it.wait(2 * SECOND), it.order(1, timed(0))], [State::Closed; 2]);
}
