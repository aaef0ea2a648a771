//! Chooses a pool's next item, and decides when the pool must stop.
//!
//! Failures in a row may mean a provider that is down, or only a run of bad items. To tell which,
//! the pool tries some items from further on, and stops only if those fail too.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::iter::{Enumerate, Fuse};
use std::time::Duration;

use super::PoolItem;
use crate::error::Cause;
use crate::provider::Fault;
use crate::stored::Digest;
use crate::{Error, ErrorKind};

/// After this many failures in a row, as many items from further on are tried.
const PATIENCE: u32 = 16;
/// How far ahead the last of those is, and how much input may be held to get there.
const MAX_ITEMS_AHEAD: usize = 10_000;
const MAX_BYTES_AHEAD: usize = 64 << 20;
/// A rate limit with a wait this long is treated as a spent quota.
const LONG_WAIT: Duration = Duration::from_mins(5);

/// An item that has been taken from the input.
pub(super) struct Taken {
    pub item: PoolItem,
    /// How many equal items with no key came before it, if a memo needs to know.
    pub sample: Option<usize>,
    pub probe: Option<ProbeRound>,
}

/// Marks the items that are tried out of turn after one run of failures.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ProbeRound(u64);

pub(super) struct Queue<I> {
    input: Enumerate<Fuse<I>>,
    ahead: VecDeque<Taken>,
    bytes_ahead: usize,
    samples: Option<HashMap<Digest, usize>>,
    failures_in_a_row: u32,
    round: ProbeRound,
    probes_begun: u32,
    probes_failed: u32,
}

impl<I: Iterator<Item: Into<PoolItem>>> Queue<I> {
    pub fn new(input: I, counts_samples: bool) -> Self {
        Self {
            input: input.fuse().enumerate(),
            ahead: VecDeque::new(),
            bytes_ahead: 0,
            samples: counts_samples.then(HashMap::new),
            failures_in_a_row: 0,
            round: ProbeRound::default(),
            probes_begun: 0,
            probes_failed: 0,
        }
    }

    /// `None` if there is no item left, or none may begin until those in hand have ended.
    pub fn next(&mut self) -> Option<Taken> {
        if self.failures_in_a_row < PATIENCE {
            self.read_ahead(1);
            return self.remove(0);
        }
        if self.probes_begun == PATIENCE {
            return None;
        }
        self.probes_begun += 1;
        // Each probe reaches twice as far. Its item is random, so that the next run tries other ones.
        let reach = self.read_ahead((1 << self.probes_begun).min(MAX_ITEMS_AHEAD));
        let back = if self.probes_begun == PATIENCE {
            0
        } else {
            RandomState::new().hash_one(()) as usize
        };
        let place = reach.checked_sub(1)? - back % reach.div_ceil(2);
        self.remove(place).map(|taken| Taken { probe: Some(self.round), ..taken })
    }

    /// Takes note of how an item ended, and says whether the pool must stop.
    pub fn must_stop(&mut self, error: Option<&Error>, probe: Option<ProbeRound>) -> bool {
        match error.map_or(Blame::Item, blame) {
            Blame::Setup => return true,
            Blame::Item => {
                (self.failures_in_a_row, self.probes_begun, self.probes_failed) = (0, 0, 0);
                self.round.0 += 1;
            }
            Blame::Either => {
                self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
                self.probes_failed += u32::from(probe == Some(self.round));
            }
        }
        self.probes_failed == PATIENCE
    }

    /// The items that never began, in order.
    pub fn into_rest(self) -> impl Iterator<Item = PoolItem> {
        let unread = self.input.map(|(index, item)| PoolItem { index, ..item.into() });
        self.ahead.into_iter().map(|taken| taken.item).chain(unread)
    }

    /// Returns how many of `count` items there are.
    fn read_ahead(&mut self, count: usize) -> usize {
        while self.ahead.len() < count
            && self.bytes_ahead < MAX_BYTES_AHEAD
            && let Some((index, item)) = self.input.next()
        {
            let item = PoolItem { index, ..item.into() };
            let samples = self.samples.as_mut().filter(|_| item.key.is_none());
            let sample = samples.map(|seen| {
                *seen
                    .entry(Digest::of(&(&item.input, &item.choices)))
                    .and_modify(|n| *n += 1)
                    .or_default()
            });
            self.bytes_ahead += bytes(&item);
            self.ahead.push_back(Taken { item, sample, probe: None });
        }
        self.ahead.len().min(count)
    }

    fn remove(&mut self, place: usize) -> Option<Taken> {
        self.ahead.remove(place).inspect(|taken| self.bytes_ahead -= bytes(&taken.item))
    }
}

fn bytes(item: &PoolItem) -> usize {
    item.input.len() + item.input.images().map(|image| image.base64.len()).sum::<usize>()
}

/// What an error says about the other items.
enum Blame {
    /// Nothing: the provider works.
    Item,
    /// No item can succeed.
    Setup,
    Either,
}

fn blame(error: &Error) -> Blame {
    let has_images = error.record().is_some_and(|record| record.input.images().len() > 0);
    match error.cause() {
        Cause::Provider(error) if error.retry_after >= Some(LONG_WAIT) => Blame::Setup,
        Cause::Provider(error) => match error.fault {
            Fault::Request => Blame::Item,
            Fault::Transient | Fault::RateLimit => Blame::Either,
            // A gateway may block single items, with a 403 or a page, and a text model only those with images.
            Fault::Setup if matches!(error.status, Some(200 | 403)) || has_images => Blame::Either,
            Fault::Setup | Fault::Quota => Blame::Setup,
        },
        Cause::Storage(error) if error.is_write() => Blame::Setup,
        Cause::Storage(_) | Cause::NotRecorded(_) => Blame::Either,
        // The server may be hanging.
        Cause::OverBudget(_)
            if error
                .record()
                .is_some_and(|record| record.attempts.iter().all(|attempt| attempt.replayed)) =>
        {
            Blame::Either
        }
        Cause::CallSetup(_) => Blame::Item,
        _ if error.kind() == ErrorKind::Setup => Blame::Setup,
        _ => Blame::Item,
    }
}
