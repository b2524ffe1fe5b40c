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
mod overlay;
mod read;

use crate::breaker::{self, Entry};
use crate::features::lookup;
use crate::{environment::Environment, sync::unpoisoned};
pub use error::{SettingsError, SettingsErrorKind};
use read::{Pairs, Written};
use std::collections::BTreeSet;
use std::sync::Mutex;

/// Options by breaker name, with the attribute's option names, from any format that serde reads.
///
/// It can be a field of the application's own settings. A keyed breaker goes by its own name,
/// which stands for all its keys.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Settings(Pairs<Pairs<Written>>);

/// The names that the last settings overrode. Each sandbox has its own.
#[derive(Default)]
struct Applied(Mutex<BTreeSet<String>>);

static APPLIED: Applied = Applied(Mutex::new(BTreeSet::new()));

impl Settings {
    /// Gives each named breaker its compiled options with these on top, as
    /// [`reconfigure`](crate::Breaker::reconfigure) does. Whatever earlier settings overrode and
    /// these leave out goes back to its compiled value.
    ///
    /// # Errors
    ///
    /// An unknown or ambiguous name, an unknown option or a bad value. Then nothing has changed.
    pub fn apply(&self) -> Result<(), SettingsError> {
        let entries = breaker::entries();
        let mut names = BTreeSet::new();
        let mut changes = Vec::new();
        for (name, options) in &self.0.0 {
            let entry = lookup::only(name, &entries)?;
            let config = match names.insert(name.clone()) {
                true => overlay::overlay(entry.declared_config(), &options.0),
                false => Err(SettingsErrorKind::Duplicate.because("it is given twice; keep one")),
            };
            changes.push((entry, config.map_err(|error| error.in_breaker(name))?));
        }

        let in_sandbox = Environment::of_this_thread().sandbox_global();
        // The lock is held throughout, so that two threads' settings cannot end up mixed.
        let mut applied = unpoisoned(in_sandbox.or(&APPLIED).0.lock());
        let is_dropped = |name| applied.contains(name) && !names.contains(name);
        let dropped = entries.iter().filter(|entry| is_dropped(entry.name()));
        changes.extend(dropped.map(|entry| (entry, entry.declared_config().clone())));
        changes.iter().for_each(|(entry, config)| entry.reconfigure_quietly(config));
        *applied = names;
        drop(applied);

        // Now that no lock is held, a step lets listeners hear of anything that changed.
        let changed = changes.into_iter().map(|(entry, _)| entry).flat_map(Entry::breakers);
        changed.for_each(|breaker| _ = breaker.state());
        Ok(())
    }
}
