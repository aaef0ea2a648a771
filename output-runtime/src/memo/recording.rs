//! The stored form of one call, in format version 2.

use output_core::{Choices, Issues};
use serde::{Deserialize, Serialize};

use super::files::CALLS;
use crate::driver::{Identity, Subject};
use crate::provider::{Content, Event, Finish, Native, Stop, ToolCall, ToolResult, Usage};
use crate::stored::{Digest, is_default};
use crate::{Afresh, Attempt, Redo};

/// How many digits of a digest are enough to find similar files by their names.
const HINT_DIGITS: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Recording {
    pub call: CallId,
    pub turns: Vec<Turn>,
}

/// All that tells one call from another.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CallId {
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub sample: Option<usize>,
    /// The digest of its spine.
    #[serde(skip_serializing_if = "is_default")]
    pub spine: String,
    /// A request for a summary has none.
    #[serde(skip_serializing_if = "is_default")]
    pub input: Option<Content>,
    /// For a review, the reply to `input` that it judges.
    #[serde(skip_serializing_if = "is_default")]
    pub reviewed: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub choices: Vec<Choices>,
}

impl CallId {
    pub fn new(call: &Identity, spine: String) -> Self {
        let (input, reviewed) = match call.subject.clone() {
            Subject::Input(input) => (Some(input), None),
            Subject::Review(input, reply) => (Some(input), Some(reply)),
            Subject::Summary => (None, None),
        };
        // A row's index is no key, since rows move.
        let key = call.name.key.clone().filter(|_| call.name.sample.is_none());
        Self {
            key,
            sample: call.name.sample,
            spine,
            input,
            reviewed,
            choices: call.choices.clone(),
        }
    }

    pub fn label(&self) -> String {
        self.key
            .clone()
            .unwrap_or_else(|| Digest::of(&self.input).to_string()[..HINT_DIGITS].into())
    }

    /// What the names of the files of all calls with its spine have in them.
    pub fn spine_hint(&self) -> String {
        format!("{:.HINT_DIGITS$}-", self.spine)
    }

    pub fn file_name(&self) -> String {
        CALLS.name(&self.label(), format_args!("{}{}", self.spine_hint(), Digest::of(self)))
    }
}

/// One reply, and what came of it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Turn {
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "is_default")]
    pub native: Option<Native>,
    /// The results of ordinary tools. They are missing while those are being run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub results: Vec<ToolResult>,
    #[serde(default, skip_serializing_if = "Issues::is_empty")]
    pub issues: Issues,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_turn: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub afresh: Option<Afresh>,
    /// Only for the record: the text and the calls have the whole value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub redos: Vec<Redo>,
}

impl Turn {
    pub fn new(attempt: &Attempt) -> Self {
        let Attempt { text, calls, stop, usage, native, issues, last_turn, afresh, redos, .. } =
            attempt.clone();
        Self {
            text,
            calls,
            stop,
            usage,
            native,
            results: Vec::new(),
            issues,
            last_turn,
            afresh,
            redos,
        }
    }

    /// The reply's events, and what was made of it.
    pub fn replay(self) -> (Vec<Event>, Attempt) {
        let Self { text, calls, stop, usage, native, issues, last_turn, afresh, redos, .. } = self;
        let (calls, finish) = (calls.into_iter().map(Event::Call), Finish { stop, usage, native });
        let events = [Event::Text(text)].into_iter().chain(calls).chain([Event::Finish(finish)]);
        (events.collect(), Attempt { issues, last_turn, afresh, redos, ..Attempt::blank() })
    }
}
