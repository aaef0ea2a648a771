use std::time::Duration;

use output_core::{Issues, Repair};

use crate::provider::{Message, Stop, Usage, UserTurn};

/// A value that passed every check, and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply<T> {
    /// The value. For a prose agent, the text.
    pub data: T,
    /// What the model wrote.
    pub text: String,
    /// Every attempt, rejected ones included.
    pub record: Record,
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
    /// One for each reply from the model, in order.
    pub attempts: Vec<Attempt>,
}

/// One reply from the model, and what was made of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// What the model wrote.
    pub text: String,
    /// Why it stopped.
    pub stop: Stop,
    /// Why it was rejected. Empty if it wasn't.
    pub issues: Issues,
    /// What the model was told before its next attempt.
    pub correction: Option<String>,
    /// What the reader put right.
    pub repairs: Vec<Repair>,
    /// The tokens that it used.
    pub usage: Usage,
    /// From the request to the end of the reply.
    pub elapsed: Duration,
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

    /// What enters history when the call is kept. Rejected attempts stay behind.
    pub(crate) fn kept(&self) -> impl Iterator<Item = Message> {
        let accepted = self.attempts.iter().filter(|attempt| attempt.issues.is_empty());
        std::iter::once(Message::User(self.input.clone()))
            .chain(accepted.map(|attempt| Message::assistant(&attempt.text)))
    }
}
