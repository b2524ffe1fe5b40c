// The runtime compiles this file too, through `__include_nearest!`, so it must stand alone.

/// The candidate that `typed` is most likely a typo of, or a longer or shorter form of. Case and
/// underscores make no difference.
pub(crate) fn nearest<'a>(
    typed: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let plain = |text: &str| text.replace('_', "").to_lowercase();
    let typed = plain(typed);
    let tolerance = (typed.len() / 3).min(3);
    let distance = |candidate: &str| {
        let candidate = plain(candidate);
        // The lengths are compared first, since `typed` may be huge and the candidates many.
        let typos = (typed.len().abs_diff(candidate.len()) <= tolerance)
            .then(|| strsim::osa_distance(&typed, &candidate))
            .filter(|&typos| typos <= tolerance);
        let is_suffix = typed.ends_with(&candidate) || candidate.ends_with(&typed);
        let is_telling = typed.len().min(candidate.len()) >= 3;
        typos.or((is_suffix && is_telling).then_some(tolerance + 1))
    };
    candidates.filter_map(|it| Some((distance(it)?, it))).min().map(|(_, candidate)| candidate)
}
