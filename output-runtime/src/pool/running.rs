use std::collections::HashSet;
use std::fmt;
use std::iter::{Enumerate, Fuse};
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, Stream, StreamExt};
use output_core::Kind;

use super::{Options, Outcome, PoolItem, PoolProgress, repeated_key};
use crate::error::Cause;
use crate::provider::Fault;
use crate::{Error, ErrorKind};

/// This many items in a row that used up their transport retries mean that the provider is down.
const OUTAGE: usize = 32;
/// A rate limit that lasts this long is a spent quota in all but name.
const LONG_WAIT: Duration = Duration::from_mins(5);

/// A pool's outcomes, as they finish. Dropping it stops the work in hand.
#[must_use = "nothing is sent until the stream is polled"]
pub struct PoolStream<'a, T, K: Kind, I> {
    items: Enumerate<Fuse<I>>,
    options: Options<'a, T, K>,
    running: FuturesUnordered<BoxFuture<'a, Outcome<K::Result<T>>>>,
    /// The first reply has begun, so the provider has the spine in its cache.
    warm: Arc<AtomicBool>,
    /// Only the keys that the caller gave, so that memory stays flat without them.
    keys: HashSet<String>,
    progress: PoolProgress,
    failures_in_a_row: usize,
    pub(super) stopped: Option<Error>,
}

impl<'a, T, K: Kind, I: Iterator<Item: Into<PoolItem>>> PoolStream<'a, T, K, I> {
    pub(super) fn new(items: I, options: Options<'a, T, K>) -> Self {
        let (least, most) = items.size_hint();
        Self {
            items: items.fuse().enumerate(),
            options,
            running: FuturesUnordered::new(),
            warm: Arc::default(),
            keys: HashSet::new(),
            progress: PoolProgress {
                total: most.filter(|&most| most == least),
                ..PoolProgress::default()
            },
            failures_in_a_row: 0,
            stopped: None,
        }
    }

    /// The next outcome. `None` once every item has one, or the pool has [`stopped`](Self::stopped).
    pub async fn next(&mut self) -> Option<Outcome<K::Result<T>>> {
        StreamExt::next(self).await
    }

    /// The failure that stopped the pool, if one did. The rest of the input is then left untaken.
    pub fn stopped(&self) -> Option<&Error> {
        self.stopped.as_ref()
    }

    /// Starts as many items as there is room for, and says whether it started any.
    fn fill(&mut self) -> bool {
        let width = if self.warm.load(Ordering::Relaxed) { self.options.concurrency } else { 1 };
        let before = self.running.len();
        while self.stopped.is_none()
            && self.running.len() < width
            && let Some((index, item)) = self.items.next()
        {
            let fork = self.fork(index, item.into());
            self.running.push(fork);
        }
        self.running.len() > before
    }

    fn fork(&mut self, index: usize, item: PoolItem) -> BoxFuture<'a, Outcome<K::Result<T>>> {
        let key = item.key_at(index);
        if item.key.is_some_and(|key| !self.keys.insert(key)) {
            return async move { Outcome { index, result: Err(repeated_key(&key)), key } }.boxed();
        }
        let call = self.options.agent.ask(item.input).key(&key).on_begun(self.warm.clone());
        let call = self
            .options
            .refines
            .iter()
            .cloned()
            .fold(call, |call, refine| call.refine(move |value| refine(value).into_result()));
        // A refine that panics on one value must not cost the others theirs.
        let finish = move |caught: Result<_, _>| Outcome {
            index,
            key,
            result: caught.unwrap_or_else(|_| Err(Error::new(Cause::Panicked, None))),
        };
        AssertUnwindSafe(call).catch_unwind().map(finish).boxed()
    }

    fn tally(&mut self, outcome: &Outcome<K::Result<T>>) {
        self.warm.store(true, Ordering::Relaxed);
        let provider = outcome.error().and_then(Error::provider);
        let is_passing = provider
            .is_some_and(|error| matches!(error.fault, Fault::Transient | Fault::RateLimit));
        self.failures_in_a_row = if is_passing { self.failures_in_a_row + 1 } else { 0 };
        let dooms_all = outcome.error().is_some_and(|error| error.kind() == ErrorKind::Setup)
            || provider.is_some_and(|error| {
                error.fault == Fault::Quota || error.retry_after >= Some(LONG_WAIT)
            })
            || self.failures_in_a_row >= OUTAGE;
        if dooms_all && self.stopped.is_none() {
            self.stopped = outcome.error().map(Error::without_record);
        }
        self.progress.done += 1;
        self.progress.failed += usize::from(outcome.result.is_err());
        self.progress.usage = self.progress.usage + outcome.usage();
        (self.options.progress)(self.progress);
    }
}

/// Nothing in it is pinned in place.
impl<T, K: Kind, I> Unpin for PoolStream<'_, T, K, I> {}

impl<T, K: Kind, I: Iterator<Item: Into<PoolItem>>> Stream for PoolStream<'_, T, K, I> {
    type Item = Outcome<K::Result<T>>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.fill();
        loop {
            match self.running.poll_next_unpin(context) {
                Poll::Ready(outcome) => {
                    return Poll::Ready(outcome.inspect(|outcome| self.tally(outcome)));
                }
                // That poll may have begun the first reply.
                Poll::Pending if self.fill() => {}
                Poll::Pending => return Poll::Pending,
            }
        }
    }
}

impl<T, K: Kind, I> fmt::Debug for PoolStream<'_, T, K, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PoolStream")
            .field("progress", &self.progress)
            .field("stopped", &self.stopped)
            .finish_non_exhaustive()
    }
}
