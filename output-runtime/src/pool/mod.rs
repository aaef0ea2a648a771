//! One fork of an agent for each of many items.

mod item;
mod outcome;
mod queue;
mod stream;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use output_core::{AsyncCheck, Issues, Verdict};

pub use item::PoolItem;
pub use outcome::{Outcome, Outcomes};
pub use stream::PoolStream;

use crate::agent::Checks;
use crate::provider::Usage;
use crate::{Agent, Error, Review};

/// How far a pool has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolProgress {
    /// The items that have an outcome.
    pub done: usize,
    /// How many of those failed.
    pub failed: usize,
    /// How many items there are, if the input knows.
    pub total: Option<usize>,
    /// The tokens so far, those of failed items included.
    pub usage: Usage,
}

/// `40 of 96 done, 1 failed`.
impl fmt::Display for PoolProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.total.map(|total| format!(" of {total}")).unwrap_or_default();
        write!(f, "{}{total} done, {} failed", self.done, self.failed)
    }
}

/// Work for many forks of one agent. Await it for all outcomes, or take them from a [`stream`](Self::stream).
#[must_use = "nothing is sent until the pool is awaited or streamed"]
pub struct Pool<'r, T, R, I> {
    items: I,
    options: Options<'r, T, R>,
}

type ItemRefine<'r, T> = dyn Fn(&T, &PoolItem) -> Issues + Send + Sync + 'r;

struct Options<'r, T, R> {
    agent: Agent<T, R>,
    concurrency: usize,
    checks: Checks<'r, T>,
    item_refines: Vec<Arc<ItemRefine<'r, T>>>,
    progress: Box<dyn FnMut(PoolProgress) + Send + 'r>,
}

impl<T, R> Agent<T, R> {
    /// Asks about each item in a fork of this agent. All forks share its prompt and history, and no
    /// fork sees another.
    pub fn pool<'r, I: IntoIterator<Item: Into<PoolItem>>>(
        &self,
        items: I,
    ) -> Pool<'r, T, R, I::IntoIter> {
        let options = Options {
            agent: self.fork(),
            concurrency: self.model().provider.capabilities().concurrency.max(1),
            checks: Checks::default(),
            item_refines: Vec::new(),
            progress: Box::new(|_| {}),
        };
        Pool { items: items.into_iter(), options }
    }
}

impl<'r, T, R, I: Iterator<Item: Into<PoolItem>>> Pool<'r, T, R, I> {
    /// Sets how many items are worked on at once, at least 1. The default is the provider's.
    pub fn concurrency(mut self, concurrency: usize) -> Self {
        self.options.concurrency = concurrency.max(1);
        self
    }

    /// Adds a check for each item's value.
    pub fn refine<V: Verdict>(mut self, refine: impl Fn(&T) -> V + Send + Sync + 'r) -> Self {
        self.options.checks.refine(refine);
        self
    }

    /// Adds a check that also sees the item: `|value, item| ...`.
    pub fn refine_with_item<V: Verdict>(
        mut self,
        refine: impl Fn(&T, &PoolItem) -> V + Send + Sync + 'r,
    ) -> Self {
        self.options
            .item_refines
            .push(Arc::new(move |value, item| refine(value, item).into_issues()));
        self
    }

    /// Adds an async check for each item's value, as [`Call::refine_async`](crate::Call::refine_async) does.
    pub fn refine_async<F>(mut self, refine: F) -> Self
    where
        T: Send + Sync + 'static,
        F: for<'v> AsyncCheck<'v, T> + Clone + Send + Sync + 'r,
    {
        self.options.checks.refine_async(refine);
        self
    }

    /// Has `checker` judge each item's reply, as [`Call::review`](crate::Call::review) does.
    pub fn review(mut self, checker: &Agent<Review>) -> Self {
        self.options.checks.review(checker);
        self
    }

    /// Calls `hook` each time that an item finishes.
    pub fn progress(mut self, hook: impl FnMut(PoolProgress) + Send + 'r) -> Self {
        self.options.progress = Box::new(hook);
        self
    }

    /// Yields outcomes as they finish. An item is taken from the input only when there is room for
    /// it, or to get past a run of failures.
    pub fn stream(self) -> PoolStream<'r, T, R, I>
    where
        T: Send + 'r,
        R: Send + 'r,
    {
        PoolStream::new(self.items, self.options)
    }
}

impl<'r, T: Send + 'r, R: Send + 'r, I: Iterator<Item: Into<PoolItem>>> IntoFuture
    for Pool<'r, T, R, I>
{
    type Output = Outcomes<R>;
    type IntoFuture = BoxFuture<'r, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let items = Vec::from_iter(
            self.items.enumerate().map(|(index, item)| PoolItem { index, ..item.into() }),
        );
        let repeated = repeated(&items);
        let mut stream = PoolStream::new(items.into_iter(), self.options);
        stream.stopped = repeated;
        Box::pin(async move {
            let mut outcomes: Vec<_> = stream.by_ref().collect().await;
            let stopped = stream.stopped.clone();
            if let Some(error) = &stopped {
                outcomes.extend(stream.into_unstarted().map(|item| Outcome {
                    index: item.index,
                    key: item.key().into_owned(),
                    result: Err(error.clone()),
                }));
            }
            outcomes.sort_by_cached_key(|outcome| outcome.index);
            Outcomes::new(outcomes, stopped)
        })
    }
}

fn repeated(items: &[PoolItem]) -> Option<Error> {
    let mut distinct = HashSet::new();
    items.iter().find(|item| !distinct.insert(item.key())).map(|item| repeated_key(&item.key()))
}

fn repeated_key(key: &str) -> Error {
    Error::setup(format!("two items of the pool have the key {key:?}"))
}

impl<T, R, I> fmt::Debug for Pool<'_, T, R, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("concurrency", &self.options.concurrency)
            .finish_non_exhaustive()
    }
}
