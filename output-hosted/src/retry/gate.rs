//! Finds the rate that a server allows, and holds all of a provider's requests to it.
//!
//! The gate keeps a gap between requests, which starts at zero. Each refusal widens the gap and each
//! request narrows it a little, so it settles where about one request in fifteen is refused.
//!
//! Requests wait for a time, never for each other: one whose future is not being polled, as on a
//! runtime that has stopped, must not block the rest.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use output_runtime::provider::ProviderError;
use tokio::time::{Instant, sleep_until};

use crate::later;

/// Each request narrows the gap by one part in this many. The gap starts as the same part of the
/// server's wait, so that a stray refusal costs about one more such wait in all.
const NARROWING: u32 = 64;
/// Each refusal widens the gap by one part in this many.
const WIDENING: u32 = 4;
/// A part of a wait this short would send a burst before its first refusal came back, so the gap
/// starts as the whole of it.
const SHORT_WAIT: Duration = Duration::from_millis(10);
/// Timers are no finer than this, so a request may pass this much early.
const TICK: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(crate) struct Gate(Mutex<State>);

#[derive(Default)]
struct State {
    gap: Duration,
    widest_gap: Duration,
    /// When the next request may pass.
    opens: Option<Instant>,
    /// The numbers of the waiting requests, which pass in this order.
    queue: BTreeSet<u64>,
    passed: u64,
    refused: u64,
    last_accepted: Option<Instant>,
    last_refusal: Option<(Instant, ProviderError)>,
}

/// A place in the queue, which is given up when this is dropped.
struct Place<'a>(&'a Gate, u64);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.state().queue.remove(&self.1);
    }
}

impl Gate {
    /// Waits for this request's turn, and returns the gap at which it passed.
    ///
    /// Fails with the latest refusal if the turn would come after `deadline`, or once the server has
    /// accepted nothing for `patience`.
    pub async fn pass(
        &self,
        patience: Duration,
        deadline: Instant,
    ) -> Result<Duration, ProviderError> {
        let arrived = Instant::now();
        let place = Place(self, self.state().join(arrived, patience));
        let mut now = arrived;
        loop {
            let due = {
                let mut state = self.state();
                let opens = state.opens.unwrap_or(now);
                // The gap narrows as those ahead pass, so half of it is the least that each takes.
                let ahead = state.queue.range(..place.1).take(NARROWING as usize).count() as u32;
                let due = later(opens, state.gap.saturating_mul(ahead) / 2);
                if due <= now + TICK {
                    let gap = state.gap;
                    state.opens = Some(later(opens.max(now), gap));
                    state.gap -= gap / NARROWING;
                    state.passed += 1;
                    return Ok(gap);
                }
                let gives_up = later(state.last_accepted.unwrap_or(arrived).max(arrived), patience);
                if let Some((refused, error)) = &state.last_refusal
                    && (due >= deadline || *refused > gives_up)
                {
                    let mut error = error.clone();
                    error.retry_after = Some(due - now);
                    return Err(error);
                }
                due
            };
            sleep_until(due).await;
            now = Instant::now();
        }
    }

    /// Notes a rate limit on a request that passed at `gap`, and will now `wait`. If the server asked
    /// for that wait, every request keeps to it. If not, the gap starts from `first_wait`.
    pub fn slow_down(
        &self,
        gap: Duration,
        wait: Duration,
        first_wait: Duration,
        error: &ProviderError,
    ) {
        let (mut state, now) = (self.state(), Instant::now());
        let is_named = error.retry_after == Some(wait);
        if is_named {
            state.opens = state.opens.max(Some(later(now, wait) + TICK));
        }
        let start = if is_named { wait } else { first_wait };
        let narrowest = (start / NARROWING).max(start.min(SHORT_WAIT));
        state.widest_gap = state.widest_gap.max(wait.saturating_mul(2));
        state.gap = state.gap.saturating_add(gap / WIDENING).max(narrowest).min(state.widest_gap);
        state.refused += 1;
        // A server that has refused every request has no rate to find.
        if state.refused >= state.passed {
            state.gap = Duration::ZERO;
        }
        state.last_refusal = Some((now, error.clone()));
    }

    /// Notes that the server has begun a reply.
    pub fn note_accepted(&self) {
        self.state().last_accepted = Some(Instant::now());
    }

    pub fn has_accepted_since(&self, time: Instant) -> bool {
        self.state().last_accepted > Some(time)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Adds a request to the queue, and returns its number. A gate that was long idle starts afresh.
    fn join(&mut self, now: Instant, long: Duration) -> u64 {
        if self.opens.is_some_and(|opens| now > later(opens, long)) {
            (self.gap, self.widest_gap) = Default::default();
        }
        let number = self.queue.last().map_or(0, |last| last + 1);
        self.queue.insert(number);
        number
    }
}
