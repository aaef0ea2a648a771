use serde::Serialize;
use serde_json::value::RawValue;

use super::{Message, Settings};

/// Everything that a provider needs for one reply.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The system prompt, or empty for none.
    pub system: &'a str,
    /// The agent's kept messages. With `system`, `tools` and `format` they are the stable prefix.
    pub history: &'a [Message],
    /// This call's messages so far: the input, then any attempts, results and corrections.
    pub turn: &'a [Message],
    /// Every tool that the model is told about, the terminal included.
    pub tools: &'a [Signature],
    /// The schema of the agent's answers, if it gives them as text.
    pub format: Option<&'a Signature>,
    /// What this reply may be. It changes from turn to turn, so keep it out of a cached prefix.
    pub expected: Expected<'a>,
    /// Where the reply goes on from, for a provider that [`resumes`](super::Capabilities::resumes).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<&'a Resume>,
    /// A choice among strings is not to be forced on a model that plainly wants another. A provider
    /// that can tell sends the model's own string, and ends with [`Malformed`](super::Stop::Malformed).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open_options: bool,
    /// The options to sample with.
    pub settings: &'a Settings,
}

/// A reply whose start is given. It is an answer or a terminal's arguments, and no tool is on offer.
///
/// Such a reply is never restarted: if it breaks off, end it with the error.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Resume {
    /// The JSON so far, which ends just before a value or just after one. It counts towards
    /// `max_tokens`, and as input. It is in no event, but for the whole call of a terminal.
    pub start: String,
    /// What the next value's JSON must not begin with, since a rejected one did. Each ends inside a
    /// string, or with one.
    pub forbidden: Vec<String>,
    /// The most characters that the next value may have, if a string was rejected for its length.
    pub room: Option<usize>,
}

impl<'a> Request<'a> {
    /// The whole conversation, oldest first.
    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &'a Message> + Clone + use<'a> {
        self.history.iter().chain(self.turn)
    }

    /// The name of the tool that ends the turn, if one does.
    pub fn terminal(&self) -> Option<&'a str> {
        match self.expected {
            Expected::Terminal { terminal, .. } | Expected::TerminalOrProse { terminal, .. } => {
                Some(&terminal.name)
            }
            Expected::Prose { .. } | Expected::Answer { .. } => None,
        }
    }
}

/// The replies that the loop can use, for a provider that holds its model to them.
///
/// `tools` are the ordinary tools that the model may call instead. On a last turn there are none.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields are described once, above")]
pub enum Expected<'a> {
    /// Free text.
    Prose { tools: &'a [Signature] },
    /// Text that follows the format's schema.
    Answer { format: &'a Signature, tools: &'a [Signature] },
    /// A call of the terminal. Don't force that through a vendor's tool choice: current models refuse it.
    Terminal { terminal: &'a Signature, tools: &'a [Signature] },
    /// A call of the terminal, or free text.
    TerminalOrProse { terminal: &'a Signature, tools: &'a [Signature] },
}

/// A named schema: an answer's format, or a tool and its parameters.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Signature {
    /// Matches `[A-Za-z_][A-Za-z0-9_-]{0,63}`.
    pub name: String,
    /// What the model is told about it, or empty.
    pub description: String,
    /// The JSON Schema in the provider's dialect, serialized once so that its bytes never change.
    pub schema: Box<RawValue>,
    /// The schema is within the dialect, so the provider can be asked to enforce it. If not, a tool
    /// takes it as a hint, and a format is left off the wire, since the system prompt has it.
    pub strict: bool,
}
