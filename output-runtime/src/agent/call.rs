use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use output_core::{AsyncCheck, AsyncRefine, Issues, Kind, Output, Plain, Verdict};

use super::Agent;
use super::stream::{CallStream, Followed};
use super::watch::{Feed, Watch};
use crate::provider::{Content, Image};
use crate::{Error, Pending, Reply, Review, background};

type Outcome<T, K> = Result<Reply<<K as Kind>::Result<T>>, Error>;

/// One question to an agent. Add this turn's options, then await it, [`wait`](crate::Wait::wait) for it,
/// [`spawn`](Self::spawn) it or [`stream`](Self::stream) it. Any executor can await it.
///
/// `'a` is its borrow of the agent, and `'r` is what its refines borrow.
#[must_use = "nothing is sent until the call is awaited"]
pub struct Call<'a, 'r: 'a, T, K: Kind = Plain> {
    unsent: Option<(Caller<'a, T, K>, Question<'r, T>)>,
    running: Option<BoxFuture<'a, Outcome<T, K>>>,
}

pub(super) enum Caller<'a, T, K: Kind> {
    Transient(&'a Agent<T, K>),
    Keeping(&'a mut Agent<T, K>),
}

impl<T, K: Kind> Caller<'_, T, K> {
    fn agent(&self) -> &Agent<T, K> {
        match self {
            Self::Transient(agent) => agent,
            Self::Keeping(agent) => agent,
        }
    }
}

type Refine<'a, T> = Box<dyn Fn(&T) -> Issues + Send + Sync + 'a>;

pub(super) struct Question<'a, T> {
    pub input: Content,
    pub key: Option<String>,
    pub checks: Checks<'a, T>,
    pub watch: Watch,
    /// It is a part of another call, whose record will hold this one's.
    pub nested: bool,
}

/// The refines of one call.
pub(super) struct Checks<'a, T> {
    pub refines: Vec<Refine<'a, T>>,
    pub async_refines: Vec<AsyncRefine<'a, T>>,
    pub reviewers: Vec<Agent<Review>>,
}

impl<'a, 'r, T, K: Kind> Call<'a, 'r, T, K> {
    pub(super) fn new(caller: Caller<'a, T, K>, input: Content) -> Self {
        let checks =
            Checks { refines: Vec::new(), async_refines: Vec::new(), reviewers: Vec::new() };
        let question =
            Question { input, key: None, checks, watch: Watch::default(), nested: false };
        Self { unsent: Some((caller, question)), running: None }
    }

    /// Names the call in its record and in a memo.
    pub fn key(self, key: impl Into<String>) -> Self {
        self.with(|question| question.key = Some(key.into()))
    }

    /// Shows the model an image with the input.
    pub fn image(self, image: Image) -> Self {
        self.with(|question| question.input.images.push((0, image)))
    }

    /// Adds a check for this call alone. The schema stays the same, so the cached prefix holds.
    pub fn refine<V: Verdict>(self, refine: impl Fn(&T) -> V + Send + Sync + 'r) -> Self {
        self.with(|question| {
            question.checks.refines.push(Box::new(move |value| refine(value).into_issues()))
        })
    }

    /// Adds an async check for this call alone, which sees what the model saw:
    /// `async |value: &T, transcript: &Transcript| ...`. It runs after every other check has passed.
    pub fn refine_async<F>(self, refine: F) -> Self
    where
        T: Send + Sync + 'static,
        F: for<'v> AsyncCheck<'v, T> + Clone + Send + Sync + 'r,
    {
        self.with(|question| question.checks.async_refines.push(AsyncRefine::new(refine)))
    }

    /// Has `checker` judge a reply that passed every other check. Its objection becomes a correction.
    ///
    /// It is shown this call's input and the reply, so its own prompt and history must hold the story.
    pub fn review(self, checker: &Agent<Review>) -> Self {
        self.with(|question| question.checks.reviewers.push(checker.fork()))
    }

    /// Makes this a part of the call with the key `outer`.
    pub(super) fn inside(self, outer: Option<&str>, part: &str) -> Self {
        let key = outer.map_or_else(|| part.into(), |outer| format!("{outer}/{part}"));
        self.with(|question| (question.key, question.nested) = (Some(key), true))
    }

    /// Yields the call's events as they happen, and last the reply that awaiting it would give.
    pub fn stream(self) -> CallStream<'a, T, K>
    where
        T: Output,
    {
        let followed = Followed::of(self.unsent.as_ref().map(|(caller, _)| caller.agent()));
        let feed = Arc::new(Feed::default());
        CallStream::new(
            self.with(|question| question.watch.feed = Some(feed.clone())),
            feed,
            followed,
        )
    }

    /// Sets `flag` once the provider has begun a reply.
    pub(crate) fn on_begun(self, flag: Arc<AtomicBool>) -> Self {
        self.with(|question| question.watch.begun = Some(flag))
    }

    /// A call that has begun can't take an option, so it fails rather than skip a check.
    fn with(mut self, option: impl FnOnce(&mut Question<'r, T>)) -> Self {
        match &mut self.unsent {
            Some((_, question)) => option(question),
            None => self.running = None,
        }
        self
    }
}

impl<T: 'static, K: Kind<Result<T>: Send>> Call<'_, 'static, T, K> {
    /// Starts the call on another thread, from the history as it is now, and frees the agent.
    ///
    /// The exchange of a [`send`](Agent::send) enters history when you take its reply. Refines must
    /// own what they use: write `move |value| ...`.
    pub fn spawn(self) -> Pending<Outcome<T, K>> {
        let Some((caller, question)) = self.unsent else {
            return Pending::spawn(async { Err(begun()) });
        };
        let (fork, history) = (caller.agent().fork(), caller.agent().history.clone());
        let keeps = matches!(caller, Caller::Keeping(_));
        Pending::spawn(async move { fork.answer(question, keeps).await }).on_taken(move |outcome| {
            outcome.iter().filter(|_| keeps).for_each(|reply| history.keep(reply));
        })
    }
}

fn begun() -> Error {
    Error::setup("a call that had begun was given an option, or was spawned")
}

impl<T, K: Kind> Future for Call<'_, '_, T, K> {
    type Output = Outcome<T, K>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if let Some((caller, question)) = self.unsent.take() {
            self.running = Some(Box::pin(async move {
                match caller {
                    Caller::Transient(agent) => agent.answer(question, false).await,
                    Caller::Keeping(agent) => {
                        agent.answer(question, true).await.inspect(|reply| agent.keep(reply))
                    }
                }
            }));
        }
        match &mut self.running {
            Some(running) => background::with_tokio(|| running.poll_unpin(context)),
            None => Poll::Ready(Err(begun())),
        }
    }
}

impl<T, K: Kind> fmt::Debug for Call<'_, '_, T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("begun", &self.unsent.is_none()).finish_non_exhaustive()
    }
}
