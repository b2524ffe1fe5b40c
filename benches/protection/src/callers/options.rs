//! The options of our breaker, as both simulators take them.

use breaker_runtime::Config;

pub const LIMIT: &str = "max_in_flight = 'auto'";

/// `options` are written as in the attribute, with single quotes.
pub fn config(options: &str) -> Config {
    toml::from_str(&options.replace(", ", "\n")).unwrap_or_else(|error| panic!("{error}"))
}
