//! Calls from code that is not async: wait for one, or look in on it each frame.

use std::fmt;
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::{JoinSet, coop};

use super::background;

/// Gives `.wait()` to whatever can be awaited: `connect(name)`, a call, a pool, a stream's `next()`.
pub trait Wait: IntoFuture + Sized {
    /// Blocks this thread until the result is there. It needs no async runtime of your own.
    fn wait(self) -> Self::Output {
        // Inside a Tokio task, its budget would run out and never be renewed.
        background::blocking(|| pollster::block_on(coop::unconstrained(self.into_future())))
    }
}

impl<F: IntoFuture> Wait for F {}

/// Work that runs on another thread. Made by [`Call::spawn`](crate::Call::spawn).
///
/// Look in on it with [`try_wait`](Self::try_wait), or await it. Dropping it stops the work.
#[must_use = "dropping this stops the work"]
pub struct Pending<T> {
    /// `None` once the result is taken. The mutex is never locked: it lets a game's state be `Sync`.
    result: Option<Mutex<BoxFuture<'static, T>>>,
}

impl<T: Send + 'static> Pending<T> {
    /// Starts any work, such as loading a model. If it panics, so does whatever takes its result.
    pub fn spawn(work: impl IntoFuture<Output = T, IntoFuture: Send + 'static>) -> Self {
        let mut task = JoinSet::new();
        task.spawn_on(work.into_future(), background::runtime().handle());
        let result = async move {
            match task.join_next().await {
                Some(Ok(result)) => result,
                Some(Err(error)) if error.is_panic() => {
                    std::panic::resume_unwind(error.into_panic())
                }
                // Only dropping this cancels the task, since the runtime is never shut down.
                _ => std::future::pending().await,
            }
        };
        Self { result: Some(result.boxed().into()) }
    }

    /// Runs `hook` on the thread that takes the result, as it does so.
    pub(crate) fn on_taken(self, hook: impl FnOnce(&T) + Send + 'static) -> Self {
        Self { result: Some(self.inspect(hook).boxed().into()) }
    }
}

impl<T> Pending<T> {
    /// The result if it is there, and otherwise `None` at once. It gives the result only once.
    pub fn try_wait(&mut self) -> Option<T> {
        self.result.as_ref()?;
        coop::unconstrained(self).now_or_never()
    }
}

/// Like any future, it must not be awaited once it has given its result.
impl<T> Future for Pending<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let result = self.result.as_mut().expect("this `Pending` has already given its result");
        let polled = result.get_mut().unwrap_or_else(PoisonError::into_inner).poll_unpin(context);
        self.result.take_if(|_| polled.is_ready());
        polled
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("taken", &self.result.is_none()).finish()
    }
}
