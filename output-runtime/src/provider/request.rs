use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Message;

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
    /// The tools on offer.
    pub tools: &'a [Signature],
    /// The schema that the reply's text should follow, or `None` for prose.
    pub format: Option<&'a Signature>,
    /// The tool in `tools` that ends the turn, if one does. No reply in `format` is then of use.
    /// Don't force the tool: current models refuse that.
    pub terminal: Option<&'a str>,
    /// A tool in `tools` that is there only to keep the prefix stable, and is of no use in this turn.
    pub withheld: Option<&'a str>,
    /// Whether free text could be accepted. A provider that decodes under a grammar needs to know.
    pub takes_prose: bool,
    /// Whether this is the call's last turn, in which no tool but the terminal is of use.
    pub last_turn: bool,
    /// The options that the user set.
    pub settings: &'a Settings,
}

impl<'a> Request<'a> {
    /// The whole conversation, oldest first.
    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &'a Message> + Clone + use<'a> {
        self.history.iter().chain(self.turn)
    }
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

/// Sampling options. A provider sends only those that are set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The sampling temperature. 0 is greedy.
    pub temperature: Option<f64>,
    /// The sampling seed.
    pub seed: Option<u64>,
    /// The most tokens that one reply may have.
    pub max_tokens: Option<u32>,
    /// Whether a reasoning model may think before it answers.
    pub thinking: Option<bool>,
    /// Vendor-specific fields, merged into the request's body, objects key by key.
    pub extra: serde_json::Map<String, serde_json::Value>,
}
