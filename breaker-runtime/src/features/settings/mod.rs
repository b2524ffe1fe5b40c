//! Overriding compiled options from the application's own configuration.
//!
//! ```
//! use breaker_runtime::{Breaker, breaker, settings::Settings};
//!
//! static PAYMENTS: &Breaker = breaker!(name = "payments", threshold = 3);
//!
//! let settings: Settings = toml::from_str("[payments]\nthreshold = 5\nopen_for = '10s'")?;
//! settings.apply()?;
//!
//! let slip: Settings = toml::from_str("[payments]\ntreshold = 5")?;
//! assert_eq!(
//!     slip.apply().unwrap_err().to_string(),
//!     r#"breaker "payments": unknown option "treshold"; did you mean `threshold`?"#
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod names;
mod plan;
mod read;
mod section;

use crate::breaker::{self, Entry, OnCreate};
use crate::{Reason, environment::Environment, sync::unpoisoned};
pub use error::{SettingsError, SettingsErrorKind};
use plan::{Plan, Tunings};
use read::{Pairs, Written};
use std::sync::Mutex;

/// Options by breaker name, with the attribute's option names, from any format that serde reads.
///
/// It can be a field of the application's own settings. A keyed breaker goes by its own name,
/// which stands for all its keys, and one key by `name[key]`. The section `default` fills in what
/// code and the other sections leave out.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Settings(Pairs<Pairs<Written>>);

/// The settings that are in force. Each sandbox has its own.
#[derive(Default)]
struct Applied(Mutex<Option<Plan>>);

static APPLIED: Applied = Applied(Mutex::new(None));

impl Settings {
    /// Gives each named breaker its declared options with these on top, as
    /// [`reconfigure`](crate::Breaker::reconfigure) does, and the same for each that is made later.
    /// Whatever earlier settings gave and these leave out goes back to its declared value.
    ///
    /// # Errors
    ///
    /// An unknown or ambiguous name, an unknown option or a bad value. Then nothing has changed.
    pub fn apply(&self) -> Result<(), SettingsError> {
        // These must outlive the lock. Dropping the last hold on a breaker runs user code.
        let entries;
        let in_sandbox = Environment::of_this_thread().sandbox_global();
        // The lock is held throughout, so that no breaker is missed or gets a mixture of settings.
        let mut applied = unpoisoned(in_sandbox.or(&APPLIED).0.lock());
        entries = breaker::entries();
        let plan = Plan::new(self, &entries)?;
        let plans: Vec<_> = applied.iter().chain([&plan]).collect();
        let mut changes = Vec::new();
        for entry in entries.iter().filter(|entry| plans.iter().any(|it| it.concerns(entry.name())))
        {
            // A breaker that no section names keeps what `reconfigure` gave it.
            let base = match plans.iter().any(|it| it.names(entry.name())) {
                true => entry.declared_config().clone(),
                false => entry.whole().config().unfilled(),
            };
            changes.push((entry, plan.tunings(entry, base)?));
        }
        changes.iter().for_each(|(entry, tunings)| tune_quietly(entry, tunings));
        *applied = Some(plan);
        drop(applied);
        changes.iter().for_each(|(entry, _)| entry.announce());
        Ok(())
    }
}

inventory::submit!(OnCreate(apply_to_a_new_breaker));

fn apply_to_a_new_breaker(entry: &Entry) {
    let in_sandbox = Environment::of_this_thread().sandbox_global();
    let applied = unpoisoned(in_sandbox.or(&APPLIED).0.lock());
    let Some(plan) = &*applied else { return };
    let declared = entry.declared_config();
    let tunings = plan.tunings(entry, declared.clone());
    let is_skipped = tunings.is_err();
    let defaults_alone = |_| Tunings { whole: plan.fill(declared.clone(), None), keys: Vec::new() };
    tune_quietly(entry, &tunings.unwrap_or_else(defaults_alone));
    drop(applied);
    entry.whole().control(|machine| {
        // It starts with these options, so they are no change.
        machine.outbox = Default::default();
        if is_skipped {
            machine.notify(Reason::SettingsSkipped);
        }
    });
}

fn tune_quietly(entry: &Entry, Tunings { whole, keys }: &Tunings) {
    match entry {
        Entry::Single(breaker) => breaker.tune_quietly(&whole.config.rules(), whole.timeout),
        Entry::Group(group) => group.tune_quietly(whole, keys),
    }
}
