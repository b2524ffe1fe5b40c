//! Writing one value to the recorders.

pub(super) type Label = (&'static str, String);

/// How to bring a recorder's counters up to date.
#[derive(Clone, Copy)]
pub(super) enum Update<T> {
    /// This also reaches a recorder that was installed late.
    Absolute(T),
    /// The recorder may hold counts that the ledger has forgotten.
    Increment(T),
}

impl<T> Update<T> {
    pub(super) fn map<U>(&self, convert: impl FnOnce(&T) -> U) -> Update<U> {
        match self {
            Self::Absolute(it) => Update::Absolute(convert(it)),
            Self::Increment(it) => Update::Increment(convert(it)),
        }
    }
}

/// Each version of the facade has a recorder of its own, and drops what it is given while it has
/// none. So every value goes to all of them.
macro_rules! facades {
    ($($facade:ident),*) => {
        pub(super) fn set_counter(name: &str, help: &'static str, labels: &[Label], update: Update<u64>) {$(
            $facade::describe_counter!(format!("circuit_breaker_{name}_total"), help);
            let counter = $facade::counter!(format!("circuit_breaker_{name}_total"), labels);
            match update {
                Update::Absolute(value) => counter.absolute(value),
                Update::Increment(value) => counter.increment(value),
            }
        )*}

        pub(super) fn set_gauge(name: &str, help: &'static str, labels: &[Label], value: f64) {$(
            $facade::describe_gauge!(format!("circuit_breaker_{name}"), help);
            $facade::gauge!(format!("circuit_breaker_{name}"), labels).set(value);
        )*}
    };
}

facades!(metrics, metrics_0_24);
