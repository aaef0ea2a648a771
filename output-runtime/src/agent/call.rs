use std::fmt;

use futures_util::future::BoxFuture;
use output_core::{Issues, Kind, Plain, Verdict};

use super::{Agent, run};
use crate::provider::UserTurn;
use crate::{Error, Reply};

/// One question to an agent. Add this turn's options, then await it.
#[must_use = "nothing is sent until the call is awaited"]
pub struct Call<'a, T, K: Kind = Plain> {
    caller: Caller<'a, T, K>,
    question: Question<'a, T>,
}

pub(super) enum Caller<'a, T, K: Kind> {
    Transient(&'a Agent<T, K>),
    Keeping(&'a mut Agent<T, K>),
}

pub(super) type Refine<'a, T> = Box<dyn Fn(&T) -> Issues + Send + Sync + 'a>;

pub(super) struct Question<'a, T> {
    pub input: UserTurn,
    pub key: Option<String>,
    pub refines: Vec<Refine<'a, T>>,
}

impl<'a, T, K: Kind> Call<'a, T, K> {
    pub(super) fn new(caller: Caller<'a, T, K>, input: UserTurn) -> Self {
        Self { caller, question: Question { input, key: None, refines: Vec::new() } }
    }

    /// Names the call in its record.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.question.key = Some(key.into());
        self
    }

    /// Adds a check for this call alone. The schema stays the same, so the cached prefix holds.
    pub fn refine<V: Verdict>(mut self, refine: impl Fn(&T) -> V + Send + Sync + 'a) -> Self {
        self.question.refines.push(Box::new(move |value| refine(value).into_issues()));
        self
    }
}

impl<'a, T, K: Kind> IntoFuture for Call<'a, T, K> {
    type Output = Result<Reply<K::Result<T>>, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            match self.caller {
                Caller::Transient(agent) => run::run(agent, self.question).await,
                Caller::Keeping(agent) => {
                    run::run(agent, self.question).await.inspect(|reply| agent.keep(reply))
                }
            }
        })
    }
}

impl<T, K: Kind> fmt::Debug for Call<'_, T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("input", &self.question.input)
            .field("key", &self.question.key)
            .finish_non_exhaustive()
    }
}
