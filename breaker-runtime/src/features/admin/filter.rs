//! Finding names as people type them.

/// Words that a name must all contain, in any case and order.
#[derive(Default, serde::Deserialize)]
#[serde(from = "String")]
pub(super) struct Filter(Vec<String>);

impl From<String> for Filter {
    fn from(typed: String) -> Self {
        Self(typed.split_whitespace().map(str::to_lowercase).collect())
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
