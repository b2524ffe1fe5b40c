//! Finding names as people type them.

/// A filter is matched against every name, and anyone may send one to a router without a token.
const MOST_BYTES: usize = 200;

/// Words that a name must all contain, in any case and order.
#[derive(Default, serde::Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Filter(Vec<String>);

impl TryFrom<String> for Filter {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        match typed.len() <= MOST_BYTES {
            true => Ok(Self(typed.split_whitespace().map(str::to_lowercase).collect())),
            false => Err(format!("a filter may have {MOST_BYTES} bytes")),
        }
    }
}

impl Filter {
    pub(super) fn matches(&self, name: &str) -> bool {
        self.0.is_empty() || {
            let name = name.to_lowercase();
            self.0.iter().all(|word| name.contains(word))
        }
    }
}
