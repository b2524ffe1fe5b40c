// The runtime compiles this file too, through `__include_duration!`, so it must stand alone.

/// Why a text is not a duration.
pub(crate) enum BadDuration {
    /// It has the unit `M`, which humantime reads as months and people type for minutes.
    CapitalM,
    Malformed,
}

/// Reads a duration such as `"1m 30s"`. One that is too long to hold reads as the longest there is.
pub(crate) fn parse_duration(text: &str) -> Result<std::time::Duration, BadDuration> {
    // The terms are added here, since humantime's own sum can overflow and panic.
    let (mut sum, mut rest) = (std::time::Duration::ZERO, text);
    loop {
        let unit = rest.find(char::is_alphabetic).unwrap_or(rest.len());
        let end =
            rest[unit..].find(|c: char| c.is_ascii_digit()).map_or(rest.len(), |it| unit + it);
        let term = humantime::parse_duration(&rest[..end]).map_err(|_| BadDuration::Malformed)?;
        if rest[unit..end].trim() == "M" {
            return Err(BadDuration::CapitalM);
        }
        (sum, rest) = (sum.saturating_add(term), &rest[end..]);
        if rest.is_empty() {
            return Ok(sum);
        }
    }
}
