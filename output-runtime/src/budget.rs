use std::fmt;
use std::time::Duration;

/// What one call may spend. Replies that a memo replays spend none of it.
///
/// Near the end of any part of it, the model is told that it has one last turn in which to give
/// its result. After that the call fails with [`ErrorKind::OverBudget`](crate::ErrorKind::OverBudget).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Budget {
    pub(crate) turns: Option<u32>,
    pub(crate) tokens: Option<u64>,
    pub(crate) time: Option<Duration>,
}

impl Budget {
    /// 32 turns, or as many as the retries need, and no other limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most requests to the model, corrections and the last turn included.
    pub fn turns(self, turns: u32) -> Self {
        Self { turns: Some(turns), ..self }
    }

    /// The tokens of all requests, input and output. They are known only afterwards, so the last
    /// turn can go past this.
    pub fn tokens(self, tokens: u64) -> Self {
        Self { tokens: Some(tokens), ..self }
    }

    /// The time for the whole call, with any compaction and review. Tools are stopped early enough
    /// to leave room for the last turn.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }
}

/// The part of a [`Budget`] that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spent {
    /// That many requests.
    Turns(u32),
    /// That many tokens.
    Tokens(u64),
    /// That much time.
    Time(Duration),
}

impl fmt::Display for Spent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Turns(1) => f.write_str("1 turn"),
            Self::Turns(turns) => write!(f, "{turns} turns"),
            Self::Tokens(tokens) => write!(f, "{tokens} tokens"),
            Self::Time(time) => write!(f, "{time:?}"),
        }
    }
}
