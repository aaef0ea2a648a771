//! The seam between the agent loop and a model: a neutral request in, neutral events out.

mod content;
mod error;
mod event;
mod message;
mod request;
mod settings;

use output_core::Dialect;

pub use content::{Content, ContentPart, Image};
pub use error::{Fault, ProviderError};
pub use event::{Cutoff, Event, Finish, Stop, Usage};
pub use message::{AssistantTurn, Message, Native, ToolCall, ToolResult};
pub use request::{Expected, Request, Resume, Signature};
pub use settings::Settings;

/// The events of one reply. Dropping the stream must stop the work behind it.
pub type Events<'a> = futures_util::stream::BoxStream<'a, Result<Event, ProviderError>>;

/// A source of model replies.
///
/// A provider only translates. Reading, checking and correcting are the agent's work.
pub trait Provider: Send + Sync + 'static {
    /// Names the model in records, such as `compatible:qwen3`. It must hold no secret.
    fn name(&self) -> &str;

    /// Tells this model from one of the same name on another server, so that they share no memo.
    /// It must hold no secret.
    fn server(&self) -> Option<&str> {
        None
    }

    /// What the provider can do. The answer must not change, since an agent is built on it.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// Starts one reply. The stream ends with [`Event::Finish`] or an error.
    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a>;
}

/// What a provider can do. The default claims nothing, so end a literal with `..Default::default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// The schemas in a [`Request`] are lowered to this dialect.
    pub dialect: Dialect,
    /// The provider shows the schema to the model. If not, the agent puts it in the system prompt.
    pub shows_schema: bool,
    /// The format is a part of the cached prefix, so a request with another would lose that. It goes
    /// without saying if the provider shows the schema.
    pub caches_format: bool,
    /// A request can have both a format and tools. If not, such an agent's answer becomes a tool.
    pub format_with_tools: bool,
    /// Some of its models refuse any temperature, so the library sets none unasked.
    pub refuses_temperature: bool,
    /// How many of a pool's items to work on at once, unless the pool says. The default is 8.
    pub concurrency: usize,
    /// A stream stops a doomed attempt, unless the stream says otherwise. That wins where asking
    /// again costs little more than the correction's own tokens.
    pub fails_early: bool,
    /// The model tends to copy a mistake that it is shown, as small ones do. After two equal
    /// corrections the loop asks it afresh, without its own attempts.
    pub copies_mistakes: bool,
    /// The provider holds each reply to [`Request::expected`], and can go on from the middle of one:
    /// see [`Resume`]. The loop then checks each value as it closes, and has it redone in place.
    pub resumes: bool,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            dialect: Dialect::default(),
            shows_schema: false,
            caches_format: false,
            format_with_tools: false,
            refuses_temperature: false,
            concurrency: 8,
            fails_early: false,
            copies_mistakes: false,
            resumes: false,
        }
    }
}
