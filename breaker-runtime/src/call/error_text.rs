//! The option `error_text`: keeping the start of what a failed call's error says.

use super::FailureIf;
use std::fmt::{self, Display, Write};
use std::sync::Arc;

/// The most bytes that are kept.
const LONGEST: usize = 200;

/// An error that can give its text.
#[diagnostic::on_unimplemented(
    message = "`error_text` needs an error that implements `Display`, and `{Self}` does not",
    label = "this error type has no text"
)]
pub trait ErrorText {
    /// The start of its text.
    fn error_text(&self) -> Arc<str>;
}

#[diagnostic::do_not_recommend]
impl<E: Display> ErrorText for E {
    #[cold]
    fn error_text(&self) -> Arc<str> {
        let mut start = Start(String::with_capacity(LONGEST + '…'.len_utf8()));
        // With `#`, error types such as anyhow's give their causes too.
        if write!(start, "{self:#}").is_err() {
            start.0.push('…');
        }
        start.0.into()
    }
}

/// It fails when it is full, so that the rest of a huge error is never formatted.
struct Start(String);

impl Write for Start {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let room = (LONGEST - self.0.len()).min(piece.len());
        let end = (0..=room).rfind(|&end| piece.is_char_boundary(end)).unwrap_or(0);
        self.0.push_str(&piece[..end]);
        if end == piece.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Judges a stream's errors as `J` does, and keeps the text of a failure.
#[derive(Debug)]
pub struct WithText<J>(pub J);

impl<E: ErrorText, J: FailureIf<E>> FailureIf<E> for WithText<J> {
    fn is_failure(&mut self, error: &E) -> bool {
        self.0.is_failure(error)
    }

    fn text(&self, error: &E) -> Option<Arc<str>> {
        Some(error.error_text())
    }
}
