//! The macros, the runtime and the guide agree on the options.

#[path = "../../breaker-macros/src/parse/options/vocabulary.rs"]
#[allow(dead_code, reason = "the macros use the rest")]
mod vocabulary;

use breaker_runtime::__private::{Opt, Value};
use breaker_runtime::Config;
use vocabulary::{Kind, Scope, WORDS};

#[test]
fn the_macros_know_exactly_the_runtimes_options() {
    let with_rules = WORDS.iter().filter(|word| word.kind != Kind::Other);
    let mut in_macros: Vec<_> = with_rules.map(|word| word.name).collect();
    let mut in_runtime: Vec<_> = Opt::ALL.iter().map(|option| option.name()).collect();
    in_macros.sort();
    in_runtime.sort();
    assert_eq!(in_macros, in_runtime);
}

#[test]
fn the_runtime_takes_each_kind_of_constant_that_the_macros_give_it() {
    for &option in Opt::OF_BREAKER {
        let word = vocabulary::find(option.name()).unwrap();
        let value = match word.kind {
            Kind::Count => Value::count(1),
            Kind::Time => Value::time(1, 0),
            Kind::Share => Value::word("1%"),
            Kind::Flag => Value::Flag(true),
            Kind::Other => Value::Malformed,
        };
        let mut config = Config::default();
        let set = || breaker_runtime::__private::set(&mut config, option, value);
        let is_taken = std::panic::catch_unwind(std::panic::AssertUnwindSafe(set)).is_ok();
        assert!(is_taken && word.scope == Scope::Breaker, "{}", word.name);
    }
}

#[test]
fn the_guide_lists_every_option_with_its_default() {
    let guide = include_str!("../../breaker-runtime/docs/options.md");
    for word in WORDS {
        assert!(guide.contains(&format!("`{}", word.name)), "{}", word.name);
    }
    for option in Opt::OF_BREAKER {
        let row = format!("| `{}` | {}", option.name(), option.default_text());
        assert!(guide.contains(&row), "no row starts with {row}");
    }
}
