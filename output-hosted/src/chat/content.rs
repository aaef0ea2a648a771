//! A delta's visible text: a string, or from Mistral a list of chunks with thinking among them.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};

/// Read by hand, since an untagged enum would copy every token twice.
pub(super) struct Content(pub String);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Chunk {
    Text {
        text: String,
    },
    #[serde(other)]
    Other,
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrChunks).map(Self)
    }
}

struct TextOrChunks;

impl<'de> Visitor<'de> for TextOrChunks {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or a list of chunks")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<String, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut chunks: A) -> Result<String, A::Error> {
        let mut all = String::new();
        while let Some(chunk) = chunks.next_element()? {
            if let Chunk::Text { text } = chunk {
                all.push_str(&text);
            }
        }
        Ok(all)
    }
}
