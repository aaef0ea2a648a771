//! One event of the stream. There is one for each token, so the two types that are read by hand
//! save a list and a copy each time.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, SeqAccess, Visitor};

use super::reasoning::Detail;
use crate::protocol::openai::Counts;

#[derive(Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub choices: Option<FirstChoice<'a>>,
    pub usage: Option<Box<Counts>>,
    pub x_groq: Option<Groq>,
    pub error: Option<IgnoredAny>,
    /// Only an error has this, from servers that do not wrap it in `error`.
    pub message: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Groq {
    pub usage: Option<Box<Counts>>,
}

#[derive(Deserialize)]
pub(super) struct Choice<'a> {
    index: Option<u32>,
    #[serde(borrow)]
    pub delta: Option<Delta<'a>>,
    pub finish_reason: Option<Box<str>>,
    pub error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Delta<'a> {
    #[serde(borrow)]
    pub content: Option<Content<'a>>,
    pub reasoning_content: Option<Box<str>>,
    pub reasoning_details: Option<Box<[Detail]>>,
    pub refusal: Option<Box<str>>,
    pub tool_calls: Option<Box<[CallPart]>>,
}

#[derive(Deserialize)]
pub(super) struct CallPart {
    pub index: Option<u32>,
    pub id: Option<String>,
    pub function: Option<FunctionPart>,
}

#[derive(Default, Deserialize)]
pub(super) struct FunctionPart {
    pub name: Option<String>,
    pub arguments: Option<String>,
}

/// When several choices were asked for, their chunks come mixed. The one numbered 0 is the reply.
/// It is boxed because moving it out through serde's layers costs more than an allocation.
pub(super) struct FirstChoice<'a>(pub Option<Box<Choice<'a>>>);

impl<'de: 'a, 'a> Deserialize<'de> for FirstChoice<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(None))
    }
}

impl<'de: 'a, 'a> Visitor<'de> for FirstChoice<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of choices")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut choices: A) -> Result<Self, A::Error> {
        while let Some(choice) = choices.next_element::<Box<Choice>>()? {
            if choice.index.unwrap_or(0) == 0 {
                self.0.get_or_insert(choice);
            }
        }
        Ok(self)
    }
}

/// The visible text: a string, or from Mistral a list of parts with thinking among them.
pub(super) struct Content<'a>(pub Cow<'a, str>);

#[derive(Deserialize)]
struct Part {
    r#type: String,
    text: Option<String>,
}

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Cow::default()))
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Content<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or a list of parts")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text.to_owned().into()))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self, E> {
        Ok(Self(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut parts: A) -> Result<Self, A::Error> {
        while let Some(part) = parts.next_element::<Part>()? {
            self.0.to_mut().extend(part.text.filter(|_| part.r#type == "text"));
        }
        Ok(self)
    }
}
