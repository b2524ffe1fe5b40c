//! A breaker named "default" changes what every test's settings mean, so it is tried here alone.

use breaker_runtime::{Breaker, Config, settings::Settings};

#[test]
fn a_breaker_that_is_named_default_keeps_its_section() {
    let [named, other] = ["default", "other"].map(|name| Breaker::new(name, Config::default()));
    toml::from_str::<Settings>("default.probes = 2").unwrap().apply().unwrap();
    assert_eq!(named.config(), Config::builder().probes(2).build().unwrap());
    assert_eq!(other.config(), Config::default());
}
