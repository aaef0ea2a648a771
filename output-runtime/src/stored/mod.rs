//! What rosters, memos and logs have in common.
//!
//! Live types are stored through structs of their own, so that a change to one can't change a format unseen.

/// Serializes each live type through the struct that is its stored form.
macro_rules! stored_as {
    ($($live:ty => $stored:ident,)*) => {$(
        impl serde::Serialize for $live {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $stored::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $live {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $stored::deserialize(deserializer)
            }
        }
    )*};
}

mod backlog;
mod differences;
mod digest;
mod error;
mod messages;
mod outline;
mod records;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use backlog::Backlog;
pub(crate) use differences::{differences, listed};
pub(crate) use digest::{Digest, json};
pub use error::StorageError;
pub(crate) use outline::{Outline, has_only_grown};

/// Is written as `N`, and refuses to load anything else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FormatVersion<const N: u32>;

impl<const N: u32> Serialize for FormatVersion<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(N)
    }
}

impl<'de, const N: u32> Deserialize<'de> for FormatVersion<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            found if found == N => Ok(Self),
            found => Err(Error::custom(format!(
                "it has format version {found}, and this release of typed-output reads {N}"
            ))),
        }
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
