//! When to send a failed request again.

mod gate;

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use output_runtime::provider::{Fault, ProviderError};
use tokio::time::{Instant, sleep};

pub(crate) use self::gate::Gate;
use crate::later;

/// How many more tries a reply gets for rate limits while the server accepts other requests. There
/// is a bound because some servers give a 429 to a request that is too large ever to pass.
const SPARE_TRIES: u32 = 8;
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// How hard to try after a rate limit or a transient failure. No other failure is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    /// The most tries for one reply, the first included. The default is 4, and 1 never retries.
    ///
    /// A reply that meets a rate limit again, while the server is accepting other requests, has up to
    /// 8 more. A connection that closes with no response at all is most likely a stale one, so the
    /// request is sent again at once, up to twice, within the same try.
    pub attempts: u32,
    /// The first wait, unless the server names one above zero. It doubles each time, and a random
    /// part of it is added. The default is half a second.
    pub first_wait: Duration,
    /// The most waiting for one reply. A wait that would pass it is an error at once. Waiting for a
    /// turn under a rate limit does not count while the server is accepting other requests. The
    /// default is a minute.
    pub total_wait: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        let first_wait = Duration::from_millis(500);
        Self { attempts: 4, first_wait, total_wait: Duration::from_mins(1) }
    }
}

/// The tries and the time that one reply has left.
pub(crate) struct Tries<'a> {
    retry: &'a Retry,
    gate: &'a Gate,
    pub deadline: Instant,
    /// The gate's gap when the latest try passed it.
    gap: Duration,
    last_limited: Option<Instant>,
    failures: u32,
    spare: u32,
    waited: Duration,
    backoff: Option<ExponentialBackoff>,
}

impl<'a> Tries<'a> {
    pub fn new(retry: &'a Retry, gate: &'a Gate, total_timeout: Duration) -> Self {
        Self {
            retry,
            gate,
            deadline: later(Instant::now(), total_timeout),
            gap: Duration::ZERO,
            last_limited: None,
            failures: 0,
            spare: SPARE_TRIES,
            waited: Duration::ZERO,
            backoff: None,
        }
    }

    /// Waits until the next try may be sent.
    pub async fn wait_for_turn(&mut self) -> Result<(), ProviderError> {
        self.gap = self.gate.pass(self.retry.total_wait, self.deadline).await?;
        Ok(())
    }

    /// Waits after a failure, or gives the error back if there is to be no other try.
    pub async fn recover(&mut self, error: ProviderError) -> Result<(), ProviderError> {
        if !matches!(error.fault, Fault::RateLimit | Fault::Transient) {
            return Err(error);
        }
        // Zero is often a short wait rounded down, and would use up every try at once.
        let named = error.retry_after.filter(|wait| !wait.is_zero());
        let wait = named.unwrap_or_else(|| self.back_off());
        // A longer wait is the caller's to handle, and must not shut the provider down.
        let is_limited = error.fault == Fault::RateLimit && wait <= self.retry.total_wait;
        let previous = self.last_limited.take();
        self.last_limited = (error.status == Some(429)).then(Instant::now);
        let others_pass = previous.is_some_and(|time| self.gate.has_accepted_since(time));
        // A request that has been refused again while others passed may be at fault itself. If each
        // of its ever longer waits widened the gap, a few such requests would hold up all the rest.
        let is_suspect = others_pass || self.spare < SPARE_TRIES;
        if is_limited && (named.is_some() || !is_suspect) {
            let gap = if is_suspect { Duration::ZERO } else { self.gap };
            self.gate.slow_down(gap, wait, self.retry.first_wait, &error);
        }
        if is_limited && others_pass && self.spare > 0 {
            self.spare -= 1;
            if named.is_some() {
                self.waited = Duration::ZERO;
            }
        } else {
            self.failures += 1;
        }
        self.waited = self.waited.saturating_add(wait);
        if self.failures >= self.retry.attempts
            || self.waited > self.retry.total_wait
            || later(Instant::now(), wait) >= self.deadline
        {
            return Err(error);
        }
        tracing::debug!(%error, ?wait, "a request failed");
        sleep(wait).await;
        Ok(())
    }

    fn back_off(&mut self) -> Duration {
        let first = self.retry.first_wait;
        let steps = self.backoff.get_or_insert_with(|| {
            let steps = ExponentialBuilder::new().with_jitter().without_max_times();
            steps.with_min_delay(first).with_max_delay(first.max(LONGEST_BACKOFF)).build()
        });
        steps.next().unwrap_or(LONGEST_BACKOFF)
    }
}
