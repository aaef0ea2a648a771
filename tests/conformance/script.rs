//! What a server is to do, in no vendor's terms.

use serde_json::Value;
use typed_output::Usage;

/// What every reply costs. Each vendor reports it in its own way.
pub const USAGE: Usage =
    Usage { input: 100, cached: 60, cache_writes: 5, output: 30, thinking: 10 };

/// The text of all thinking. It looks like an answer, to catch a client that reads it as one.
pub const THOUGHT: &str = r#"Pondering {"name":"Atlantis","stars":1}"#;

/// The response to one request.
#[derive(Clone)]
pub enum Step {
    Reply(Turn, Delivery),
    Fail(Failure),
    Redirect(String),
}

/// What the model writes.
#[derive(Clone, Default)]
pub struct Turn {
    pub thinks: bool,
    pub text: String,
    pub calls: Vec<(&'static str, Value)>,
    pub end: End,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum End {
    #[default]
    Done,
    CutOff,
    Refused,
    /// A stop reason that no SDK knows yet.
    Unknown,
}

/// How a reply travels. Those that break do so after all the text, where a guess is most tempting.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Whole,
    ByteByByte,
    Error,
    Disconnect,
    Unfinished,
    Stall,
    /// An error, and then a clean ending.
    ErrorThenStop,
    /// The turn's own stop reason, and then a clean ending.
    ThenStop,
}

#[derive(Clone)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    pub header: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    BadKey,
    BadRequest,
    RateLimit,
    /// A rate limit with its wait in the body, as Gemini has it.
    RetryInfo(&'static str),
    Quota,
    Internal,
    Overloaded,
}

pub fn says(text: &str) -> Turn {
    Turn { text: text.into(), ..Turn::default() }
}

pub fn calls(calls: impl IntoIterator<Item = (&'static str, Value)>) -> Turn {
    Turn { calls: calls.into_iter().collect(), ..Turn::default() }
}

pub fn fails(kind: Kind, message: &str) -> Step {
    Step::Fail(Failure { kind, message: message.into(), header: None })
}

pub fn rate_limit(header: &'static str, value: &'static str) -> Step {
    let header = Some((header, value));
    Step::Fail(Failure { kind: Kind::RateLimit, message: "Slow down.".into(), header })
}

impl Turn {
    pub fn after_thinking(self) -> Self {
        Self { thinks: true, ..self }
    }

    pub fn ending(self, end: End) -> Self {
        Self { end, ..self }
    }

    pub fn by(self, delivery: Delivery) -> Step {
        Step::Reply(self, delivery)
    }

    pub fn whole(self) -> Step {
        self.by(Delivery::Whole)
    }
}

/// Text as a stream carries it: a few characters at a time.
pub fn pieces(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(9).map(String::from_iter).collect()
}
