//! What the machine does when a call ends.

use super::latency::{Dropped, Latencies};
use super::trip::Sample;
use super::{
    Ending, FailureKind, FailureRecord, Machine, Moment, Outcome, Phase, Role, Stamp, Ticket, nanos,
};
use crate::config::Amount;
use std::sync::Arc;

/// How a call ended, and what that says about the dependency.
#[derive(Debug)]
pub(super) struct Verdict {
    pub(super) ending: Ending,
    /// It is `None` if the call says nothing.
    pub(super) sample: Option<Sample>,
    /// The text of its error, if that is to be kept.
    pub(super) text: Option<Arc<str>>,
}

impl Verdict {
    pub(super) fn went_badly(&self) -> bool {
        self.sample.is_some_and(|it| it.failed || it.slow)
    }

    /// What was wrong with a call that went badly.
    fn kind(&self) -> FailureKind {
        match self.ending {
            Ending::TimedOut => FailureKind::TimedOut,
            Ending::Panicked => FailureKind::Panicked,
            Ending::Dropped | Ending::Stalled => FailureKind::Hung,
            ending if ending.is_failure() => FailureKind::Error,
            _ => FailureKind::TooSlow,
        }
    }
}

impl Machine {
    /// Counts a call, and gives the ticket for whatever is left of it.
    pub(crate) fn finish(
        &mut self,
        ticket: Ticket,
        ending: Ending,
        text: Option<Arc<str>>,
    ) -> Ticket {
        let verdict = self.judge(ticket, ending, text);
        self.count(ticket, verdict)
    }

    pub(super) fn judge(
        &mut self,
        ticket: Ticket,
        ending: Ending,
        text: Option<Arc<str>>,
    ) -> Verdict {
        let slow = self.is_slow(ticket);
        let asks_to_stop = matches!(ending, Ending::Finished(Outcome::RetryAfter(_)));
        let sample =
            |failed, slow| Some(Sample { failed, slow, asks_to_stop, ..Sample::default() });
        let sample = match ending {
            Ending::Finished(Outcome::Ignored) | Ending::Withdrawn | Ending::Unready => None,
            Ending::Finished(_) => {
                sample(ending.is_failure() || (slow && self.rules.slow_rate.is_none()), slow)
            }
            Ending::TimedOut | Ending::Panicked => sample(true, slow),
            Ending::BusinessError => {
                let is_local = self.has_local_errors() && !ticket.stamp.has(Stamp::HAS_WAITED);
                Some(Sample { is_local, ..Sample::default() })
            }
            Ending::Left => sample(false, false),
            Ending::Stalled => sample(true, true),
            Ending::Dropped if slow => sample(true, true),
            Ending::Dropped => match self.judge_drop(ticket) {
                Dropped::Early => None,
                Dropped::Hung => sample(true, true),
                Dropped::InSeries(drops) => Some(Sample {
                    failed: true,
                    slow: true,
                    unanswered: Some(drops),
                    ..Sample::default()
                }),
            },
        };
        Verdict { ending, sample, text }
    }

    /// Does nothing for a call that has been counted already.
    pub(super) fn count(&mut self, ticket: Ticket, verdict: Verdict) -> Ticket {
        if ticket.stamp.is_counted() {
            return ticket;
        }
        let rest = ticket.counted(verdict.went_badly());
        self.in_flight -= i64::from(ticket.is_in_flight());
        if ticket.stamp.is(Role::Probe) {
            self.unanswered.remove(ticket.started);
        }
        match (verdict.sample, verdict.ending) {
            (Some(Sample { failed: true, .. }), _) => self.totals.count_failure(verdict.kind()),
            (Some(_), _) => self.totals.successes += 1,
            (None, Ending::Dropped | Ending::Withdrawn) => self.totals.cancelled += 1,
            (None, Ending::Unready) => self.totals.rejected += 1,
            (None, _) => self.totals.ignored += 1,
        }
        if let Ending::Finished(Outcome::RetryAfter(wait)) = verdict.ending {
            self.hear_retry_after(ticket, nanos(wait));
        } else if verdict.went_badly() {
            self.forget_an_old_retry_after();
        }
        if self.decides(ticket) {
            self.act_on(ticket, verdict);
        }
        rest
    }

    /// Whether the call may change more than the totals.
    pub(super) fn decides(&self, ticket: Ticket) -> bool {
        ticket.stamp.period() == self.period && !ticket.stamp.is(Role::Extra)
    }

    fn act_on(&mut self, ticket: Ticket, verdict: Verdict) {
        let (kind, went_badly) = (verdict.kind(), verdict.went_badly());
        let Verdict { ending, sample, text } = verdict;
        let took = ticket.latency_from().map(|since| self.now.since(since));
        if went_badly {
            self.last_failure =
                Some(FailureRecord { kind, at: self.now, took: took.unwrap_or(0), text });
        }
        if went_badly || ending == Ending::Dropped {
            self.failures_wait = ticket.waiting_since != Moment::NEVER;
        }
        if took.is_some() {
            self.return_release_room(took.filter(|_| ending.is_success() && !went_badly));
        }
        if went_badly && ticket.stamp.has(Stamp::REPEAT) && self.is_judging() {
            let reason = self.trip.reconsider(&self.rules, self.context(took.unwrap_or(0)));
            return reason.into_iter().for_each(|reason| self.open(reason));
        }
        let telling = sample.filter(|it| !it.is_local);
        if let Some(Sample { failed, .. }) = telling {
            match ending.is_success() {
                // A quick "not found" says nothing of how long real work takes.
                true => self.learn_from_answer(took.filter(|_| ending == Ending::SUCCESS)),
                false => self.latency.close_batch(),
            }
            self.count_for_limit(|it| {
                *(if failed { &mut it.failures } else { &mut it.successes }) += 1
            });
        }
        match (&self.phase, sample) {
            (Phase::Closed | Phase::RampingUp(_), Some(sample)) => {
                let reason = self.trip.record(sample, &self.rules, self.context(took.unwrap_or(0)));
                if telling.is_some_and(|it| !it.failed) {
                    self.pace.add(1);
                    if self.pace.end_batch_if_full(self.now) {
                        self.latency.close_batch();
                        self.trip.close_batch();
                        self.mark_budget();
                        self.fade_streams();
                    }
                }
                reason.into_iter().for_each(|reason| self.open(reason));
            }
            (Phase::HalfOpen(_), _) if ticket.stamp.is(Role::Probe) => {
                self.finish_probe(ticket, telling)
            }
            _ => {}
        }
    }

    /// Whether a business error that never had to wait is taken not to have reached the dependency. It
    /// must not offset failures that did.
    pub(super) fn has_local_errors(&self) -> bool {
        self.failures_wait && self.rules.threshold == Some(Amount::Auto)
    }

    pub(super) fn is_slow(&self, ticket: Ticket) -> bool {
        ticket.stamp.has(Stamp::TIMED)
            && self.rules.slow_call.is_some_and(|limit| self.now.since(ticket.started) > limit)
    }

    fn judge_drop(&mut self, ticket: Ticket) -> Dropped {
        let limit = match self.rules.hung_after {
            _ if ticket.waiting_since == Moment::NEVER => None,
            Some(Amount::Auto) if self.decides(ticket) => {
                let others = self.in_flight().saturating_sub(1);
                return self.latency.judge_drop(ticket.waiting_since, self.now, others);
            }
            // A call that decides nothing must not add to a series of drops either.
            Some(Amount::Auto) => self.latency.hung_after(),
            Some(Amount::Fixed(limit)) => Some(limit),
            None => None,
        };
        let has_hung = limit.is_some_and(|limit| self.now.since(ticket.waiting_since) >= limit);
        if has_hung { Dropped::Hung } else { Dropped::Early }
    }

    pub(super) fn learn_from_answer(&mut self, took: Option<u64>) {
        took.into_iter().for_each(|took| self.record_fastest(took));
        self.learn_from_answers(
            took.map(|took| Latencies::one(self.now, took)).unwrap_or_default(),
        );
    }

    /// The dependency has answered at least one call of this period.
    pub(super) fn learn_from_answers(&mut self, latencies: Latencies) {
        self.latency.record_answers(latencies);
        self.count_for_limit(|counts| {
            counts.timed += latencies.calls;
            counts.total_latency = counts.total_latency.saturating_add(latencies.total);
        });
    }
}
