//! A value as the user wrote it, before any rule has looked at it.

use std::time::Duration;

// This defines `parse_duration`, which the macros use too.
breaker_macros::__include_duration!();

/// A span of time in nanoseconds.
pub(crate) type Nanos = u64;
pub(crate) const MILLI: Nanos = 1_000_000;
pub(crate) const SECOND: Nanos = 1000 * MILLI;

/// Percentages are kept in basis points, or hundredths of a percent. This many make 100%.
pub(crate) const BASIS_POINTS: u64 = 10_000;

/// What the attribute, the builder and a settings file all reduce their input to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The word `"off"`.
    Off,
    /// The word `"auto"`.
    Auto,
    /// Wide enough that a negative or oversized number reaches the rule that refuses it.
    Number(i128),
    /// A duration.
    Time(Duration),
    /// A percentage, in basis points.
    Share(u64),
    /// `true` or `false`.
    Flag(bool),
    /// A duration with the unit `M`, which could mean minutes or months.
    CapitalM,
    /// None of these.
    Malformed,
}

impl Value {
    /// A named `u32` constant.
    pub const fn count(count: u32) -> Self {
        Self::Number(count as i128)
    }

    /// A duration that the macro has already parsed.
    pub const fn time(seconds: u64, nanos: u32) -> Self {
        Self::Time(Duration::new(seconds, nanos))
    }

    /// Reads `"off"`, `"auto"` or a percentage. A duration cannot be parsed in a `const fn`.
    pub const fn word(text: &str) -> Self {
        match text.as_bytes() {
            b"off" => Self::Off,
            b"auto" => Self::Auto,
            [number @ .., b'%'] => percentage(number.trim_ascii()),
            _ => Self::Malformed,
        }
    }

    /// Reads a duration, or whatever [`word`](Self::word) reads.
    pub(crate) fn text(text: &str) -> Self {
        match parse_duration(text) {
            Ok(time) => Self::Time(time),
            Err(BadDuration::CapitalM) => Self::CapitalM,
            Err(BadDuration::Malformed) => Self::word(text),
        }
    }
}

/// Reads `50`, `0.5` or `99.99`. A third decimal is refused rather than rounded.
const fn percentage(mut digits: &[u8]) -> Value {
    let mut share: u64 = 0;
    let mut any_digit = false;
    while let [digit @ b'0'..=b'9', rest @ ..] = digits {
        share = share.saturating_mul(10).saturating_add(100 * (*digit - b'0') as u64);
        any_digit = true;
        digits = rest;
    }
    let hundredths = match *digits {
        [] if any_digit => 0,
        [b'.', tenths @ b'0'..=b'9'] => (tenths - b'0') * 10,
        [b'.', tenths @ b'0'..=b'9', last @ b'0'..=b'9'] => (tenths - b'0') * 10 + (last - b'0'),
        _ => return Value::Malformed,
    };
    Value::Share(share.saturating_add(hundredths as u64))
}

/// What the builder takes for `threshold` and `max_in_flight`: a `u32`, `"auto"` or `"off"`.
///
/// Only this crate implements it.
pub trait Count {
    #[doc(hidden)]
    fn value(self) -> Value;
}

/// What the builder takes for a duration: a [`Duration`], or a string such as `"1m 30s"`, `"auto"`
/// or `"off"`.
///
/// Only this crate implements it.
pub trait Span {
    #[doc(hidden)]
    fn value(self) -> Value;
}

impl Count for u32 {
    fn value(self) -> Value {
        Value::count(self)
    }
}

impl Count for &str {
    fn value(self) -> Value {
        Value::word(self)
    }
}

impl Span for Duration {
    fn value(self) -> Value {
        Value::Time(self)
    }
}

impl Span for &str {
    fn value(self) -> Value {
        Value::text(self)
    }
}
