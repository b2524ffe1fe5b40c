//! What makes two keys the same, without keeping the user's value.
//!
//! A key may borrow, and may be any length, so the table keeps its hash and its text instead. Both
//! must match: a type that hashes only some of its fields is told apart by its text, and one that
//! redacts its text by its hash.

use arrayvec::ArrayString;
use once_cell::sync::Lazy;
use papaya::Equivalent;
use std::fmt::{self, Display, Write};
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

/// Text longer than this many bytes is kept as its beginning and a digest of the whole.
const LONGEST_TEXT: usize = 100;

/// A key as the table keeps it.
// The text is inline, since every pointer on the way to a key is a cache miss.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stored {
    hash: u64,
    digest: Option<u64>,
    text: ArrayString<LONGEST_TEXT>,
}

/// A key as a caller gives it. Looking it up allocates nothing.
pub(super) struct KeyRef<'a, K: ?Sized> {
    pub(super) hash: u64,
    pub(super) key: &'a K,
}

impl<K: Display + ?Sized> KeyRef<'_, K> {
    pub(super) fn to_stored(&self) -> Stored {
        let mut text = ArrayString::new();
        let whole = write_pieces(self.key, |piece| piece.chars().all(|c| text.try_push(c).is_ok()));
        Stored { hash: self.hash, text, digest: (!whole).then(|| self.digest()) }
    }

    /// The hash has a random secret, so that nobody can prepare two long keys that collide.
    #[cold]
    fn digest(&self) -> u64 {
        static SECRET: Lazy<RandomState> = Lazy::new(RandomState::new);
        let mut hasher = SECRET.build_hasher();
        write_pieces(self.key, |piece| {
            hasher.write(piece.as_bytes());
            true
        });
        hasher.finish()
    }
}

impl<K: Display + ?Sized> Equivalent<Stored> for KeyRef<'_, K> {
    #[inline]
    fn equivalent(&self, stored: &Stored) -> bool {
        if self.hash != stored.hash {
            return false;
        }
        if let Some(digest) = stored.digest {
            return digest == self.digest();
        }
        let mut expected = &*stored.text;
        let matched = write_pieces(self.key, |piece| {
            expected.strip_prefix(piece).map(|rest| expected = rest).is_some()
        });
        matched && expected.is_empty()
    }
}

impl<K: ?Sized> Hash for KeyRef<'_, K> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Hash for Stored {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.digest.map_or(Ok(()), |digest| write!(f, "…{digest:016x}"))
    }
}

/// Passes the text of `key` to `take` piece by piece, until that returns `false`. Says whether all
/// of the text was taken.
#[inline]
fn write_pieces(key: &(impl Display + ?Sized), take: impl FnMut(&str) -> bool) -> bool {
    struct Sink<F>(F);

    impl<F: FnMut(&str) -> bool> Write for Sink<F> {
        #[inline]
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            if (self.0)(piece) { Ok(()) } else { Err(fmt::Error) }
        }
    }

    write!(Sink(take), "{key}").is_ok()
}
