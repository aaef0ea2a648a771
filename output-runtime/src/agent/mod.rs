//! An agent is a fixed prompt and format, with a history.

mod builder;
mod call;
mod prefix;
mod prompts;
mod receive;
mod run;

use std::fmt;
use std::sync::Arc;

use output_core::{Format, Kind, Plain};

pub use builder::AgentBuilder;
use builder::Config;
pub use call::Call;
use prefix::Prefix;

use crate::Reply;
use crate::provider::{Message, UserTurn};

/// Talks to a model, and gives only replies that are a valid `T`. Made by [`Model::agent`](crate::Model::agent).
pub struct Agent<T, K: Kind = Plain> {
    config: Arc<Config>,
    /// A mistake in the setup is held here, and fails each call.
    prefix: Arc<Result<Prefix, String>>,
    ending: Ending<T, K>,
    history: Vec<Message>,
}

/// How an agent ends its turn.
enum Ending<T, K: Kind> {
    /// The functions are the identity. They show the compiler that `T` and the result are `String`.
    Prose(fn(String) -> T, fn(T) -> K::Result<T>),
    Answer(Format<T, K>),
}

impl<T, K: Kind> Agent<T, K> {
    /// Asks, and keeps the accepted exchange in history. A failed or dropped call changes nothing.
    pub fn send(&mut self, input: impl Into<UserTurn>) -> Call<'_, T, K> {
        Call::new(call::Caller::Keeping(self), input.into())
    }

    /// Asks, and leaves history as it is. Several of these can run at once.
    pub fn ask(&self, input: impl Into<UserTurn>) -> Call<'_, T, K> {
        Call::new(call::Caller::Transient(self), input.into())
    }

    /// Adds the exchange behind a reply from [`ask`](Self::ask) to history.
    pub fn keep<R>(&mut self, reply: &Reply<R>) {
        self.history.extend(reply.record.kept());
    }

    /// The kept messages, oldest first.
    pub fn history(&self) -> &[Message] {
        &self.history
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
