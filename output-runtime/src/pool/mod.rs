//! One fork of an agent for each of many items.

mod outcome;
mod running;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use output_core::{Issues, Kind, Verdict};

pub use outcome::{Outcome, Outcomes};
pub use running::PoolStream;

use crate::provider::{Content, Usage};
use crate::{Agent, Error};

/// The input of one fork. Any string converts into one, and so does `(key, input)`.
#[derive(Clone, Debug)]
pub struct PoolItem {
    key: Option<String>,
    input: Content,
}

impl<I: Into<Content>> From<I> for PoolItem {
    fn from(input: I) -> Self {
        Self { key: None, input: input.into() }
    }
}

impl<K: ToString, I: Into<Content>> From<(K, I)> for PoolItem {
    fn from((key, input): (K, I)) -> Self {
        Self { key: Some(key.to_string()), input: input.into() }
    }
}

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
pub struct Pool<'a, T, K: Kind, I> {
    items: I,
    options: Options<'a, T, K>,
}

type SharedRefine<'a, T> = Arc<dyn Fn(&T) -> Issues + Send + Sync + 'a>;

struct Options<'a, T, K: Kind> {
    agent: &'a Agent<T, K>,
    concurrency: usize,
    refines: Vec<SharedRefine<'a, T>>,
    progress: Box<dyn FnMut(PoolProgress) + Send + 'a>,
}

impl<T, K: Kind> Agent<T, K> {
    /// Asks about each item in a fork of this agent. Its prompt and history are the spine that all
    /// forks share, and no fork sees another.
    pub fn pool<I: IntoIterator<Item: Into<PoolItem>>>(
        &self,
        items: I,
    ) -> Pool<'_, T, K, I::IntoIter> {
        let options = Options {
            agent: self,
            concurrency: self.model().provider.capabilities().concurrency.max(1),
            refines: Vec::new(),
            progress: Box::new(|_| {}),
        };
        Pool { items: items.into_iter(), options }
    }
}

impl<'a, T, K: Kind, I: Iterator<Item: Into<PoolItem>>> Pool<'a, T, K, I> {
    /// Sets how many items are worked on at once, at least 1. The default is the provider's.
    pub fn concurrency(mut self, concurrency: usize) -> Self {
        self.options.concurrency = concurrency.max(1);
        self
    }

    /// Adds a check for each item's value.
    pub fn refine<V: Verdict>(mut self, refine: impl Fn(&T) -> V + Send + Sync + 'a) -> Self {
        self.options.refines.push(Arc::new(move |value| refine(value).into_issues()));
        self
    }

    /// Calls `hook` each time that an item finishes.
    pub fn progress(mut self, hook: impl FnMut(PoolProgress) + Send + 'a) -> Self {
        self.options.progress = Box::new(hook);
        self
    }

    /// Yields outcomes as they finish. An item is taken from the input only when there is room for it.
    pub fn stream(self) -> PoolStream<'a, T, K, I> {
        PoolStream::new(self.items, self.options)
    }
}

impl<'a, T, K: Kind<Result<T>: Send>, I: Iterator<Item: Into<PoolItem>>> IntoFuture
    for Pool<'a, T, K, I>
{
    type Output = Outcomes<K::Result<T>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let items: Vec<PoolItem> = self.items.map(Into::into).collect();
        let keys: Vec<_> =
            items.iter().enumerate().map(|(index, item)| item.key_at(index)).collect();
        let mut stream = PoolStream::new(items.into_iter(), self.options);
        Box::pin(async move {
            let mut distinct = HashSet::new();
            if let Some(repeated) = keys.iter().find(|key| !distinct.insert(*key)) {
                stream.stopped = Some(repeated_key(repeated));
            }
            let mut outcomes: Vec<_> = stream.by_ref().collect().await;
            outcomes.sort_unstable_by_key(|outcome| outcome.index);
            // Items start in order, so those that never did are the last.
            if let Some(error) = &stream.stopped {
                let unstarted = keys.into_iter().enumerate().skip(outcomes.len());
                outcomes.extend(unstarted.map(|(index, key)| Outcome {
                    index,
                    key,
                    result: Err(error.clone()),
                }));
            }
            Outcomes::new(outcomes, stream.stopped)
        })
    }
}

impl PoolItem {
    fn key_at(&self, index: usize) -> String {
        self.key.clone().unwrap_or_else(|| index.to_string())
    }
}

fn repeated_key(key: &str) -> Error {
    Error::setup(format!("two items of the pool have the key {key:?}"))
}

impl<T, K: Kind, I> fmt::Debug for Pool<'_, T, K, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("concurrency", &self.options.concurrency)
            .finish_non_exhaustive()
    }
}
