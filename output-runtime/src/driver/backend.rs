//! Where a call's replies and tool results come from: a provider and a toolbox, inside any layer.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use output_core::Choices;
use tracing::Span;

use super::{Running, Toolbox, spans};
use crate::brief::Brief;
use crate::conversation::Prompt;
use crate::error::Cause;
use crate::messages::Messages;
use crate::provider::{Content, Events, Provider, ToolCall};
use crate::{Attempt, Record, StorageError};

/// Serves one call.
pub(crate) trait Backend: Send {
    fn ask(&mut self, prompt: Prompt, record: &Record) -> Result<Replying, Cause>;

    /// Starts the `calls` of an attempt that the record does not have yet.
    fn run(
        &mut self,
        calls: Vec<ToolCall>,
        limit: Option<Duration>,
        attempt: &Attempt,
    ) -> Result<Vec<Running>, StorageError>;

    fn accepted(&mut self, _record: &Record) -> Result<(), StorageError> {
        Ok(())
    }
}

/// A reply that has been started.
pub(crate) struct Replying {
    pub events: Events<'static>,
    pub span: Span,
    /// What came of it before, if it is a replay.
    pub recorded: Option<Attempt>,
}

/// Stands between each of a model's calls and its provider, as a memo does.
pub(crate) trait Layer: Send + Sync {
    fn wrap(&self, call: Identity, live: Live) -> Result<Box<dyn Backend>, Cause>;

    /// Whether the call would be answered without the provider.
    fn knows(&self, call: &Identity) -> bool;
}

/// Watches each of a model's calls, as a log does.
pub(crate) trait Observer: Send + Sync {
    /// An error here stops a call before it is paid for.
    fn ready(&self) -> Result<(), StorageError> {
        Ok(())
    }

    fn ended(&self, record: &Record) -> Result<(), StorageError>;
}

/// All that the user gave for one call.
pub(crate) struct Identity {
    pub provider: Arc<dyn Provider>,
    pub brief: Arc<Brief>,
    pub history: Arc<Messages>,
    pub name: Name,
    pub subject: Subject,
    pub choices: Vec<Choices>,
}

/// Tells apart calls that are otherwise equal.
#[derive(Clone, Debug, Default)]
pub(crate) struct Name {
    pub key: Option<String>,
    /// For a pool's item whose key is only its index: how many equal items came before it.
    pub sample: Option<usize>,
}

/// What a call is about, without the words that the library puts round it.
#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Input(Content),
    /// Another call's input and reply.
    Review(Content, String),
    /// A summary of the history.
    Summary,
}

/// Asks the provider, and runs the tools.
pub(crate) struct Live {
    pub provider: Arc<dyn Provider>,
    pub toolbox: Arc<Toolbox>,
    pub trace_text: bool,
}

self_cell::self_cell! {
    /// A provider's events, together with the request that they borrow.
    struct Generating {
        owner: (Arc<dyn Provider>, Prompt),
        #[not_covariant]
        dependent: Events,
    }
}

impl Backend for Live {
    fn ask(&mut self, prompt: Prompt, _: &Record) -> Result<Replying, Cause> {
        let provider = self.provider.clone();
        let span = spans::chat(provider.name(), &prompt.request(), self.trace_text);
        let mut generating = span.in_scope(|| {
            Generating::new((provider, prompt), |(provider, prompt)| {
                provider.generate(prompt.request())
            })
        });
        let events = stream::poll_fn(move |context| {
            generating.with_dependent_mut(|_, events| events.poll_next_unpin(context))
        });
        Ok(Replying { events: events.boxed(), span, recorded: None })
    }

    fn run(
        &mut self,
        calls: Vec<ToolCall>,
        limit: Option<Duration>,
        _: &Attempt,
    ) -> Result<Vec<Running>, StorageError> {
        Ok(calls.into_iter().map(|call| self.toolbox.run(call, limit, |_| {})).collect())
    }
}
