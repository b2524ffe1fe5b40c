//! What a stream's silence and its end say about the dependency.
//!
//! That depends on the kind of stream. Silence in an answer or a download is a hang, and in a subscription it
//! is a quiet night. So the machine learns whether its streams usually end by themselves.

use super::average::Average;
use super::recovery::RELAPSE_WITHIN;
use super::{Ending, Machine, Moment, Nest, Role, Ticket};
use crate::config::{Amount, Nanos, SECOND};
use std::sync::Arc;

/// A silence is a hang if it is this many times the longest recent one, and this long.
const FAR_LONGER: (u64, Nanos) = (3, SECOND);
/// The longest silence is half forgotten in this time.
const HALF_LIFE: Nanos = 60 * SECOND;
/// A stream that has lasted this long is taken for a subscription, even if the other side then ends it.
const LONGEST_ANSWER: Nanos = 600 * SECOND;
/// It takes this many streams to tell their kind.
const ENOUGH_STREAMS: u64 = 3;

/// What a stream has done so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub(crate) items: u64,
    /// When its reader first had to wait, and since when it waits now. Either may be [`Moment::NEVER`].
    first_wait: Moment,
    waiting_since: Moment,
    /// The longest wait that an item has ended, and when the last such item came.
    longest_silence: Nanos,
    last_heard: Moment,
}

impl Flow {
    pub(crate) const NEW: Self = Self {
        items: 0,
        first_wait: Moment::NEVER,
        waiting_since: Moment::NEVER,
        longest_silence: 0,
        last_heard: Moment(0),
    };

    #[inline(always)]
    pub(crate) fn is_waiting(&self) -> bool {
        self.waiting_since != Moment::NEVER
    }

    pub(crate) fn begin_waiting(&mut self, now: Moment) {
        (self.first_wait, self.waiting_since) = (self.first_wait.min(now), now);
    }

    pub(crate) fn stop_waiting(&mut self, now: Moment) {
        self.longest_silence = self.longest_silence.max(now.since(self.waiting_since));
        (self.waiting_since, self.last_heard) = (Moment::NEVER, now);
    }

    pub(crate) fn forget_waiting(&mut self) {
        self.waiting_since = Moment::NEVER;
    }

    /// Whether it is like an answer, with no silence longer than this.
    #[inline]
    pub(crate) fn is_within(&self, silence: Nanos) -> bool {
        self.longest_silence <= silence && self.last_heard.since(self.first_wait) < LONGEST_ANSWER
    }
}

#[derive(Debug, Default)]
pub(super) struct Streams {
    /// The share that ended by themselves, of those that ended well or were left.
    ended: Average,
    seen: u64,
    longest_silence: Nanos,
    faded_at: Moment,
    /// The most items that a stream has given before it broke, since the breaker last closed.
    broke_after: u64,
}

impl Streams {
    fn learn(&mut self, streams: u64, have_ended: bool) {
        self.seen += streams;
        self.ended.add(streams, if have_ended { streams } else { 0 });
    }
}

/// What becomes of a probe whose stream has opened.
pub(super) enum Opened {
    Passes,
    /// It must show its items, and keeps its slot meanwhile.
    KeepsSlot,
    GivesUpSlot,
}

impl Machine {
    /// It is `None` until that is known.
    fn do_streams_end(&self) -> Option<bool> {
        let streams = self.streams.as_ref().filter(|it| it.seen >= ENOUGH_STREAMS)?;
        streams.ended.mean().map(|share| share > 0.5)
    }

    /// A stream that ends with no longer a silence than this teaches only that it ended.
    pub(super) fn longest_silence(&self) -> Nanos {
        self.streams.as_ref().map_or(0, |it| it.longest_silence)
    }

    pub(super) fn record_ended_streams(&mut self, streams: u64) {
        if streams > 0 {
            self.streams.get_or_insert_default().learn(streams, true);
        }
    }

    /// Older streams fade only here, so that it does not matter how the fast path grouped them.
    pub(super) fn fade_streams(&mut self) {
        let Some(streams) = &mut self.streams else { return };
        let time = self.now.since(std::mem::replace(&mut streams.faded_at, self.now));
        // After a pause in the traffic, the last silences are still the recent ones.
        let halvings = time.min(HALF_LIFE) as f64 / HALF_LIFE as f64;
        streams.longest_silence = (streams.longest_silence as f64 * (-halvings).exp2()) as Nanos;
        streams.ended.close_batch();
    }

    pub(super) fn forget_broken_streams(&mut self) {
        self.streams.iter_mut().for_each(|streams| streams.broke_after = 0);
    }

    /// After a relapse, the most items that a stream has given only to break.
    fn items_that_prove_nothing(&self) -> u64 {
        self.streams.as_ref().filter(|_| self.backoff.has_relapsed()).map_or(0, |it| it.broke_after)
    }

    pub(super) fn judge_opening(&self, has_idle_timeout: bool) -> Opened {
        let is_silence_bad =
            has_idle_timeout || matches!(self.rules.hung_after, Some(Amount::Fixed(_)));
        match self.do_streams_end() {
            _ if is_silence_bad || self.items_that_prove_nothing() > 0 => Opened::KeepsSlot,
            Some(true) => Opened::KeepsSlot,
            Some(false) if !self.backoff.has_relapsed() => Opened::Passes,
            _ => Opened::GivesUpSlot,
        }
    }

    /// Whether a probe has got past where streams have broken. They did so within the time of a relapse.
    fn has_got_past(&self, items: u64, flow: &Flow) -> bool {
        flow.items > items || (flow.items > 0 && self.now.since(flow.first_wait) > RELAPSE_WITHIN)
    }

    /// A probe has given a good item. It may pass, since a stream need never end.
    pub(crate) fn note_probes_item(
        &mut self,
        nest: Option<&mut Nest>,
        ticket: Ticket,
        flow: &Flow,
    ) -> Ticket {
        let broke_after = self.items_that_prove_nothing();
        if !self.decides(ticket) && broke_after > 0 {
            // Its period is over, so it decides nothing, and counts by how it ends.
            return Ticket { stamp: ticket.stamp.in_role(Role::Extra), ..self.stop_timing(ticket) };
        }
        match self.has_got_past(broke_after + broke_after / 2, flow) {
            true => self.finish_within(nest, ticket, Ending::SUCCESS, None),
            false => ticket,
        }
    }

    /// Counts a stream. `Left` and `Dropped` say that its reader has gone, after or before its answer.
    pub(crate) fn finish_stream(
        &mut self,
        nest: Option<&mut Nest>,
        ticket: Ticket,
        flow: &Flow,
        ending: Ending,
        text: Option<Arc<str>>,
    ) {
        let ending = match ending {
            Ending::Left => self.judge_leaving(ticket, flow),
            Ending::Dropped
                if self.do_streams_end() == Some(false)
                    && self.rules.hung_after == Some(Amount::Auto) =>
            {
                Ending::Withdrawn
            }
            ending => ending,
        };
        let was_read = flow.items > 0 || flow.first_wait != Moment::NEVER || ending != Ending::Left;
        if was_read && self.decides(ticket) && !ticket.stamp.is(Role::Inner) {
            let streams = self.streams.get_or_insert_default();
            if ending.is_success() {
                streams.learn(1, ending != Ending::Left && flow.is_within(Nanos::MAX));
                streams.longest_silence = streams.longest_silence.max(flow.longest_silence);
            } else if ending.is_failure() || matches!(ending, Ending::Stalled | Ending::TimedOut) {
                streams.broke_after = streams.broke_after.max(flow.items);
            }
        }
        self.finish_within(nest, ticket, ending, text);
    }

    fn judge_leaving(&self, ticket: Ticket, flow: &Flow) -> Ending {
        let do_end = self.do_streams_end() == Some(true);
        let hung_after = match self.rules.hung_after {
            Some(Amount::Fixed(time)) => Some(time),
            Some(Amount::Auto) if do_end => {
                Some(self.longest_silence().saturating_mul(FAR_LONGER.0).max(FAR_LONGER.1))
            }
            _ => None,
        };
        // A probe that still has its start was to show its items.
        let is_on_trial = ticket.stamp.is(Role::Probe) && ticket.started != Moment::NEVER;
        let to_show = if is_on_trial { self.items_that_prove_nothing() } else { 0 };
        let is_unread = flow.items == 0 && !flow.is_waiting();
        if flow.is_waiting()
            && hung_after.is_some_and(|time| self.now.since(flow.waiting_since) >= time)
        {
            Ending::Stalled
        } else if (do_end || is_on_trial) && !is_unread && !self.has_got_past(to_show, flow) {
            Ending::Withdrawn
        } else {
            Ending::Left
        }
    }
}
