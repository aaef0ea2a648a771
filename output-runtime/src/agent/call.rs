use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use output_core::{AsyncCheck, Choices, Path, Verdict};

use super::{Agent, Checks, Question, Review, Run};
use crate::driver::with_tokio;
use crate::provider::{Content, Image};
use crate::{Error, Pending, Reply};

/// One question to an agent. Add this turn's options, then await it, [`wait`](crate::Wait::wait) for it,
/// [`spawn`](Self::spawn) it or [`stream`](Self::stream) it. Any executor can await it.
///
/// `'r` is what its refines borrow. A call that is given an option after it was polled starts again.
#[must_use = "nothing is sent until the call is awaited"]
pub struct Call<'r, T, R = T> {
    pub(super) agent: Agent<T, R>,
    question: Question<'r, T>,
    pub(super) keeps: bool,
    running: Option<BoxFuture<'r, Result<Reply<R>, Error>>>,
}

impl<T, R> Agent<T, R> {
    /// Asks, and keeps the accepted exchange in history. A failed or dropped call changes nothing.
    pub fn send<'r>(&mut self, input: impl Into<Content>) -> Call<'r, T, R> {
        Call { keeps: true, ..self.ask(input) }
    }

    /// Asks, and leaves history as it is. Several of these can run at once.
    pub fn ask<'r>(&self, input: impl Into<Content>) -> Call<'r, T, R> {
        let question = Question::new(input.into(), Checks::default());
        Call { agent: self.handle(), question, keeps: false, running: None }
    }
}

impl<'r, T, R> Call<'r, T, R> {
    /// Names the call in its record and in a memo.
    pub fn key(self, key: impl Into<String>) -> Self {
        self.with(|question| question.name.key = Some(key.into()))
    }

    /// Shows the model an image with the input.
    pub fn image(self, image: Image) -> Self {
        self.with(|question| question.input.images.push((0, image)))
    }

    /// Limits the string at `path`, such as `"action.exit"`, to these options for this call alone. The
    /// schema and the cached prefix stay as they are.
    ///
    /// The path need not name a variant or an item: `"party.name"` is every member's name. One that the
    /// type lacks, or no options, fails the call as [`Setup`](crate::ErrorKind::Setup).
    pub fn choices(
        self,
        path: impl Into<Path>,
        options: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        self.with(|question| Choices::set(&mut question.choices, path.into(), options))
    }

    /// Adds a check for this call alone. The schema stays the same, so the cached prefix holds.
    pub fn refine<V: Verdict>(self, refine: impl Fn(&T) -> V + Send + Sync + 'r) -> Self {
        self.with(|question| question.checks.refine(refine))
    }

    /// Adds an async check for this call alone, which sees what the model saw:
    /// `async |value: &T, transcript: &Transcript| ...`. It runs after the other refines have passed.
    pub fn refine_async<F>(self, refine: F) -> Self
    where
        T: Send + Sync + 'static,
        F: for<'v> AsyncCheck<'v, T> + Clone + Send + Sync + 'r,
    {
        self.with(|question| question.checks.refine_async(refine))
    }

    /// Has `checker` judge a reply that passed every other check. Its objection becomes a correction.
    ///
    /// It is shown this call's input and the reply, so its own prompt and history must hold the story.
    pub fn review(self, checker: &Agent<Review>) -> Self {
        self.with(|question| question.checks.review(checker))
    }

    fn with(mut self, option: impl FnOnce(&mut Question<'r, T>)) -> Self {
        option(&mut self.question);
        Self { running: None, ..self }
    }
}

impl<'r, T: Send + 'r, R: 'r> Call<'r, T, R> {
    /// Compacts the history first if it will be kept, since only then is a summary worth its cost.
    pub(super) fn start(
        &self,
    ) -> impl Future<Output = Result<Run<'r, T, R>, Error>> + Send + use<'r, T, R> {
        let (agent, question, keeps) = (self.agent.handle(), self.question.clone(), self.keeps);
        async move {
            let mut unstarted = agent.prepare(&question)?;
            if keeps
                && let Some(threshold) = agent.config.options.compact_at
                && let Err(cause) =
                    Box::pin(agent.compact(threshold, &mut unstarted, &question)).await
            {
                return Err(agent.fail(unstarted, cause));
            }
            Run::from_unstarted(agent, question, unstarted)
        }
    }
}

impl<T: Send + 'static, R: Send + 'static> Call<'static, T, R> {
    /// Starts the call on another thread, from the history as it is now.
    ///
    /// The exchange of a [`send`](Agent::send) enters history when you take its reply. Refines must
    /// own what they use: write `move |value| ...`.
    pub fn spawn(mut self) -> Pending<Result<Reply<R>, Error>> {
        let mut keeper = self.keeps.then(|| self.agent.handle());
        self.agent = self.agent.fork();
        let starting = self.start();
        drop(self);
        Pending::spawn(async { starting.await?.finish().await })
            .on_taken(move |outcome| keep(keeper.as_mut(), outcome))
    }
}

pub(super) fn keep<T, R>(keeper: Option<&mut Agent<T, R>>, outcome: &Result<Reply<R>, Error>) {
    if let (Some(agent), Ok(reply)) = (keeper, outcome) {
        agent.keep(reply);
    }
}

impl<'r, T: Send + 'r, R: 'r> Future for Call<'r, T, R> {
    type Output = Result<Reply<R>, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let call = &mut *self;
        let running = match call.running.take() {
            Some(running) => running,
            None => {
                let starting = call.start();
                async { starting.await?.finish().await }.boxed()
            }
        };
        let outcome = ready!(with_tokio(call.running.insert(running)).poll_unpin(context));
        keep(call.keeps.then_some(&mut call.agent), &outcome);
        Poll::Ready(outcome)
    }
}

impl<T, R> fmt::Debug for Call<'_, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("begun", &self.running.is_some()).finish_non_exhaustive()
    }
}
