//! An agent is a fixed prompt, tools and format, with a history.

mod builder;
mod call;
mod compact;
mod config;
mod history;
mod judge;
mod prefix;
mod prompts;
mod receive;
mod reply;
mod run;
mod spans;
mod start;
mod stream;
mod toolbox;
mod watch;

use std::fmt;
use std::sync::Arc;

use output_core::{Format, Kind, Plain};

pub use builder::AgentBuilder;
pub use call::Call;
pub(crate) use config::{Config, Options};
pub(crate) use history::History;
use prefix::Prefix;
pub use reply::Reply;
pub use stream::{CallStream, StreamEvent};

use crate::Model;
use crate::provider::{Content, Message};

/// Talks to a model, and gives only replies that are a valid `T`. Made by [`Model::agent`](crate::Model::agent).
pub struct Agent<T, K: Kind = Plain> {
    pub(crate) config: Arc<Config>,
    /// A mistake in the setup is held here, and fails each call.
    prefix: Arc<Result<Prefix, String>>,
    pub(crate) ending: Ending<T, K>,
    /// The identity, if prose may stand in for a terminal's result.
    free_text: Option<fn(String) -> K::Result<T>>,
    pub(crate) history: History,
}

/// How an agent ends its turn.
pub(crate) enum Ending<T, K: Kind> {
    /// The functions are the identity. They show the compiler that `T` and the result are `String`.
    Prose(fn(String) -> T, fn(T) -> K::Result<T>),
    Answer(Format<T, K>),
    Terminal(Format<T, K>),
}

impl<T, K: Kind> Agent<T, K> {
    /// Asks, and keeps the accepted exchange in history. A failed or dropped call changes nothing.
    pub fn send<'r>(&mut self, input: impl Into<Content>) -> Call<'_, 'r, T, K> {
        Call::new(call::Caller::Keeping(self), input.into())
    }

    /// Asks, and leaves history as it is. Several of these can run at once.
    pub fn ask<'r>(&self, input: impl Into<Content>) -> Call<'_, 'r, T, K> {
        Call::new(call::Caller::Transient(self), input.into())
    }

    /// Adds the exchange behind a reply from [`ask`](Self::ask) to history.
    pub fn keep<R>(&mut self, reply: &Reply<R>) {
        self.history.keep(reply);
    }

    /// Adds messages to history, with no reply.
    pub fn add_messages(&mut self, messages: impl IntoIterator<Item = Message>) {
        self.history.add(messages);
    }

    /// A copy that starts from this history and goes its own way. It shares the cached prefix.
    #[doc(alias = "clone")]
    #[must_use]
    pub fn fork(&self) -> Self {
        let ending = match &self.ending {
            Ending::Prose(wrap, result) => Ending::Prose(*wrap, *result),
            Ending::Answer(format) => Ending::Answer(format.clone()),
            Ending::Terminal(format) => Ending::Terminal(format.clone()),
        };
        let past = self
            .prefix()
            .map_or_else(|_| self.history.now(), |prefix| self.history.under(&prefix.digest));
        Self {
            config: self.config.clone(),
            prefix: self.prefix.clone(),
            ending,
            history: past.into(),
            ..*self
        }
    }

    /// The model that it talks to.
    pub fn model(&self) -> &Model {
        &self.config.model
    }

    /// A copy of the kept messages, oldest first.
    pub fn history(&self) -> Vec<Message> {
        self.history.now().messages.to_vec()
    }

    pub(crate) fn named(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.config).name = Some(name.into());
        self
    }
}

impl<T, K: Kind<Result<T> = String>> Agent<T, K> {
    /// If the model ends in prose and not on its terminal, keeps the prose as the result instead of
    /// correcting it. No refine sees it, and the reply is marked as [`free_text`](Reply::free_text).
    #[must_use]
    pub fn accept_free_text(self) -> Self {
        Self { free_text: Some(std::convert::identity), ..self }
    }
}

impl<T, K: Kind> fmt::Debug for Agent<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("config", &self.config)
            .field("history", &self.history)
            .finish_non_exhaustive()
    }
}
