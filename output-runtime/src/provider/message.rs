use std::sync::Arc;

use serde_json::value::RawValue;

use super::Content;

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// The caller's input, or a correction.
    User(Content),
    /// What the model wrote.
    Assistant(AssistantTurn),
    /// The results of the calls in the message before, one for each call and in their order.
    Results(Vec<ToolResult>),
}

impl Message {
    /// A message from the caller.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(text.into().into())
    }

    /// A message in the model's voice.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant(AssistantTurn { text: text.into(), ..AssistantTurn::default() })
    }

    /// The message's text. Tool results have none of their own.
    pub fn text(&self) -> &str {
        match self {
            Self::User(content) => &content.text,
            Self::Assistant(turn) => &turn.text,
            Self::Results(_) => "",
        }
    }

    /// The input that it is, or the content of each of its results.
    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        let (input, results) = match self {
            Self::User(content) => (Some(content), &[][..]),
            Self::Assistant(_) => (None, &[][..]),
            Self::Results(results) => (None, &results[..]),
        };
        input.into_iter().chain(results.iter().map(|result| &result.content))
    }
}

/// What the model said in one reply.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AssistantTurn {
    /// The visible text.
    pub text: String,
    /// The tools that it called.
    pub calls: Vec<ToolCall>,
    /// What the provider must be given back with this turn.
    pub native: Option<Native>,
    /// The messages before this one are not those that the model saw when it wrote it, as when a
    /// rejected attempt was left out. Thinking that is bound to its conversation must not be sent.
    pub moved: bool,
}

/// The parts of a reply that only its provider understands: thinking, signatures, reasoning items.
#[derive(Clone, Debug)]
pub struct Native {
    /// Whose they are, such as `anthropic`. Other providers ignore them.
    pub protocol: String,
    /// The parts, in that provider's own form.
    pub json: Arc<RawValue>,
}

impl PartialEq for Native {
    fn eq(&self, other: &Self) -> bool {
        self.protocol == other.protocol && self.json.get() == other.json.get()
    }
}

/// The model's request to run a tool.
#[derive(Clone, Debug, PartialEq)]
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

    /// This call's result: the tool's output, or what went wrong.
    pub(crate) fn result(&self, outcome: Result<String, String>) -> ToolResult {
        let failed = outcome.is_err();
        let (Ok(text) | Err(text)) = outcome;
        ToolResult { id: self.id.clone(), name: self.name.clone(), content: text.into(), failed }
    }
}

/// What goes back to the model for one [`ToolCall`].
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The call's id.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The tool's output, or what went wrong.
    pub content: Content,
    /// The call failed.
    pub failed: bool,
}
