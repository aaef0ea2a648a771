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

/// The stored form of a history.
pub(super) mod history {
    use std::borrow::Cow;
    use std::sync::Arc;

    use super::{Deserialize, Deserializer, Serialize, Serializer};
    use crate::agent::{History, Past};
    use crate::provider::Message;

    #[derive(Serialize, Deserialize)]
    struct HistoryV1<'a> {
        messages: Cow<'a, [Message]>,
        counted: (u64, usize),
        prefix: String,
    }

    pub fn serialize<S: Serializer>(history: &History, serializer: S) -> Result<S::Ok, S::Error> {
        let Past { messages, counted, prefix, .. } = history.now();
        HistoryV1 { messages: Cow::from(&messages[..]), counted, prefix }.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<History, D::Error> {
        let HistoryV1 { messages, counted, prefix } = HistoryV1::deserialize(deserializer)?;
        let messages = Arc::new(messages.into_owned().into());
        Ok(Past { messages, counted, prefix, ..Past::default() }.into())
    }
}
