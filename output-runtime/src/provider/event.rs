use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use super::{Native, ToolCall};

/// One step of a reply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// More of the visible text. Thinking is not part of it.
    Text(String),
    /// More of a call's arguments, for a stream to show. The whole [`Call`](Self::Call) must follow.
    Arguments {
        /// The tool's name.
        tool: String,
        /// The text after that of this call's earlier events.
        text: String,
    },
    /// A whole tool call.
    Call(ToolCall),
    /// The model has taken a step, whose text comes next. Only a provider that
    /// [`resumes`](super::Capabilities::resumes) needs to send these.
    Stepped {
        /// The tokens that the request has used so far, for when it is stopped before its finish.
        usage: Usage,
        /// The natural logarithm of the probability that the model gave to what it picked.
        log_probability: f64,
    },
    /// The reply failed and is being asked for again. Forget its events so far.
    Restart,
    /// The reply is over. A stream that ends without this has failed.
    Finish(Finish),
}

/// How a reply ended, and what it cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finish {
    /// Why the model stopped.
    pub stop: Stop,
    /// The tokens that the reply used.
    pub usage: Usage,
    /// What must be given back with this turn, if it is more than the text and the calls.
    pub native: Option<Native>,
}

impl Finish {
    /// A finish with this reason and cost.
    pub fn new(stop: Stop, usage: Usage) -> Self {
        Self { stop, usage, native: None }
    }
}

/// Why a model stopped writing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It finished its text or its tool calls.
    Done,
    /// It ran into a limit.
    CutOff(Cutoff),
    /// It, or a filter, declined to answer, for this reason.
    Refused(String),
    /// The provider discarded what it wrote as ill-formed, for this reason. It can be corrected.
    Malformed(String),
    /// A stream stopped it, since with these issues it could no longer pass. Its usage is an estimate.
    Abandoned(output_core::Issues),
}

/// The limit that a reply ran into. It displays so as to follow "cut off by".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cutoff {
    /// The most tokens in one reply, with that number if it is known.
    Tokens(Option<u32>),
    /// The model's context, with its size in tokens if it is known.
    Context(Option<u32>),
    /// The format's limit on a reply's bytes.
    Bytes(usize),
    /// The most tool calls in one turn.
    Calls(usize),
    /// The most blank characters in a row.
    Blanks(usize),
    /// Anything else, in the provider's words. A string converts into this.
    Other(String),
}

impl fmt::Display for Cutoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tokens(Some(most)) => write!(f, "the limit of {most} tokens"),
            Self::Tokens(None) => f.write_str("the token limit"),
            Self::Context(Some(size)) => write!(f, "the context size of {size} tokens"),
            Self::Context(None) => f.write_str("the model's context size"),
            Self::Bytes(most) => write!(f, "the limit of {most} bytes"),
            Self::Calls(most) => write!(f, "the limit of {most} tool calls in a turn"),
            Self::Blanks(most) => write!(f, "the limit of {most} blank characters in a row"),
            Self::Other(limit) => f.write_str(limit),
        }
    }
}

impl<S: Into<String>> From<S> for Cutoff {
    fn from(limit: S) -> Self {
        Self::Other(limit.into())
    }
}

/// Token counts, with the same meaning on every provider. End a literal with `..Default::default()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// All prompt tokens, those read from a cache or written to one included.
    pub input: u64,
    /// The part of `input` that came from a cache.
    pub cached: u64,
    /// The part of `input` that was written to a cache, for which some vendors charge more.
    pub cache_writes: u64,
    /// All generated tokens, thinking included.
    pub output: u64,
    /// The part of `output` spent on thinking.
    pub thinking: u64,
}

impl Usage {
    /// Input and output together.
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

/// `120 in (75% cached), 20 out`.
impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = self.cached.saturating_mul(100).checked_div(self.input).unwrap_or(0);
        write!(f, "{} in ({share}% cached), {} out", self.input, self.output)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached),
            cache_writes: self.cache_writes.saturating_add(other.cache_writes),
            output: self.output.saturating_add(other.output),
            thinking: self.thinking.saturating_add(other.thinking),
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Self::add)
    }
}
