use std::time::Duration;

use output_core::{Issues, Repair};

use crate::agent::Version;
use crate::provider::{
    AssistantTurn, Message, Native, Stop, ToolCall, ToolResult, Usage, UserTurn,
};

/// A value that passed every check, and how it came about.
#[derive(Clone, Debug)]
pub struct Reply<T> {
    /// The value, or its captured text. For a prose agent, the text.
    pub data: T,
    /// What the model wrote: its text, or its arguments to the terminal.
    pub text: String,
    /// The model ended in prose and not on its terminal, so `data` is that prose, unchecked.
    /// See [`Agent::accept_free_text`](crate::Agent::accept_free_text).
    pub free_text: bool,
    /// Every attempt, rejected ones included.
    pub record: Record,
    /// The history that the model saw.
    pub(crate) after: Version,
}

/// Everything that happened in one call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The model's name.
    pub model: String,
    /// The call's `.key`.
    pub key: Option<String>,
    /// What the caller said.
    pub input: UserTurn,
    /// The name of the tool that ends the turn, if one does.
    pub terminal: Option<String>,
    /// What the provider could not be asked to enforce, and why. The reader enforced it.
    pub fallbacks: Vec<String>,
    /// One for each reply from the model, in order.
    pub attempts: Vec<Attempt>,
}

/// One reply from the model, and what was made of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// What the model wrote.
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
    /// What the reader put right.
    pub repairs: Vec<Repair>,
    /// The model had been told that this was its last turn.
    pub last_turn: bool,
    /// The tokens that it used.
    pub usage: Usage,
    /// From the request to the end of the reply.
    pub elapsed: Duration,
    pub(crate) native: Option<Native>,
}

impl Attempt {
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
    /// The tokens of all attempts.
    pub fn usage(&self) -> Usage {
        self.attempts.iter().map(|attempt| attempt.usage).sum()
    }

    /// The time spent waiting for the model.
    pub fn elapsed(&self) -> Duration {
        self.attempts.iter().map(|attempt| attempt.elapsed).sum()
    }

    /// What enters history: the input, completed tool calls and the accepted reply.
    ///
    /// `moved` says that they will follow another history than the model saw.
    pub(crate) fn kept(&self, mut moved: bool) -> Vec<Message> {
        let mut kept = vec![Message::User(self.input.clone())];
        for attempt in &self.attempts {
            moved |= attempt.last_turn;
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
            kept.push(Message::Assistant(AssistantTurn {
                moved: moved && turn.native.is_some(),
                ..turn
            }));
            kept.extend((!results.is_empty()).then_some(Message::Results(results)));
        }
        kept
    }
}
