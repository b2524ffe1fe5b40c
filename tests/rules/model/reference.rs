//! A breaker written straight from the rules, for clarity alone: it keeps every call, and counts
//! them again whenever it needs a figure. Times are milliseconds.

use breaker_runtime::{Outcome, State};

#[derive(Clone, Debug)]
pub struct Options {
    pub threshold: Option<u32>,
    pub open_for: u64,
    pub probes: u32,
    pub successes: u32,
    pub probe_timeout: u64,
    pub failure_rate: Option<u32>,
    pub window: Window,
    pub min_calls: u32,
    pub hung_after: Option<u64>,
    pub slow_call: Option<u64>,
    pub slow_rate: Option<u32>,
    pub max_open_for: Option<u64>,
    pub ramp_up: Option<u64>,
    pub shadow: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Window {
    None,
    Calls(u32),
    Time(u64),
}

#[derive(Clone, Copy, PartialEq)]
enum Total {
    Success,
    Failure,
    Ignored,
    Cancelled,
    Rejected,
}

struct Call {
    started: u64,
    /// The period in which its result acts. None for a call that was, or would have been, refused.
    period: Option<u32>,
    total: Option<Total>,
}

#[derive(Clone, Copy)]
pub struct Counted {
    at: u64,
    pub failed: bool,
    pub slow: bool,
}

pub struct Reference {
    options: Options,
    now: u64,
    pub state: State,
    period: u32,
    calls: Vec<Call>,
    /// Results that acted since the breaker last closed; `judged` holds those that were no probes.
    run: Vec<bool>,
    judged: Vec<Counted>,
    closed_at: u64,
    pub open_until: u64,
    /// The latest time that a `RetryAfter` behind this outage has asked for.
    pub asked_until: u64,
    failed_probes: u32,
    good_probes: u32,
    /// The share of each arrival during this ramp, in hundredths of a percent.
    shares: Vec<u64>,
    pub opened: u64,
    pub would_reject: u64,
}

impl Reference {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            now: 0,
            state: State::Closed,
            period: 0,
            calls: Vec::new(),
            run: Vec::new(),
            judged: Vec::new(),
            closed_at: 0,
            open_until: 0,
            asked_until: 0,
            failed_probes: 0,
            good_probes: 0,
            shares: Vec::new(),
            opened: 0,
            would_reject: 0,
        }
    }

    pub fn wait_left(&self) -> Option<u64> {
        (self.state == State::Open).then(|| self.open_until.max(self.asked_until) - self.now)
    }

    pub fn advance(&mut self, time: u64) {
        self.now += time;
        if self.state == State::Open && self.now >= self.open_until.max(self.asked_until) {
            self.enter(State::HalfOpen);
        }
        if self.state == State::RampingUp && Some(self.now - self.closed_at) >= self.options.ramp_up
        {
            self.state = State::Closed;
        }
    }

    /// The call's number, if it is admitted.
    pub fn begin(&mut self) -> Option<usize> {
        let allowed = match self.state {
            State::Closed | State::ForcedClosed => true,
            State::HalfOpen if self.now < self.asked_until => false,
            State::HalfOpen => {
                let holds_slot = |call: &&Call| {
                    call.period == Some(self.period)
                        && call.total.is_none()
                        && self.now - call.started < self.options.probe_timeout
                };
                self.calls.iter().filter(holds_slot).count() < self.options.probes as usize
            }
            State::RampingUp => {
                let admitted = |shares: &[u64]| (9000 + shares.iter().sum::<u64>()) / 10_000;
                let before = admitted(&self.shares);
                self.shares.push(1000 + 9000 * (self.now - self.closed_at) / self.options.ramp_up?);
                admitted(&self.shares) > before
            }
            _ => false,
        };
        let shadowed = !allowed && self.options.shadow && self.state != State::ForcedOpen;
        self.would_reject += u64::from(shadowed);
        self.calls.push(Call {
            started: self.now,
            period: allowed.then_some(self.period),
            total: (!allowed && !shadowed).then_some(Total::Rejected),
        });
        (allowed || shadowed).then(|| self.calls.len() - 1)
    }

    /// `None` drops the call, which has been waiting since it began.
    pub fn end(&mut self, call: usize, outcome: Option<Outcome>) {
        let took = self.now - self.calls[call].started;
        let mut slow = self.options.slow_call.is_some_and(|limit| took > limit);
        slow |= outcome.is_none() && self.options.hung_after.is_some_and(|limit| took >= limit);
        let total = match outcome {
            None if !slow => Total::Cancelled,
            Some(Outcome::Ignored) => Total::Ignored,
            Some(Outcome::Success) if !slow || self.options.slow_rate.is_some() => Total::Success,
            _ => Total::Failure,
        };
        self.calls[call].total = Some(total);
        let asked = match outcome {
            Some(Outcome::RetryAfter(wait)) => Some(wait.as_millis() as u64),
            _ => None,
        };
        let is_in_outage = matches!(self.state, State::Open | State::HalfOpen);
        let has_recent_failures =
            self.failures_in_a_row() > 0 || self.window().iter().any(|it| it.failed || it.slow);
        if !is_in_outage && !has_recent_failures {
            self.asked_until = 0;
        }
        if self.calls[call].period.is_some_and(|period| period == self.period || is_in_outage) {
            let wait = asked.unwrap_or(0).min(self.options.max_open_for.unwrap_or(u64::MAX));
            self.asked_until = self.asked_until.max(self.now + wait);
        }
        let counts = matches!(total, Total::Success | Total::Failure);
        if !counts
            || self.calls[call].period != Some(self.period)
            || self.state == State::ForcedClosed
        {
            return;
        }
        let failed = total == Total::Failure;
        if self.state != State::HalfOpen {
            self.run.push(failed);
            self.judged.push(Counted { at: self.now, failed, slow });
            if self.is_unhealthy() {
                self.open();
            }
        } else if failed || slow {
            self.run.push(true);
            self.failed_probes += 1;
            self.open();
        } else {
            self.run.push(false);
            self.good_probes += 1;
            if self.good_probes >= self.options.successes {
                self.close(self.options.ramp_up.map_or(State::Closed, |_| State::RampingUp));
            }
        }
    }

    pub fn failures_in_a_row(&self) -> u64 {
        self.run.iter().rev().take_while(|&&failed| failed).count() as u64
    }

    pub fn window(&self) -> Vec<Counted> {
        let newest_first = self.judged.iter().rev().copied();
        match self.options.window {
            Window::None => Vec::new(),
            Window::Calls(size) => newest_first.take(size as usize).collect(),
            Window::Time(span) => {
                let bucket = |at: u64| (at - self.closed_at) / (span / 10);
                newest_first.filter(|call| bucket(self.now) - bucket(call.at) < 10).collect()
            }
        }
    }

    pub fn totals(&self) -> [u64; 5] {
        [Total::Success, Total::Failure, Total::Ignored, Total::Cancelled, Total::Rejected]
            .map(|total| self.calls.iter().filter(|call| call.total == Some(total)).count() as u64)
    }

    fn is_unhealthy(&self) -> bool {
        let Options { threshold, min_calls, failure_rate, slow_rate, .. } = self.options;
        let window = self.window();
        let reaches = |rate: Option<u32>, is_bad: fn(&&Counted) -> bool| {
            let bad = window.iter().filter(is_bad).count();
            window.len() >= min_calls as usize
                && rate.is_some_and(|rate| bad * 100 >= rate as usize * window.len())
        };
        threshold.is_some_and(|threshold| self.failures_in_a_row() >= threshold.into())
            || reaches(failure_rate, |call| call.failed)
            || reaches(slow_rate, |call| call.slow)
    }

    fn open(&mut self) {
        let Options { open_for, max_open_for, .. } = self.options;
        let cap = max_open_for.unwrap_or(open_for);
        let wait = (0..self.failed_probes).fold(open_for, |wait, _| cap.min(wait * 2));
        self.open_until = self.asked_until.max(self.now + wait);
        self.opened += 1;
        self.enter(State::Open);
    }

    pub fn close(&mut self, state: State) {
        self.run.clear();
        self.judged.clear();
        self.shares.clear();
        self.closed_at = self.now;
        (self.failed_probes, self.asked_until) = (0, 0);
        self.enter(state);
    }

    pub fn enter(&mut self, state: State) {
        self.state = state;
        self.period += 1;
        self.good_probes = 0;
    }
}
