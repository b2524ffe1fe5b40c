//! What a name in a request stands for.

use super::Access;
use crate::breaker::{self, Entry, GroupHandle, Handle, key_in};
use crate::features::lookup::{self, BadName};
use crate::machine::Order;

pub(super) enum Subject {
    Declared(Entry),
    Key(GroupHandle, Handle),
}

/// What to do about a key that is not in its table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NewKey {
    Refuse,
    Create,
}

/// Every entry, with a name that tells it from any others of its own.
pub(super) fn numbered_entries() -> Vec<(String, Entry)> {
    let mut entries = breaker::entries();
    entries.sort_by_cached_key(|it| (it.name().to_owned(), it.site(), it.whole().address()));
    let number = |twins: &[Entry]| {
        let name = |(place, it): (usize, &Entry)| match twins.len() {
            1 => (it.name().to_owned(), it.clone()),
            all => (format!("{} ({} of {all})", it.name(), place + 1), it.clone()),
        };
        twins.iter().enumerate().map(name).collect::<Vec<_>>()
    };
    entries.chunk_by(|a, b| a.name() == b.name()).flat_map(number).collect()
}

impl Subject {
    /// Finds one to look at. Paths in the source are only for those who gave the token.
    pub(super) fn to_show(name: &str, access: Access) -> Result<Self, BadName> {
        Self::find(name, NewKey::Refuse).map_err(|bad| match bad {
            BadName::Ambiguous { name, .. } if access == Access::ReadOnly => {
                BadName::Ambiguous { name, sites: Vec::new() }
            }
            bad => bad,
        })
    }

    pub(super) fn find(name: &str, new_key: NewKey) -> Result<Self, BadName> {
        let entries = breaker::entries();
        let unknown = match lookup::only(name, &entries) {
            Err(unknown @ BadName::Unknown { .. }) => unknown,
            found => return found.cloned().map(Self::Declared),
        };
        let is_its_group =
            |it: &Entry| matches!(it, Entry::Group(_)) && key_in(name, it.name()).is_some();
        let Some(parent) = entries.iter().find(|it| is_its_group(it)) else { return Err(unknown) };
        let Entry::Group(group) = lookup::only(parent.name(), &entries)? else {
            return Err(unknown);
        };
        // A long key is shown cut short, so a live one is found by its name and not by its text.
        let live = key_in(name, group.name()).and_then(|key| group.live(key));
        let key = key_in(name, group.name())
            .filter(|key| new_key == NewKey::Create && !is_cut_short(key));
        let member = live.or_else(|| key.map(|key| group.member(key))).ok_or(unknown)?;
        Ok(Self::Key(group.clone(), member.into()))
    }

    pub(super) fn order(&self, order: Order) {
        match self {
            Self::Declared(Entry::Single(breaker)) | Self::Key(_, breaker) => breaker.order(order),
            Self::Declared(Entry::Group(group)) => group.order(order),
        }
    }
}

/// Whether it ends in the digest that stands for the rest of a long key. No key can be made from that.
fn is_cut_short(key: &str) -> bool {
    key.rsplit_once('…')
        .is_some_and(|(_, end)| end.len() == 16 && u64::from_str_radix(end, 16).is_ok())
}
