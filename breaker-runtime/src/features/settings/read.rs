//! Reads settings from serde just as they were written. The options' own rules check them later.

use crate::config::Value;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use std::{fmt, marker::PhantomData};

/// A map that keeps repeated keys. JSON allows a key twice, and a `HashMap` would silently keep one.
#[derive(Clone, Debug)]
pub(super) struct Pairs<T>(pub(super) Vec<(String, T)>);

impl<T> Default for Pairs<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Pairs<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(PairsVisitor(PhantomData))
    }
}

struct PairsVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for PairsVisitor<T> {
    type Value = Pairs<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table for each breaker, with its options inside")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Pairs<T>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Pairs)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Written {
    Flag(bool),
    Number(i64),
    Text(String),
    Table(Pairs<Written>),
    Other(IgnoredAny),
}

impl Written {
    pub(super) fn value(&self) -> Value {
        match self {
            Self::Flag(flag) => Value::Flag(*flag),
            Self::Number(number) => Value::Number((*number).into()),
            // Environment variables are always text, also for numbers and flags.
            Self::Text(text) => {
                let word = text.trim().to_ascii_lowercase();
                match (word.parse(), word.parse(), Value::word(&word)) {
                    (Ok(number), ..) => Value::Number(number),
                    (_, Ok(flag), _) => Value::Flag(flag),
                    // A duration keeps its case, since `M` is not `m`.
                    (.., Value::Malformed) => Value::text(text.trim()),
                    (.., value) => value,
                }
            }
            Self::Table(_) | Self::Other(_) => Value::Malformed,
        }
    }
}
