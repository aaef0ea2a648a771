//! When to send a failed request again.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::time::{Instant, sleep};

use super::timeouts::later;
use output_runtime::provider::{Fault, ProviderError};

/// How hard to try after a rate limit or a transient failure. No other failure is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    /// The most tries for one reply, the first included. The default is 4, and 1 never retries.
    ///
    /// A connection that closes with no response at all is most likely a stale one, so the request
    /// is sent again at once, up to twice, within the same try.
    pub attempts: u32,
    /// The first wait, unless the server names one above zero. It doubles each time, and a random
    /// part of it is added. The default is half a second.
    pub first_wait: Duration,
    /// The most waiting for one reply. A wait that would pass it is an error at once. The default
    /// is a minute.
    pub total_wait: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        let first_wait = Duration::from_millis(500);
        Self { attempts: 4, first_wait, total_wait: Duration::from_mins(1) }
    }
}

/// Holds back all of a provider's requests after one of them has met a rate limit.
#[derive(Default)]
pub(super) struct Pause(Mutex<Option<(Instant, ProviderError)>>);

impl Pause {
    fn extend(&self, wait: Duration, cause: &ProviderError) {
        let end = later(Instant::now(), wait);
        let mut pause = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if pause.as_ref().is_none_or(|(old_end, _)| *old_end < end) {
            *pause = Some((end, cause.clone()));
        }
    }

    fn remaining(&self) -> Option<(Duration, ProviderError)> {
        let mut pause = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pause.take_if(|(end, _)| *end <= Instant::now());
        pause.as_ref().map(|(end, cause)| (*end - Instant::now(), cause.clone()))
    }
}

/// The tries and the time that one reply has left.
pub(super) struct Budget<'a> {
    retry: &'a Retry,
    pause: &'a Pause,
    pub deadline: Instant,
    failures: u32,
    waited: Duration,
    backoff: Option<ExponentialBackoff>,
}

impl<'a> Budget<'a> {
    pub(super) fn new(retry: &'a Retry, pause: &'a Pause, total: Duration) -> Self {
        let deadline = later(Instant::now(), total);
        Self { retry, pause, deadline, failures: 0, waited: Duration::ZERO, backoff: None }
    }

    /// Waits until requests may be sent.
    pub(super) async fn admit(&mut self) -> Result<(), ProviderError> {
        while let Some((wait, cause)) = self.pause.remaining() {
            let mut cause = cause;
            cause.retry_after = Some(wait);
            self.wait(wait, cause).await?;
        }
        Ok(())
    }

    /// Waits for the next try, or gives the error back if there is to be none.
    pub(super) async fn recover(&mut self, error: ProviderError) -> Result<(), ProviderError> {
        if !matches!(error.fault, Fault::RateLimit | Fault::Transient) {
            return Err(error);
        }
        // Zero is often a short wait rounded down, and would use up every try at once.
        let named = error.retry_after.filter(|wait| !wait.is_zero());
        let wait = named.unwrap_or_else(|| self.back_off());
        // A longer wait is the caller's to handle, and must not shut the provider down.
        if error.fault == Fault::RateLimit && wait <= self.retry.total_wait {
            self.pause.extend(wait, &error);
        }
        self.failures += 1;
        if self.failures >= self.retry.attempts {
            return Err(error);
        }
        tracing::debug!(%error, ?wait, "a request failed");
        self.wait(wait, error).await
    }

    fn back_off(&mut self) -> Duration {
        const LONGEST_STEP: Duration = Duration::from_secs(30);
        let first = self.retry.first_wait;
        let steps = self.backoff.get_or_insert_with(|| {
            let steps = ExponentialBuilder::new().with_jitter().without_max_times();
            steps.with_min_delay(first).with_max_delay(first.max(LONGEST_STEP)).build()
        });
        steps.next().unwrap_or(LONGEST_STEP)
    }

    async fn wait(&mut self, wait: Duration, cause: ProviderError) -> Result<(), ProviderError> {
        self.waited = self.waited.saturating_add(wait);
        if self.waited > self.retry.total_wait || later(Instant::now(), wait) >= self.deadline {
            return Err(cause);
        }
        sleep(wait).await;
        Ok(())
    }
}
