use std::collections::HashSet;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, Stream, StreamExt};

use super::queue::{ProbeRound, Queue, Taken};
use super::{Options, Outcome, PoolItem, PoolProgress, repeated_key};
use crate::agent::{Question, Run};
use crate::driver::{Name, with_tokio};
use crate::error::Cause;
use crate::{Error, StorageError};

/// Replayed items never wait, so after this many outcomes timers and other tasks are given a turn.
const OUTCOMES_BETWEEN_YIELDS: usize = 32;

/// A pool's outcomes, as they finish. Dropping it stops the work in hand.
#[must_use = "nothing is sent until the stream is polled"]
pub struct PoolStream<'r, T, R, I> {
    queue: Queue<I>,
    options: Options<'r, T, R>,
    running: FuturesUnordered<BoxFuture<'r, (Outcome<R>, Option<ProbeRound>)>>,
    /// The first reply has begun, so the provider has the shared prefix in its cache.
    warm: Arc<AtomicBool>,
    /// Only the keys that the caller gave, so that memory stays flat without them.
    keys: HashSet<String>,
    progress: PoolProgress,
    since_yield: usize,
    pub(super) stopped: Option<Error>,
    /// The outcome that stopped the pool. It is given last.
    stopper: Option<Outcome<R>>,
    /// Why the latest paid reply is not stored.
    unstored: Option<StorageError>,
}

impl<'r, T: Send + 'r, R: Send + 'r, I: Iterator<Item: Into<PoolItem>>> PoolStream<'r, T, R, I> {
    pub(super) fn new(items: I, options: Options<'r, T, R>) -> Self {
        let (least, most) = items.size_hint();
        Self {
            queue: Queue::new(items, options.agent.model().layer.is_some()),
            options,
            running: FuturesUnordered::new(),
            warm: Arc::default(),
            keys: HashSet::new(),
            progress: PoolProgress {
                total: most.filter(|&most| most == least),
                ..Default::default()
            },
            since_yield: 0,
            stopped: None,
            stopper: None,
            unstored: None,
        }
    }

    /// The next outcome. If the pool has [`stopped`](Self::stopped), the last is the one that stopped it.
    pub async fn next(&mut self) -> Option<Outcome<R>> {
        StreamExt::next(self).await
    }

    /// The failure that stopped the pool, or that kept its last replies from being stored.
    pub fn stopped(&self) -> Option<&Error> {
        self.stopped.as_ref()
    }

    /// The items that never began, in order. A pool that meets failures reads ahead in its input.
    pub fn into_unstarted(self) -> impl Iterator<Item = PoolItem> {
        self.queue.into_rest()
    }

    /// Starts as many items as there is room for, and says whether it started any.
    fn fill(&mut self) -> bool {
        let width = if self.warm.load(Ordering::Relaxed) { self.options.concurrency } else { 1 };
        let before = self.running.len();
        while self.stopped.is_none()
            && self.running.len() < width
            && let Some(taken) = self.queue.next()
        {
            let fork = self.fork(taken);
            self.running.push(fork);
        }
        self.running.len() > before
    }

    fn fork(
        &mut self,
        Taken { item, sample, probe }: Taken,
    ) -> BoxFuture<'r, (Outcome<R>, Option<ProbeRound>)> {
        let (index, key) = (item.index, item.key().into_owned());
        let is_repeat = item.key.clone().is_some_and(|key| !self.keys.insert(key));
        let distinct = if is_repeat { Err(repeated_key(&key)) } else { Ok(()) };
        let mut checks = self.options.checks.clone();
        for refine in &self.options.item_refines {
            let (refine, item) = (refine.clone(), item.clone());
            checks.refine(move |value| refine(value, &item).into_result());
        }
        let mut question = Question::new(item.input, checks);
        question.choices = item.choices;
        question.name = Name { key: Some(key.clone()), sample };
        let (agent, warm) = (self.options.agent.handle(), self.warm.clone());
        let call = async move {
            distinct?;
            let mut run = Run::start(agent, question)?;
            run.next().await;
            warm.store(true, Ordering::Relaxed);
            run.finish().await
        };
        // A refine that panics on one value must not cost the others theirs.
        let caught = AssertUnwindSafe(call).catch_unwind();
        let result = caught.map(|caught| caught.unwrap_or_else(|_| Err(Cause::Panicked.into())));
        result.map(move |result| (Outcome { index, key, result }, probe)).boxed()
    }

    /// Gives the outcome back, unless it stops the pool.
    fn tally(&mut self, outcome: Outcome<R>, probe: Option<ProbeRound>) -> Option<Outcome<R>> {
        self.warm.store(true, Ordering::Relaxed);
        self.progress.done += 1;
        self.progress.failed += usize::from(outcome.result.is_err());
        self.progress.usage = self.progress.usage + outcome.usage();
        (self.options.progress)(self.progress);
        if let Ok(reply) = &outcome.result
            && (reply.unstored.is_some()
                || reply.record.attempts.iter().any(|attempt| !attempt.replayed))
        {
            self.unstored.clone_from(&reply.unstored);
        }
        if self.stopped.is_some() || !self.queue.must_stop(outcome.error(), probe) {
            return Some(outcome);
        }
        self.stopped = outcome.error().map(Error::without_record);
        self.stopper.replace(outcome)
    }
}

/// Nothing in it is pinned in place.
impl<T, R, I> Unpin for PoolStream<'_, T, R, I> {}

impl<'r, T: Send + 'r, R: Send + 'r, I: Iterator<Item: Into<PoolItem>>> Stream
    for PoolStream<'r, T, R, I>
{
    type Item = Outcome<R>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let pool = self.get_mut();
        while pool.since_yield < OUTCOMES_BETWEEN_YIELDS {
            pool.fill();
            let polled = with_tokio(pool.running.next()).poll_unpin(context);
            match polled {
                Poll::Ready(Some((outcome, probe))) => {
                    pool.since_yield += 1;
                    if let Some(outcome) = pool.tally(outcome, probe) {
                        return Poll::Ready(Some(outcome));
                    }
                }
                Poll::Ready(None) => {
                    pool.stopped = pool.stopped.take().or(pool.unstored.take().map(Error::from));
                    return Poll::Ready(pool.stopper.take());
                }
                // That poll may have begun the first reply.
                Poll::Pending if pool.fill() => {}
                Poll::Pending => return Poll::Pending,
            }
        }
        pool.since_yield = 0;
        context.waker().wake_by_ref();
        Poll::Pending
    }
}

impl<T, R, I> fmt::Debug for PoolStream<'_, T, R, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PoolStream")
            .field("progress", &self.progress)
            .field("stopped", &self.stopped)
            .finish_non_exhaustive()
    }
}
