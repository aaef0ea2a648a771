//! A budget that is being spent. Times are measured from the start of the call.

use std::time::Duration;

use super::size;
use crate::provider::Usage;
use crate::{Attempt, Budget, Record, Spent};

/// Enough for long research, yet a model that goes in circles is stopped.
const DEFAULT_TURNS: u32 = 32;

pub(super) struct Meter {
    budget: Budget,
    turns: u32,
}

impl Meter {
    pub fn new(budget: Budget, retries: u32) -> Self {
        let turns = budget.turns.unwrap_or(DEFAULT_TURNS.max(retries.saturating_add(1)));
        Self { budget, turns }
    }

    /// When tools must stop, so that a slow last reply still fits.
    pub fn tools_end(&self, record: &Record, latest: &Attempt) -> Option<Duration> {
        let time = self.budget.time?;
        let slowest =
            paid(record).map(|attempt| attempt.elapsed).fold(latest.elapsed, Duration::max);
        Some(time - slowest.saturating_mul(2).clamp(time / 5, time))
    }

    /// Whether the budget has tokens left after the attempt in hand has used these.
    pub fn has_tokens_for(&self, record: &Record, used: Usage) -> bool {
        self.budget
            .tokens
            .is_none_or(|most| tokens_paid(record).saturating_add(used.total()) < most)
    }

    /// The limit that makes the next turn the last, if any does.
    pub fn nearly_spent(&self, record: &Record, now: Duration) -> Option<Spent> {
        if paid(record).count() + 1 >= self.turns as usize {
            return Some(Spent::Turns(self.turns));
        }
        let latest = paid(record).last()?;
        // Each request repeats the one before, with its reply and results.
        let results = latest.results.iter().map(|result| size::of_content(&result.content));
        let next = latest.usage.total().saturating_add(results.sum());
        let is_near =
            |&most: &u64| tokens_paid(record).saturating_add(next.saturating_mul(2)) >= most;
        let is_late = self.tools_end(record, latest).is_some_and(|end| now >= end);
        let time = self.budget.time.filter(|_| is_late).map(Spent::Time);
        self.budget.tokens.filter(is_near).map(Spent::Tokens).or(time)
    }
}

fn paid(record: &Record) -> impl Iterator<Item = &Attempt> {
    record.attempts.iter().filter(|attempt| !attempt.replayed)
}

fn tokens_paid(record: &Record) -> u64 {
    let own = paid(record).map(|attempt| attempt.usage.total());
    own.chain(record.nested().map(tokens_paid)).fold(record.unfinished.total(), u64::saturating_add)
}
