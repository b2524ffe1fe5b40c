//! What the machine does while half-open.

use super::recovery::{ProbeKind, ProbeTimeouts, longest_wait};
use super::trip::Sample;
use super::{Hold, Machine, Moment, Phase, Reason, Ticket};
use crate::config::{Amount, Nanos, SECOND};

/// The longest that a stream holds a slot while it waits for its first item.
const STREAM_TIMEOUT: Nanos = SECOND;

impl Machine {
    /// If probes hold every slot, when the first of them times out.
    pub(super) fn probes_full_until(&self) -> Option<Moment> {
        let Phase::HalfOpen(probes) = &self.phase else { return None };
        probes.full_until(self.rules.probes, self.probe_timeouts(), self.now)
    }

    /// Whether any probe holds a slot.
    pub(crate) fn is_probing(&self) -> bool {
        let Phase::HalfOpen(probes) = &self.phase else { return false };
        probes.full_until(1, self.probe_timeouts(), self.now).is_some()
    }

    /// How long a probe holds its slot.
    fn probe_timeouts(&self) -> ProbeTimeouts {
        let (blocking, waiting) = match self.rules.probe_timeout {
            Amount::Fixed(timeout) => (timeout, timeout),
            // The next probe goes when it would have gone if this one had failed at once. But threads
            // are few, and hung probes must not take them all.
            Amount::Auto => {
                let waiting = self.next_wait().max(self.unanswered.least_interval());
                (waiting.max(longest_wait(&self.rules)), waiting)
            }
        };
        [blocking, waiting, waiting.min(STREAM_TIMEOUT)]
    }

    pub(super) fn begin_probe(&mut self) {
        let timeouts = self.probe_timeouts();
        let Phase::HalfOpen(probes) = &mut self.phase else { return };
        probes.take_slot(timeouts, self.now);
        self.hold = Hold::None;
        self.unanswered.push(self.now);
        self.update_wait();
    }

    pub(super) fn finish_probe(&mut self, ticket: Ticket, sample: Option<Sample>) {
        let has_failed = sample.is_some_and(|it| it.failed || it.slow);
        let is_outranked = has_failed && self.has_a_better_probe(ticket);
        let Phase::HalfOpen(probes) = &mut self.phase else { return };
        match is_outranked {
            // Its slot runs out when its wait would have.
            true => probes.set_kind(ticket.started, ProbeKind::Waiting),
            false => probes.release(ticket.started),
        }
        if sample.is_none() {
            return;
        }
        probes.good = if has_failed { 0 } else { probes.good + 1 };
        let in_a_row = probes.good;
        self.trip.count_in_a_row(has_failed);
        self.backoff.record_probe(has_failed);
        // If they had to come in a row, a bad request that is repeated could keep the breaker open.
        let good =
            if self.rules.successes == Amount::Auto { self.backoff.good_probes } else { in_a_row };
        self.totals.probes_failed += u64::from(has_failed);
        match (has_failed, is_outranked) {
            (false, _) => self.pass_probe(good),
            (true, true) => self.notify(Reason::ProbeFailed),
            (true, false) => self.open(Reason::ProbeFailed),
        }
    }

    /// Whether another probe is out whose verdict is worth more than this one's failure, and would be
    /// discarded by opening again. A later one has later news, and a slow success takes its time.
    fn has_a_better_probe(&self, failed: Ticket) -> bool {
        let may_succeed_since =
            Moment(self.now.0.saturating_sub(self.latency.hung_after().unwrap_or(0)));
        self.rules.probe_timeout == Amount::Auto
            && self.rules.probes == 1
            && self.asked_until <= self.now
            && self.unanswered.has_later_than(failed.started.min(may_succeed_since))
    }

    fn pass_probe(&mut self, good: u64) {
        self.totals.probes_succeeded += 1;
        self.hold = Hold::None;
        let needed = self.rules.successes.or(self.backoff.successes_needed());
        let reason = Reason::ProbeSucceeded { good, needed };
        if good < needed {
            return self.notify(reason);
        }
        if self.backoff.is_unconfirmed() {
            self.trip.record_false_alarm();
        }
        self.recover(reason);
    }
}
