//! Applies one breaker's overrides to the options that it was declared with.

use super::SettingsError;
use super::SettingsErrorKind::{BadValue, Duplicate, UnknownOption};
use super::read::Written;
use crate::config::{Config, Opt};
use crate::features::lookup::nearest;

pub(super) fn overlay(
    declared: &Config,
    overrides: &[(String, Written)],
) -> Result<Config, SettingsError> {
    let mut config = declared.clone();
    let mut overridden = Vec::new();
    for (word, written) in overrides {
        let option = option(word)?;
        if overridden.contains(&option) {
            return Err(Duplicate.because(format_args!("`{word}` is given twice; keep one")));
        }
        overridden.push(option);
        config.set(option, written.value()).map_err(|error| BadValue.because(error))?;
    }

    // Settings cannot unset an option. So a declared option that the overrides make useless is
    // dropped here, and so is the other kind of window. Any other conflict is an error.
    let drop_if = |config: &mut Config, option: Opt, is_in_the_way: bool| {
        if is_in_the_way && !overridden.contains(&option) {
            config.unset(option);
        }
    };
    let is_never_slow = !config.has(Opt::slow_call);
    drop_if(&mut config, Opt::slow_rate, is_never_slow);
    let has_no_rate = !config.has_rate();
    drop_if(&mut config, Opt::window_calls, has_no_rate || overridden.contains(&Opt::window));
    drop_if(&mut config, Opt::window, has_no_rate || overridden.contains(&Opt::window_calls));
    drop_if(&mut config, Opt::min_calls, has_no_rate);

    config.without_conflicts().map_err(|error| BadValue.because(error))
}

fn option(word: &str) -> Result<Opt, SettingsError> {
    if let Some(&option) = Opt::OF_BREAKER.iter().find(|option| option.name() == word) {
        return Ok(option);
    }
    let names: Vec<_> = Opt::OF_BREAKER.iter().map(|option| option.name()).collect();
    let is_fixed = word == "name" || Opt::ALL.iter().any(|option| option.name() == word);
    Err(UnknownOption.because(match nearest(word, names.iter().copied()) {
        _ if is_fixed => format!("`{word}` is fixed when the program is compiled"),
        Some(nearest) => format!("unknown option {word:?}; did you mean `{nearest}`?"),
        None => format!("unknown option {word:?}; the options are {}", names.join(", ")),
    }))
}
