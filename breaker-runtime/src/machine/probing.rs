//! What the machine does while half-open.

use super::trip::Sample;
use super::{Hold, Machine, Moment, Phase, Reason, Ticket};
use crate::config::{Amount, Nanos};

impl Machine {
    /// While half-open: when the next probe may go, if it may not go now.
    pub(super) fn next_probe_at(&self) -> Option<Moment> {
        let Phase::HalfOpen(probes) = &self.phase else { return None };
        let full_until = probes.full_until(self.rules.probes, self.probe_timeout(), self.now);
        full_until.max(Some(self.hold.end())).filter(|&until| self.now < until)
    }

    /// Whether any probe holds a slot.
    pub(crate) fn is_probing(&self) -> bool {
        let Phase::HalfOpen(probes) = &self.phase else { return false };
        probes.full_until(1, self.probe_timeout(), self.now).is_some()
    }

    /// How long a probe holds its slot.
    pub(super) fn probe_timeout(&self) -> Nanos {
        match self.rules.probe_timeout {
            Amount::Fixed(timeout) => timeout,
            // The next probe goes when it would have gone if this one had failed at once.
            Amount::Auto => self.next_wait().max(self.unanswered.least_interval()),
        }
    }

    pub(super) fn begin_probe(&mut self) {
        let timeout = self.probe_timeout();
        let Phase::HalfOpen(probes) = &mut self.phase else { return };
        probes.take_slot(timeout, self.now);
        self.hold = Hold::None;
        self.unanswered.push(self.now);
        self.backoff.update_interval(self.now, self.totals.calls());
    }

    pub(super) fn finish_probe(
        &mut self,
        ticket: Ticket,
        sample: Option<Sample>,
        retry_after: Nanos,
    ) {
        let Phase::HalfOpen(probes) = &mut self.phase else { return };
        probes.release(ticket.started);
        let Some(sample) = sample else { return };
        let has_failed = sample.failed || sample.slow;
        probes.good = if has_failed { 0 } else { probes.good + 1 };
        let good = probes.good;
        self.trip.count_in_a_row(has_failed);
        if has_failed { self.fail_probe(ticket, retry_after) } else { self.pass_probe(good) }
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

    fn fail_probe(&mut self, ticket: Ticket, retry_after: Nanos) {
        self.totals.probes_failed += 1;
        self.backoff.failed_probes = self.backoff.failed_probes.saturating_add(1);
        // Opening again would discard the verdict of the probe that has taken this one's slot, and
        // that probe has the later news.
        let is_replaced = self.rules.probe_timeout == Amount::Auto
            && self.rules.probes == 1
            && self.unanswered.has_later_than(ticket.started);
        if is_replaced && retry_after == 0 {
            self.notify(Reason::ProbeFailed);
        } else {
            self.open(Reason::ProbeFailed, retry_after);
        }
    }
}
