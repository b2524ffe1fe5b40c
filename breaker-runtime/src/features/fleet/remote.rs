//! The rules between one state machine and the fleet's outage. Like the machine, they are pure.
//!
//! The dependency is *down* while a quorum of instances fail and none succeeds. Only then does the
//! fleet have a say. It lets another instance's probe stand in for this one's, and it opens a breaker
//! that has no good news of its own.

use super::traffic::Traffic;
use crate::config::{MILLI, Nanos, SECOND};
use crate::machine::{Attempt, Machine, Moment, Reason, State};

/// How long a half-open breaker keeps voting without a probe, unless `open_for` is longer.
/// Otherwise idle instances that failed days apart would add up to a quorum.
const IDLE_VOTE_LIFE: Nanos = 10 * SECOND;
/// How long a breaker's last verdict speaks for the dependency.
const VERDICT_LIFE: Nanos = 60 * SECOND;
/// A success this recent outweighs a failure after it.
const FRESH_SUCCESS: Nanos = SECOND;
/// How long the others leave a probe to the instance whose turn it is. It covers the three quick
/// exchanges in which that one hears of its turn, reports its probe, and is heard by the others.
const GRACE: Nanos = SECOND;
/// The next few in the queue then go this far apart, so that the rest hear of them in time.
const STAGGER: (Nanos, u64) = (250 * MILLI, 3);

/// What the fleet needs to know of the machine.
#[derive(Clone, Copy, Debug)]
pub(super) struct Status {
    pub(super) now: Moment,
    /// Whether it counts among the instances, which a shadow breaker does not.
    pub(super) is_member: bool,
    /// Its own evidence that the dependency is down.
    pub(super) vote: Option<Attempt>,
    /// Whether the fleet has yet to hear of that attempt.
    pub(super) is_new_vote: bool,
    /// Whether calls come faster than probes. If not, it would refuse next to none on its own.
    pub(super) is_busy: bool,
    /// These count from when it heard of the outage, since earlier ones were its own trouble.
    pub(super) failed_probes: u32,
    pub(super) succeeded_after: Option<Moment>,
    /// This covers the time since its last report.
    pub(super) had_good_probe: bool,
    good_probes: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OutageView {
    pub(super) current: Option<FleetOutage>,
    /// The `id` of the last outage in which a probe succeeded.
    pub(super) recovered: u64,
}

/// An outage that a quorum of the fleet has voted for.
#[derive(Clone, Copy, Debug)]
pub(super) struct FleetOutage {
    pub(super) id: u64,
    /// It is `false` if some instance's calls succeed.
    pub(super) is_down: bool,
    pub(super) votes: u64,
    pub(super) instances: u64,
    pub(super) failed_probes: u32,
    /// Only busy voters take turns.
    pub(super) turn: Option<Turn>,
}

/// The fleet's latest [`Attempt`], and this instance's place in the queue for the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub(super) age: Nanos,
    pub(super) cycle: Nanos,
    pub(super) place: u64,
}

#[derive(Debug, Default)]
pub(super) struct Remote {
    traffic: Traffic,
    /// The machine's count of openings, if the fleet caused the last one.
    opened_count: Option<u64>,
    /// The last outage that it was open in. It follows each at most once.
    joined_outage: u64,
    /// The machine's count of failed probes at that time.
    failed_before: u32,
    /// When it was told that it could probe, and its last attempt before that.
    turn: Option<(Moment, Attempt)>,
    /// When it last heard of a recovery. Its attempts before that are no votes.
    recovered_at: Option<Moment>,
    /// Its last report that was answered.
    reported: Option<Status>,
    is_down: bool,
}

impl Remote {
    pub(super) fn status(&mut self, machine: &mut Machine) -> Status {
        let (now, rules) = (machine.now(), ***machine.rules());
        self.traffic.observe(machine.totals, now);
        let is_busy = self.traffic.has_had_two_calls_within(machine.cycle().max(GRACE), now);
        let idle_for = machine.last_probe_chance().map_or(0, |chance| now.since(chance));
        let is_current =
            is_busy || idle_for < rules.open_for.or(0).max(IDLE_VOTE_LIFE) || machine.is_probing();
        let is_news = |it: &Attempt| self.recovered_at.is_none_or(|at| it.started >= at);
        let good_probes = machine.totals.probes_succeeded;
        let vote = machine.last_attempt().filter(|it| is_current && !rules.shadow && is_news(it));
        Status {
            now,
            is_member: !rules.shadow,
            vote,
            is_new_vote: self.reported.is_none_or(|it| it.vote != vote),
            is_busy,
            failed_probes: machine.failed_probes().saturating_sub(self.failed_before)
                * u32::from(self.is_down),
            succeeded_after: self.traffic.succeeded_after(),
            had_good_probe: self.reported.is_some_and(|it| good_probes > it.good_probes),
            good_probes,
        }
    }

    /// Whether the fleet should hear of `status` before the next routine report.
    pub(super) fn is_news(&self, status: &Status) -> bool {
        let Some(sent) = &self.reported else { return false };
        let in_short = |it: &Status| it.vote.map(|attempt| (attempt.started, it.is_busy));
        in_short(status) != in_short(sent)
            || status.had_good_probe
            || (self.is_down && status.succeeded_after != sent.succeeded_after)
    }

    /// Acts on the answer to `sent`. If it is taking turns, gives when the fleet's next probe is due.
    pub(super) fn apply(
        &mut self,
        machine: &mut Machine,
        view: OutageView,
        sent: &Status,
    ) -> Option<Moment> {
        self.reported = Some(*sent);
        let Some(outage) = view.current.filter(|outage| outage.is_down) else {
            if self.is_down && view.recovered == self.joined_outage {
                self.recover(machine);
            }
            let reason = view.current.map_or(Reason::FleetQuorumLost, |_| Reason::FleetRecovered);
            self.go_alone(machine, reason);
            return None;
        };
        self.is_down = true;
        self.follow(machine, outage);
        // A probe may have succeeded while the view was on its way.
        let turn = outage.turn.zip(machine.last_attempt());
        // A turn lasts until it is used, or an instance with few calls could miss it every time.
        let is_its_turn = |attempt| {
            self.turn.is_some_and(|(due, before)| due <= machine.now() && before == attempt)
        };
        let Some((Turn { age, cycle, place }, attempt)) = turn.filter(|it| !is_its_turn(it.1))
        else {
            machine.hold_probes(None);
            // Its probe must be reported promptly, or the next in the queue would go too.
            return turn.map(|_| machine.now());
        };
        machine.keep_pace(self.failed_before.saturating_add(outage.failed_probes));
        // The shorter cycle counts, so that no instance waits for longer than it would alone, and
        // one with a long wait still gets its turn.
        let cycle = cycle.min(machine.cycle());
        let delay =
            place.checked_sub(1).map_or(0, |ahead| GRACE + STAGGER.0 * ahead.min(STAGGER.1));
        // This is counted from before the request left, as the attempt's age was.
        let after_the_attempt = |span: Nanos| sent.now.plus(span.saturating_sub(age));
        machine.hold_probes(Some(after_the_attempt(cycle.saturating_add(delay))));
        self.turn = (place == 0).then_some((after_the_attempt(cycle), attempt));
        Some(after_the_attempt(cycle))
    }

    /// Only the machine's own failures keep it open now, and only for its own wait.
    pub(super) fn go_alone(&mut self, machine: &mut Machine, reason: Reason) {
        self.is_down = false;
        if self.only_follows(machine) {
            machine.stop_following(reason);
        }
        machine.hold_probes(None);
    }

    fn follow(&mut self, machine: &mut Machine, outage: FleetOutage) {
        if matches!(machine.state(), State::Closed | State::RampingUp) {
            let now = machine.now();
            self.traffic.observe(machine.totals, now);
            let is_failing = machine.has_failed_after(Moment(now.0.saturating_sub(VERDICT_LIFE)));
            let good_news_lasts = if is_failing { FRESH_SUCCESS } else { VERDICT_LIFE };
            if self.joined_outage == outage.id
                || self.traffic.may_have_succeeded_within(good_news_lasts, now)
            {
                return;
            }
            let reason = Reason::FleetOpen { votes: outage.votes, instances: outage.instances };
            machine.follow(reason, is_failing);
            self.opened_count = Some(machine.totals.opened);
        }
        if std::mem::replace(&mut self.joined_outage, outage.id) != outage.id {
            self.failed_before = machine.failed_probes();
        }
    }

    /// An instance that failed on its own may be sick on its own, so it probes before it closes.
    fn recover(&mut self, machine: &mut Machine) {
        self.recovered_at = Some(machine.now());
        match self.only_follows(machine) {
            true if machine.last_attempt().is_some() => machine.recover(Reason::FleetRecovered),
            // It has seen no failure, so alone it would have had no ramp-up.
            true => machine.stop_following(Reason::FleetRecovered),
            false => machine.end_wait(Reason::FleetRecovered),
        }
    }

    /// Whether the machine is open or half-open only because the fleet is.
    fn only_follows(&self, machine: &Machine) -> bool {
        matches!(machine.state(), State::Open | State::HalfOpen)
            && self.opened_count == Some(machine.totals.opened)
    }
}
