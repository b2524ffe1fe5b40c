//! A key is its text.

use arrayvec::ArrayString;
use once_cell::sync::Lazy;
use sha1_smol::Sha1;
use std::fmt::{self, Display, Write};
use std::hash::{BuildHasher, Hash, RandomState};
use std::{borrow::Borrow, ops::Deref};

/// Text longer than this many bytes is kept as its beginning and a digest of the whole.
const LONGEST_TEXT: usize = 100;

/// A secret's digest is salted, so that nobody can test a guess at it.
static SALT: Lazy<RandomState> = Lazy::new(RandomState::new);

/// A key that must not be shown, such as a token. Its text is a digest of the value, which is the
/// same for as long as the process runs.
///
/// ```
/// use breaker_runtime::{SecretKey, circuit_breaker};
///
/// #[circuit_breaker(key = SecretKey(token))]
/// fn fetch(token: &str) -> std::io::Result<()> {
///     Ok(())
/// }
///
/// assert!(!SecretKey("hunter2").to_string().contains("hunter2"));
/// ```
#[derive(Clone, Copy)]
pub struct SecretKey<K>(pub K);

impl<K: Hash> Display for SecretKey<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "secret-{:016x}", SALT.hash_one(&self.0))
    }
}

impl<K: Hash> fmt::Debug for SecretKey<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// A key's text. It is inline, so that a lookup allocates nothing and follows no pointer.
///
/// A long one ends in `…` and its digest. That is too long to be the text of a short one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(ArrayString<{ LONGEST_TEXT + '…'.len_utf8() + 16 }>);

impl Key {
    /// It writes in place, since moving a key costs more than looking it up.
    #[inline]
    pub(super) fn read(&mut self, key: &(impl Display + ?Sized)) {
        if write!(self.0, "{key}").is_err() || !Self::is_kept_whole(&self.0) {
            self.read_long(&key);
        }
    }

    /// `text` must be that of another `Key`.
    pub(super) fn of_text(text: &str) -> Self {
        Self(ArrayString::from(text).expect("it has been cut short"))
    }

    #[inline]
    pub(super) fn is_kept_whole(text: &str) -> bool {
        text.len() <= LONGEST_TEXT
    }

    #[cold]
    fn read_long(&mut self, key: &dyn Display) {
        // This digest is the same in every process, and nobody can make up a key that has another's.
        struct Sink<'a>(&'a mut Key, Sha1, bool);

        impl Write for Sink<'_> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                let Self(Key(text), hasher, has_room) = self;
                let mut push =
                    |c: char| text.len() + c.len_utf8() <= LONGEST_TEXT && text.try_push(c).is_ok();
                *has_room = *has_room && piece.chars().all(&mut push);
                hasher.update(piece.as_bytes());
                Ok(())
            }
        }

        self.0.clear();
        let mut sink = Sink(self, Sha1::new(), true);
        // A `Display` that fails has still written the text that it is known by.
        _ = write!(sink, "{key}");
        let digest = sink.1.digest().bytes();
        _ = write!(self.0, "…");
        digest[..8].iter().for_each(|byte| _ = write!(self.0, "{byte:02x}"));
    }
}

impl Borrow<str> for Key {
    #[inline]
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Deref for Key {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}
