use std::ops::Range;
use std::time::{Duration, SystemTime};

use output_core::{Choices, Issues, Path, Repair, without_thinking};

use crate::provider::{AssistantTurn, Content, Message, Native, Stop, ToolCall, ToolResult, Usage};
use crate::stored::FormatVersion;

/// Everything that happened in one call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    pub(crate) version: FormatVersion<1>,
    /// The agent's name, if it has one.
    pub agent: Option<String>,
    /// The call's `.key`.
    pub key: Option<String>,
    /// The model's name.
    pub model: String,
    /// A digest of the model, prompt, tools and schema. When it changes, the provider's cache is lost.
    pub prefix: String,
    /// When the call began.
    pub started: SystemTime,
    /// What the caller said.
    pub input: Content,
    /// The options that some strings had in this call. The model was told them after the input.
    pub choices: Vec<Choices>,
    /// The name of the tool that ends the turn, if one does.
    pub terminal: Option<String>,
    /// What the provider could not be asked to enforce, and why. The reader enforced it.
    pub fallbacks: Vec<String>,
    /// The request for a summary, if history was compacted first or that was tried.
    pub compaction: Option<Box<Record>>,
    /// The calls that read an extraction's input in parts, if it was too long. The attempt is then their merger.
    pub windows: Vec<Record>,
    /// One for each reply from the model, in order.
    pub attempts: Vec<Attempt>,
    /// The bytes of the input's text at which each value of an extraction stands.
    pub spans: Vec<(Path, Range<usize>)>,
    /// An estimate of the tokens of replies that broke off or were restarted, which are no attempts.
    pub unfinished: Usage,
    /// Why the call failed, if it did.
    pub error: Option<String>,
}

/// One reply from the model, and what was made of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// What the model wrote. After a redo, this and `calls` hold the whole value, with the new parts in it.
    pub text: String,
    /// The tools that it called.
    pub calls: Vec<ToolCall>,
    /// What each call gave.
    pub results: Vec<ToolResult>,
    /// Why it stopped.
    pub stop: Stop,
    /// Why its answer was rejected. Empty if it wasn't, or if it only called ordinary tools.
    pub issues: Issues,
    /// What the model was told of the issues.
    pub correction: Option<String>,
    /// The values that were written again for this attempt, while the rest was kept.
    pub redos: Vec<Redo>,
    /// What the reader put right.
    pub repairs: Vec<Repair>,
    /// The calls to the checkers that judged it.
    pub reviews: Vec<Record>,
    /// It came from a memo. Its usage is what it cost when it was recorded.
    pub replayed: bool,
    /// The model had been told that this was its last turn.
    pub last_turn: bool,
    /// The model had repeated a mistake, so it was asked without its earlier attempts.
    pub afresh: Option<Afresh>,
    /// The tokens that it used.
    pub usage: Usage,
    /// From the request to the end of the reply.
    pub elapsed: Duration,
    pub(crate) native: Option<Native>,
}

/// One value that the model wrote again.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Redo {
    /// Where it is.
    pub path: Path,
    /// Its JSON before, as far as that had come. Empty if it was missing.
    pub rejected: String,
    /// What was wrong with it.
    pub issues: Issues,
    /// It took no correction, since it was invented text or became a choice among options.
    pub silent: bool,
}

/// The sampling options of an attempt that was asked afresh. They may differ from the agent's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Afresh {
    /// The temperature, or `None` for the provider's own.
    pub temperature: Option<f64>,
    /// The seed, if there was one.
    pub seed: Option<u64>,
}

impl Attempt {
    pub(crate) fn blank() -> Self {
        Self {
            text: String::new(),
            calls: Vec::new(),
            results: Vec::new(),
            stop: Stop::Done,
            issues: Issues::new(),
            correction: None,
            redos: Vec::new(),
            repairs: Vec::new(),
            reviews: Vec::new(),
            replayed: false,
            last_turn: false,
            afresh: None,
            usage: Usage::default(),
            elapsed: Duration::ZERO,
            native: None,
        }
    }

    pub(crate) fn turn(&self) -> AssistantTurn {
        AssistantTurn {
            text: self.text.clone(),
            calls: self.calls.clone(),
            native: self.native.clone(),
            moved: false,
        }
    }
}

impl Record {
    /// The tokens of all attempts, unfinished replies, reviews and compaction.
    pub fn usage(&self) -> Usage {
        let own = self.attempts.iter().map(|attempt| attempt.usage).chain([self.unfinished]);
        own.chain(self.nested().map(Self::usage)).sum()
    }

    /// The time spent waiting for a model.
    pub fn elapsed(&self) -> Duration {
        let times = self
            .attempts
            .iter()
            .map(|attempt| attempt.elapsed)
            .chain(self.nested().map(Self::elapsed));
        times.fold(Duration::ZERO, Duration::saturating_add)
    }

    pub(crate) fn nested(&self) -> impl Iterator<Item = &Self> {
        self.compaction
            .as_deref()
            .into_iter()
            .chain(&self.windows)
            .chain(self.attempts.iter().flat_map(|attempt| &attempt.reviews))
    }

    /// What enters history: the input, completed tool calls and the `accepted` text.
    ///
    /// `moved` says that they will follow another history than the model saw.
    pub(crate) fn kept(&self, accepted: &str, mut moved: bool) -> Vec<Message> {
        let mut kept = vec![Message::User(self.input.clone())];
        moved |= !self.choices.is_empty();
        for attempt in &self.attempts {
            moved |= attempt.last_turn || !attempt.redos.is_empty();
            let (mut turn, mut results) = (attempt.turn(), attempt.results.clone());
            if !attempt.issues.is_empty() {
                moved = true;
                turn.native = None;
                turn.calls.retain(|call| Some(&call.name) != self.terminal.as_ref());
                results.retain(|result| Some(&result.name) != self.terminal.as_ref());
                if turn.calls.is_empty() {
                    continue;
                }
            }
            // Only the accepted attempt gets here with no calls.
            let text =
                if turn.calls.is_empty() { accepted.into() } else { without_thinking(&turn.text) };
            let (text, is_moved) = (text.into_owned(), moved && turn.native.is_some());
            kept.push(Message::Assistant(AssistantTurn { text, moved: is_moved, ..turn }));
            moved |= attempt.correction.is_some();
            kept.extend((!results.is_empty()).then_some(Message::Results(results)));
        }
        kept
    }
}
