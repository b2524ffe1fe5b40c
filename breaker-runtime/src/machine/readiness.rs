//! What the machine says to a service that asks before it has a call, and takes nothing.

use super::{Arrival, Machine, Moment, Phase, Refusal, State};

impl Machine {
    /// Whether an outage or a force would have a call refused now.
    pub(crate) fn would_refuse(&self) -> bool {
        self.may_refuse() && self.refusing().is_some()
    }

    /// When there will be room for a call, unless something changes.
    pub(crate) fn room_at(&mut self) -> Moment {
        if self.lets_everyone_in() {
            return self.now;
        }
        let in_ramp = match (&self.phase, self.rules.ramp_up) {
            (Phase::RampingUp(ramp), Some(length)) => ramp.next_due(
                length,
                self.now,
                self.pace.spacing().unwrap_or(self.brief_wait() as f64),
            ),
            _ => self.now,
        };
        self.refusing()
            .map_or_else(|| in_ramp.max(self.slot_expected(Arrival::default())), |it| it.until)
    }

    /// `Ok` if the next call will be admitted, unless another comes first. Otherwise, when to ask again.
    pub(crate) fn find_room(&mut self) -> Result<(), Moment> {
        self.review_limit();
        let at = self.room_at();
        if at > self.now {
            return Err(at);
        }
        if let Phase::RampingUp(ramp) = &mut self.phase {
            ramp.make_room();
        }
        Ok(())
    }

    /// For a call that finds no room, though the state does not refuse every call.
    pub(crate) fn brief_refusal(&self) -> Refusal {
        match self.state() {
            state @ (State::HalfOpen | State::RampingUp) => {
                Refusal::by_state(state, self.brief_wait())
            }
            state => Refusal::by_limit(state, self.brief_wait()),
        }
    }
}
