//! Writing one value to the recorders.

use super::ledger::Update;

pub(super) type Label = (&'static str, String);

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
