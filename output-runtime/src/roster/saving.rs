//! A roster in any serde format.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Entry, Roster};
use crate::stored::FormatVersion;

#[derive(Serialize, Deserialize)]
struct Saved {
    version: FormatVersion<1>,
    agents: BTreeMap<String, Entry>,
}

/// A binary format gets one JSON string, since it may not describe itself as optional fields need.
impl Serialize for Roster {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = Saved { version: FormatVersion, agents: self.entries().clone() };
        match serializer.is_human_readable() {
            true => saved.serialize(serializer),
            false => {
                serde_json::to_string(&saved).map_err(ser::Error::custom)?.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Roster {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved: Saved = match deserializer.is_human_readable() {
            true => Saved::deserialize(deserializer)?,
            false => serde_json::from_str(&String::deserialize(deserializer)?)
                .map_err(de::Error::custom)?,
        };
        Ok(Self { entries: Mutex::new(saved.agents) })
    }
}
