use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The caller's input, or a correction.
    User(UserTurn),
    /// What the model wrote.
    Assistant(AssistantTurn),
    /// The results of the calls in the message before, one for each call and in their order.
    Results(Vec<ToolResult>),
}

impl Message {
    /// A message from the caller.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(UserTurn::from(text.into()))
    }

    /// A message in the model's voice.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant(AssistantTurn { text: text.into(), ..AssistantTurn::default() })
    }

    /// The message's text. Tool results have none of their own.
    pub fn text(&self) -> &str {
        match self {
            Self::User(turn) => &turn.text,
            Self::Assistant(turn) => &turn.text,
            Self::Results(_) => "",
        }
    }
}

/// What the caller says. Any string converts into one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UserTurn {
    /// The text.
    pub text: String,
    /// Images to show with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

/// A picture for the model to look at. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// The file, in base64.
    pub base64: Arc<str>,
}

impl Image {
    /// The bytes of an image file, with its media type, such as `image/png`.
    pub fn new(media_type: impl Into<String>, file: impl AsRef<[u8]>) -> Self {
        Self { media_type: media_type.into(), base64: BASE64_STANDARD.encode(file).into() }
    }
}

impl From<String> for UserTurn {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

impl From<&str> for UserTurn {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&&str> for UserTurn {
    fn from(text: &&str) -> Self {
        (*text).into()
    }
}

impl From<&String> for UserTurn {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

/// What the model said in one reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AssistantTurn {
    /// The visible text.
    pub text: String,
    /// The tools that it called.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// What the provider must be given back with this turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Native>,
    /// What comes before `native` is not what the model saw when it wrote it: a rejected attempt
    /// was left out, say. Thinking that is bound to its conversation must not be replayed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moved: bool,
}

/// The parts of a reply that only its provider understands: thinking, signatures, reasoning items.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Native {
    /// Whose they are, such as `anthropic`. Other providers ignore them.
    pub protocol: String,
    /// The parts, in that provider's own form.
    #[serde(with = "crate::stored::json_text")]
    pub json: Arc<RawValue>,
}

impl PartialEq for Native {
    fn eq(&self, other: &Self) -> bool {
        self.protocol == other.protocol && self.json.get() == other.json.get()
    }
}

/// The model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Pairs the call with its result.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as the model wrote them, which may not be valid JSON.
    pub arguments: String,
}

impl ToolCall {
    pub(crate) fn is_to(&self, tool: Option<&str>) -> bool {
        Some(&*self.name) == tool
    }

    /// Some servers send nothing for a call with no arguments.
    pub(crate) fn arguments_or_empty(&self) -> &str {
        if self.arguments.trim().is_empty() { "{}" } else { &self.arguments }
    }
}

/// What goes back to the model for one [`ToolCall`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// The call's id.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The tool's output, or what went wrong.
    pub content: String,
    /// The call failed.
    pub failed: bool,
}
