//! The time limits of a request.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::{Instant, Sleep, sleep_until};

use super::failure::transient;
use output_runtime::provider::ProviderError;

#[derive(Clone, Copy, Debug)]
pub(super) struct Timeouts {
    pub connect: Duration,
    pub idle: Duration,
    pub total: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(10),
            idle: Duration::from_mins(10),
            total: Duration::from_hours(1),
        }
    }
}

/// Addition that can't overflow, even with `Duration::MAX` for "no limit".
pub(super) fn later(start: Instant, by: Duration) -> Instant {
    const TEN_YEARS: Duration = Duration::from_hours(10 * 365 * 24);
    start + by.min(TEN_YEARS)
}

/// Enforces the idle and total limits with one timer, which is moved only when it goes off.
pub(super) struct Watchdog {
    timer: Pin<Box<Sleep>>,
    idle: Duration,
    deadline: Instant,
    waiting_since: Option<Instant>,
}

impl Watchdog {
    pub(super) fn new(idle: Duration, deadline: Instant) -> Self {
        let timer = Box::pin(sleep_until(later(Instant::now(), idle).min(deadline)));
        Self { timer, idle, deadline, waiting_since: None }
    }

    /// Passes on what came from the server, or fails if it has been pending for too long.
    pub(super) fn watch<T>(
        &mut self,
        polled: Poll<T>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<T, ProviderError>> {
        if polled.is_ready() {
            self.waiting_since = None;
            return polled.map(Ok);
        }
        let since = *self.waiting_since.get_or_insert_with(Instant::now);
        loop {
            ready!(self.timer.as_mut().poll(cx));
            let due = later(since, self.idle).min(self.deadline);
            if self.timer.deadline() >= due {
                return Poll::Ready(Err(transient(match due == self.deadline {
                    true => "timed out: the reply took longer than `total_timeout`".into(),
                    false => format!("timed out: the server was silent for {:?}", self.idle),
                })));
            }
            self.timer.as_mut().reset(due);
        }
    }
}
