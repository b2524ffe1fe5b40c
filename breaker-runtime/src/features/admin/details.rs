//! One breaker with its options, as the API and the page show it.

use super::view::{BreakerView, OptionView};
use super::{Access, reading::Reading, subject::Subject};
use crate::breaker::Entry;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Details {
    #[serde(flatten)]
    breaker: BreakerView,
    /// For a key, the name of its keyed breaker.
    key_of: Option<String>,
    options: Vec<OptionView>,
}

impl Details {
    /// Also gives the reading that they were made from.
    pub(super) fn of(subject: &Subject, access: Access) -> (Self, Reading) {
        let (reading, breaker, declared, key_of) = match subject {
            Subject::Declared(entry) => {
                (Reading::of(entry), Entry::whole(entry), entry.declared_config(), None)
            }
            Subject::Key(group, key) => {
                let key_of = Some(group.name().into());
                (Reading::of_breaker(key), key.clone(), group.declared_config(), key_of)
            }
        };
        let options = OptionView::all(&breaker, declared);
        (Self { breaker: BreakerView::of(&reading, access), key_of, options }, reading)
    }
}
