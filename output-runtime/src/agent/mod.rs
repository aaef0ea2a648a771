//! An agent is a fixed prompt, tools and format, with a history.

mod builder;
mod call;
mod checks;
mod compact;
mod config;
mod history;
mod plan;
mod reply;
mod review;
mod run;
mod stream;
mod transcript;

use std::fmt;
use std::sync::Arc;

pub use builder::AgentBuilder;
pub use call::Call;
pub(crate) use checks::Checks;
pub(crate) use config::{Config, Ending};
pub(crate) use history::{History, Past};
use plan::Plan;
pub use reply::Reply;
pub use review::Review;
pub(crate) use run::{Question, Run};
pub use stream::{CallStream, StreamEvent};

use crate::provider::Message;
use crate::{Error, Model};

/// Talks to a model, and gives only replies that are a valid `T`. Made by [`Model::agent`].
///
/// `R` is the result: `T` itself, or `String` for a terminal with a capture.
pub struct Agent<T, R = T> {
    pub(crate) config: Arc<Config>,
    /// A mistake in the setup is held here, and fails each call.
    plan: Result<Arc<Plan>, Error>,
    pub(crate) ending: Arc<Ending<T>>,
    capture: Arc<dyn Fn(T) -> R + Send + Sync>,
    /// The identity, if prose may stand in for a terminal's result.
    free_text: Option<fn(String) -> R>,
    pub(crate) history: History,
}

impl<T, R> Agent<T, R> {
    /// Adds the exchange behind a reply from [`ask`](Self::ask) to history.
    pub fn keep<V>(&mut self, reply: &Reply<V>) {
        self.history.keep(&reply.record, &reply.text, &reply.basis);
    }

    /// Adds messages to history, with no reply.
    pub fn add_messages(&mut self, messages: impl IntoIterator<Item = Message>) {
        self.history.add(messages);
    }

    /// Cuts history down to this many of the newest inputs, each with all that followed it.
    pub fn cut_history(&mut self, inputs: usize) {
        self.history.cut(inputs);
    }

    /// Forgets all history.
    pub fn clear_history(&mut self) {
        self.cut_history(0);
    }

    /// A copy that starts from this history and goes its own way. It shares the cached prefix.
    #[doc(alias = "clone")]
    #[must_use]
    pub fn fork(&self) -> Self {
        let past = match &self.plan {
            Ok(plan) => self.history.under(&plan.prefix.digest),
            Err(_) => self.history.now(),
        };
        Self { history: past.into(), ..self.handle() }
    }

    /// The model that it talks to.
    pub fn model(&self) -> &Model {
        &self.config.model
    }

    /// A copy of the kept messages, oldest first.
    pub fn history(&self) -> Vec<Message> {
        self.history.now().messages.to_vec()
    }

    /// The same agent, sharing its history.
    pub(crate) fn handle(&self) -> Self {
        Self {
            config: self.config.clone(),
            plan: self.plan.clone(),
            ending: self.ending.clone(),
            capture: self.capture.clone(),
            free_text: self.free_text,
            history: self.history.clone(),
        }
    }

    pub(crate) fn named(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.config).name = Some(name.into());
        self
    }

    /// Says whether the agent is set up rightly.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.plan.clone().map(drop)
    }
}

impl<T> Agent<T, String> {
    /// If the model ends in prose and not on its terminal, keeps the prose as the result instead of
    /// correcting it. No refine sees it, and the reply is marked as [`free_text`](Reply::free_text).
    #[must_use]
    pub fn accept_free_text(mut self) -> Self {
        if !matches!(*self.ending, Ending::Terminal(_)) {
            self.plan = Err(Error::setup("`accept_free_text` is for an agent with a terminal"));
        }
        Self { free_text: Some(std::convert::identity), ..self }
    }
}

impl<T, R> fmt::Debug for Agent<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("config", &self.config)
            .field("history", &self.history)
            .finish_non_exhaustive()
    }
}
