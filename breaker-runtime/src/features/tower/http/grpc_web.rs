//! Finding the trailers inside a gRPC-Web body.
//!
//! The body is a series of frames, each with a flag byte and a length of four bytes. The frame whose highest
//! flag is set holds the trailers, as lines of text.

use super::response_body::JudgeTrailers;
use crate::Outcome;
use bytes::Buf;
use http::HeaderMap;

const HEADER: usize = 5;
const IS_TRAILERS: u8 = 0x80;
/// Trailers past this size are not read.
const MOST_BYTES: usize = 16 * 1024;

#[derive(Debug, Default)]
pub(super) struct WebFrames {
    /// The current frame's header, and after it the trailers if it has those.
    kept: Vec<u8>,
    /// What is left of the current frame, once its header is whole.
    left: usize,
    is_unreadable: bool,
}

impl WebFrames {
    pub(super) fn read(&mut self, data: &impl Buf) {
        let mut bytes = data.chunk();
        self.is_unreadable |= bytes.len() < data.remaining();
        while !bytes.is_empty() && !self.is_unreadable && !self.has_trailers() {
            let in_header = self.kept.len() < HEADER;
            let wanted = if in_header { HEADER - self.kept.len() } else { self.left };
            let piece;
            (piece, bytes) = bytes.split_at(wanted.min(bytes.len()));
            if in_header || self.is_in_trailers() {
                self.kept.extend(piece);
            }
            self.left = match self.kept[..] {
                [_, a, b, c, d] if in_header => u32::from_be_bytes([a, b, c, d]) as usize,
                _ if in_header => continue,
                _ => self.left - piece.len(),
            };
            self.is_unreadable = self.is_in_trailers() && self.left > MOST_BYTES;
            if self.left == 0 && !self.is_in_trailers() {
                self.kept.clear();
            }
        }
    }

    fn is_in_trailers(&self) -> bool {
        self.kept.len() >= HEADER && self.kept[0] & IS_TRAILERS != 0
    }

    pub(super) fn has_trailers(&self) -> bool {
        self.is_in_trailers() && self.left == 0
    }

    pub(super) fn judge(&self, judge: JudgeTrailers) -> Outcome {
        if self.is_unreadable {
            return Outcome::Ignored;
        }
        let text = self.has_trailers().then(|| String::from_utf8_lossy(&self.kept[HEADER..]));
        let field = |line: &str| {
            let (name, value) = line.split_once(':')?;
            Some((name.trim().parse::<http::HeaderName>().ok()?, value.trim().parse().ok()?))
        };
        judge(text.map(|text| text.lines().filter_map(field).collect::<HeaderMap>()).as_mut())
    }
}
