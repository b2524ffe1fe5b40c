//! Rules of the machine at their very edge, where a test from outside could hardly set the scene.

use super::recovery::{ProbeKind, Unanswered};
use super::{Arrival, State, Ticket, rounded};
use super::{Ending, FastPath, Machine, Moment, Order, Outcome, Position, Reason, Source};
use crate::config::{Config, ConfigBuilder, MILLI, Nanos, SECOND};
use Outcome::{Failure, Success};
use std::time::Duration;

impl Machine {
    fn with(config: ConfigBuilder) -> Self {
        Self::new(config.build().unwrap().rules(), Moment(0), 0)
    }

    /// One failure has opened it, and its wait is over.
    fn half_open(config: ConfigBuilder) -> Self {
        let mut it = Self::with(config.threshold(1).open_for("1s").probe_timeout("10s"));
        it.calls(&[Failure]);
        it.wait(SECOND);
        it
    }

    fn wait(&mut self, span: Nanos) {
        self.advance(self.now.plus(span));
    }

    fn begin(&mut self) -> Ticket {
        self.admit(Arrival::default(), |_| true).unwrap()
    }

    fn call(&mut self, takes: Nanos, ending: Ending) {
        let mut ticket = self.begin();
        ticket.begin_waiting(self.now);
        self.wait(takes);
        self.finish(ticket, ending, None);
    }

    fn calls(&mut self, outcomes: &[Outcome]) {
        outcomes.iter().for_each(|&outcome| self.call(0, Ending::Finished(outcome)));
    }
}

#[test]
fn a_series_of_drops_takes_those_of_ten_milliseconds_and_ends_at_any_answer() {
    for (waited, answer_at, hung) in
        [(10 * MILLI - 1, 99, 0), (10 * MILLI, 99, 1), (10 * MILLI, 10, 0)]
    {
        let mut it = Machine::with(Config::builder());
        for drop in 0..20 {
            if drop == answer_at {
                it.call(0, Ending::BusinessError);
            }
            it.call(waited, Ending::Dropped);
        }
        assert_eq!(it.totals.hung, hung);
    }
}

#[test]
fn drops_from_an_earlier_period_make_no_series() {
    let mut it = Machine::with(Config::builder());
    for _ in 0..30 {
        let mut ticket = it.begin();
        ticket.begin_waiting(it.now);
        it.wait(SECOND);
        it.obey(Order::Reset, Source::Local);
        it.finish(ticket, Ending::Dropped, None);
    }
    assert_eq!(it.totals.cancelled, 30);
}

#[test]
fn older_latencies_fade() {
    let mut it = Machine::with(Config::builder());
    for latency in [10 * MILLI, 20 * MILLI] {
        (0..1000).for_each(|_| it.call(latency, Ending::Finished(Success)));
    }
    assert!(it.snapshot().usual_latency > Some(Duration::from_micros(19_900)));
}

#[test]
fn a_streams_answer_teaches_latency_only_in_its_own_period() {
    for (is_reset, learned) in [(false, Some(Duration::from_secs(1))), (true, None)] {
        let mut it = Machine::with(Config::builder());
        let ticket = it.begin();
        it.wait(SECOND);
        if is_reset {
            it.obey(Order::Reset, Source::Local);
        }
        it.detach(None, ticket, false);
        assert_eq!(it.snapshot().usual_latency, learned);
    }
}

#[test]
fn a_restarted_call_has_its_whole_time_and_a_probe_its_whole_slot() {
    let mut closed = Machine::with(Config::builder());
    let ticket = closed.begin();
    closed.wait(SECOND);
    assert_eq!(closed.restart(ticket).started, Moment(SECOND));

    let mut it = Machine::half_open(Config::builder());
    let probe = it.begin();
    it.wait(4 * SECOND);
    it.restart(probe);
    assert_eq!(it.refusing().map(|it| it.until), Some(Moment(15 * SECOND)));
}

#[test]
fn streams_that_probe_keep_their_order_and_give_back_their_slots() {
    let mut it = Machine::half_open(Config::builder().probes(2));
    let first = it.begin();
    it.wait(MILLI);
    let second = it.begin();
    [second, first].into_iter().for_each(|probe| it.set_probe_kind(probe, ProbeKind::Stream));
    assert_eq!(it.refusing().map(|it| it.until), Some(Moment(2 * SECOND)));
    assert_eq!(it.pause_probe(first).started, Moment::NEVER);
    assert!(it.is_probing());
}

#[test]
fn a_probe_of_an_earlier_period_frees_no_slot_of_this_one() {
    let mut it = Machine::half_open(Config::builder().probes(2));
    let stale = it.begin();
    it.calls(&[Failure]);
    it.obey(Order::ProbeNow, Source::Local);
    it.begin();
    it.pause_probe(stale);
    assert!(it.is_probing());
}

#[test]
fn a_probe_that_began_at_the_same_moment_is_not_a_later_one() {
    let mut unanswered = Unanswered::default();
    unanswered.push(Moment(5));
    assert_eq!([4, 5].map(|it| unanswered.has_later_than(Moment(it))), [true, false]);
}

#[test]
fn a_hold_refuses_until_its_end() {
    let mut it = Machine::half_open(Config::builder());
    it.hold_probes(Some(Moment(2 * SECOND)));
    assert_eq!(it.refusing().map(|it| it.until), Some(Moment(2 * SECOND)));
    it.wait(SECOND);
    assert_eq!(it.fast_path(), FastPath::Ask);
}

#[test]
fn a_good_call_ends_its_evidence_for_the_fleet() {
    let mut it = Machine::half_open(Config::builder().successes(2));
    assert!(it.last_attempt().is_some());
    assert_eq!([0, 1].map(|after| it.has_failed_after(Moment(after))), [true, false]);
    it.calls(&[Success]);
    assert!(it.last_attempt().is_none() && !it.has_failed_after(Moment(0)));
}

#[test]
fn a_relapse_comes_within_a_minute_and_after_more_failures_than_successes() {
    for (pause, successes, is_relapse) in
        [(60 * SECOND - 1, 1, true), (60 * SECOND, 1, false), (0, 2, false)]
    {
        let mut it = Machine::with(Config::builder().threshold(2));
        it.calls(&[&[Success; 21][..], &[Failure; 2]].concat());
        it.wait(SECOND);
        it.calls(&vec![Success; 1 + successes]);
        it.wait(pause);
        it.calls(&[Failure; 2]);
        assert_eq!(it.snapshot().outage.unwrap().duration > Duration::ZERO, is_relapse);
    }
}

#[test]
fn a_full_time_window_opens_by_its_rate_and_not_by_the_rule_for_quiet_ones() {
    let mut it = Machine::with(Config::builder().failure_rate("50%").window("10s"));
    it.calls(&[Failure; 20]);
    assert_eq!(
        it.snapshot().outage.unwrap().reason,
        Reason::FailureRate { failures: 20, calls: 20 }
    );
}

#[test]
fn it_is_in_trouble_while_its_calls_are_on_their_way_to_opening_it() {
    const SLOW: (Nanos, Outcome) = (2 * SECOND, Success);
    let (good, bad) = ((SECOND, Success), (SECOND, Failure));
    let rated = || Config::builder().window_calls(20).min_calls(10).slow_call("1s");
    let by_errors = || rated().failure_rate("60%").slow_rate("100%");
    let by_slowness = || rated().threshold("off").slow_rate("60%");
    let then_good = |first: &[_], count| [first, &vec![good; count]].concat();
    for (config, calls, seconds) in [
        (Config::builder().threshold(3), vec![bad], Some(1)),
        (Config::builder().threshold(3), vec![bad, bad, good], None),
        (Config::builder(), vec![bad, bad, good], Some(2)),
        (by_errors(), then_good(&[bad], 8), Some(1)),
        (by_errors(), then_good(&[bad], 9), None),
        (by_errors(), then_good(&[bad, SLOW], 1), Some(3)),
        (by_errors(), then_good(&[bad; 3], 7), Some(3)),
        (by_slowness(), then_good(&[SLOW; 3], 7), Some(6)),
    ] {
        let mut it = Machine::with(config);
        calls.iter().for_each(|&(takes, outcome)| it.call(takes, Ending::Finished(outcome)));
        assert_eq!(it.last_trouble(), seconds.map(|it| Moment(it * SECOND)), "{calls:?}");
    }

    let mut ramping = Machine::half_open(Config::builder().ramp_up("1h"));
    ramping.calls(&[Success]);
    assert_eq!(ramping.last_trouble(), Some(ramping.now));
}

#[test]
fn an_outage_is_idle_after_five_minutes_without_a_call() {
    let mut it = Machine::half_open(Config::builder());
    it.wait(299 * SECOND);
    assert!(!it.snapshot().is_idle());
    it.wait(1);
    assert!(it.snapshot().is_idle());
}

#[test]
fn a_force_has_its_own_time_and_refusals_and_one_event() {
    let mut it = Machine::with(Config::builder());
    assert!(!it.may_refuse());
    it.totals.rejected = 5;
    for pushed in [1, 3] {
        it.obey(Order::Reset, Source::Local);
        it.obey(Order::force(Position::Open, None), Source::Local);
        assert_eq!(it.outbox.pushed(), pushed);
    }
    it.wait(SECOND);
    assert!(it.may_refuse() && it.admit(Arrival::default(), |_| true).is_err());
    assert_eq!(it.snapshot().force_so_far, Some((Duration::from_secs(1), 1)));
    assert_eq!(it.state(), State::ForcedOpen);
}

#[test]
fn an_automatic_limit_outlasts_other_changes_but_not_a_reset() {
    let automatic = || Config::builder().max_in_flight("auto");
    let counted = |it: &Machine| it.limiter.as_ref().map(|limiter| limiter.counts.successes);
    let mut it = Machine::with(automatic());
    it.calls(&[Success]);
    it.reconfigure(automatic().probes(2).build().unwrap().rules());
    assert_eq!(counted(&it), Some(1));
    it.obey(Order::Reset, Source::Local);
    assert_eq!(counted(&it), Some(0));
    it.reconfigure(Config::default().rules());
    assert_eq!(counted(&it), None);
}

#[test]
fn times_are_shown_to_the_millisecond_and_from_a_minute_on_to_the_second() {
    let shown =
        [59_998_001, 60_500_000].map(|micros| rounded(Duration::from_micros(micros)).to_string());
    assert_eq!(shown, ["59s 999ms", "1m"]);
}
