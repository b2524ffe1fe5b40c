//! A key is its text.

use arrayvec::ArrayString;
use once_cell::sync::Lazy;
use std::fmt::{self, Display, Write};
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

/// Text longer than this many bytes is kept as its beginning and a digest of the whole.
const LONGEST_TEXT: usize = 100;

/// Digests are salted, so that nobody can prepare two keys that collide, or test a guess at a secret.
static DIGEST: Lazy<RandomState> = Lazy::new(RandomState::new);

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
        write!(f, "secret-{:016x}", DIGEST.hash_one(&self.0))
    }
}

impl<K: Hash> fmt::Debug for SecretKey<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// A key's text. It is inline, so that a lookup allocates nothing and follows no pointer.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    digest: Option<u64>,
    text: ArrayString<LONGEST_TEXT>,
}

impl Key {
    /// It writes in place, since moving a key costs more than looking it up.
    #[inline]
    pub(super) fn read(&mut self, key: &(impl Display + ?Sized)) {
        if write!(self.text, "{key}").is_err() {
            self.read_long(&key);
        }
    }

    #[cold]
    fn read_long(&mut self, key: &dyn Display) {
        struct Sink<'a, H>(&'a mut ArrayString<LONGEST_TEXT>, H, bool);

        impl<H: Hasher> Write for Sink<'_, H> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                let Self(text, hasher, has_room) = self;
                *has_room = *has_room && piece.chars().all(|c| text.try_push(c).is_ok());
                hasher.write(piece.as_bytes());
                Ok(())
            }
        }

        self.text.clear();
        let mut sink = Sink(&mut self.text, DIGEST.build_hasher(), true);
        // A `Display` that fails has still written the text that it is known by.
        _ = write!(sink, "{key}");
        self.digest = Some(sink.1.finish());
    }
}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.digest {
            Some(digest) => state.write_u64(digest),
            None => state.write(self.text.as_bytes()),
        }
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.digest.map_or(Ok(()), |digest| write!(f, "…{digest:016x}"))
    }
}
