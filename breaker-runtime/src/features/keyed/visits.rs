//! Calls for keys that a full table does not store.
//!
//! A healthy key holds nothing worth another's eviction. So its calls run on one stand-in, and the key
//! is stored when one of them goes badly.

use super::table::Table;
use crate::breaker::{Breaker, Handle, Owner, StandIn, Visit};
use crate::config::Rules;
use crate::engine::{self, Access};
use crate::machine::{Machine, Order, Position, Source};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use std::{array, panic::AssertUnwindSafe, sync::Arc};

pub(super) struct Visits {
    is_allowed: AtomicBool,
    /// Threads use different ones, so that they write nothing shared.
    stripes: Box<[Stripe; 16]>,
}

#[repr(align(128))]
struct Stripe {
    stand_in: Arc<StandIn>,
    /// Each time that this wraps around, a key is stored all the same. So a key that is in steady
    /// use comes to have a breaker that learns.
    visits: AtomicU8,
}

impl Visits {
    pub(super) fn new(table: &Arc<Table>) -> Self {
        let (whole, table) = (&table.whole, AssertUnwindSafe(Arc::downgrade(table)));
        let (name, environment) =
            (whole.shareable_name().clone(), whole.engine.environment.for_another_breaker());
        let breaker =
            Breaker::named(name, whole.site, Owner::Nobody, whole.current_config(), environment);
        let keys_stored = Arc::<AtomicU64>::default();
        let lookup = Arc::new(move |key: &str, stores| {
            let table = table.upgrade()?;
            if stores { Some(table.get_or_insert(key)) } else { table.find(key).ok() }
        });
        let stripe = |_| {
            let stand_in = StandIn {
                breaker: Arc::clone(&breaker),
                lookup: lookup.clone(),
                keys_stored: Arc::clone(&keys_stored),
            };
            Stripe { stand_in: Arc::new(stand_in), visits: 1.into() }
        };
        let visits = Self { is_allowed: false.into(), stripes: Box::new(array::from_fn(stripe)) };
        visits.begin_period();
        visits
    }

    #[inline]
    pub(super) fn begin(&self, key: &str) -> Option<Handle> {
        let stripe = &self.stripes[usize::from(engine::thread_index()) % self.stripes.len()];
        // A race between two threads here only loses a count that need not be exact.
        let visits = stripe.visits.load(Relaxed);
        stripe.visits.store(visits.wrapping_add(1), Relaxed);
        (visits != 0 && self.is_allowed.load(Relaxed)).then(|| {
            Handle::of_visit(Visit {
                stand_in: Arc::clone(&stripe.stand_in),
                key: key.into(),
                keys_stored: stripe.stand_in.keys_stored.load(Relaxed),
            })
        })
    }

    pub(super) fn count_a_stored_key(&self) {
        self.stripes[0].stand_in.keys_stored.fetch_add(1, Relaxed);
    }

    /// `rules` are those of every key that is not stored, or `None` if they differ or a force holds.
    pub(super) fn follow(&self, rules: Option<Arc<Rules>>) {
        // A stand-in can neither keep one key's calls in flight apart, nor tell whose was slow.
        let rules = rules.filter(|it| it.max_in_flight.is_none() && it.slow_call.is_none());
        let is_allowed =
            rules.map(|rules| self.step(|machine| machine.take_rules(rules))).is_some();
        if self.is_allowed.load(Relaxed) != is_allowed {
            self.is_allowed.store(is_allowed, Relaxed);
        }
    }

    /// The calls that are under way will then only add to the totals.
    pub(super) fn begin_period(&self) {
        self.step(|machine| machine.obey(Order::force(Position::Closed, None), Source::Local));
    }

    /// The stand-in's events are no news to anyone.
    pub(super) fn step<T>(&self, act: impl FnOnce(&mut Machine) -> T) -> T {
        let act = |machine: &mut Machine| {
            let result = act(machine);
            machine.outbox = Default::default();
            result
        };
        self.stripes[0].stand_in.breaker.engine.step(Access::Control, act).0
    }
}
