//! Continuous batching: each step packs every live job into one batch.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;

use llama_cpp_2::DecodeError;
use llguidance::toktrie::TokenId;
use output_runtime::provider::{Fault, ProviderError};

use super::cache::{BATCH, Cache, Feed, Seq};
use super::intake::{Intake, Order};
use super::job::Job;
use super::native;

/// The most jobs in one batch.
pub const WIDTH: usize = 32;
/// A job sits out a step if an earlier one is about to decode at least this many tokens that it can share.
const WORTH_WAITING: usize = 4;

struct Live {
    job: Job,
    seq: Seq,
}

/// How many tokens one live job feeds in a step.
struct Portion {
    index: usize,
    count: usize,
    /// A guess at what follows them.
    draft: Vec<TokenId>,
}

pub struct Scheduler<'m> {
    intake: Intake,
    cache: Cache<'m>,
    /// Oldest first.
    live: Vec<Live>,
    /// Jobs that gave up their cells to older ones, oldest first.
    paused: VecDeque<Job>,
    /// The cache ran out, so nothing is admitted until a live job ends.
    full: bool,
    drafts: bool,
}

impl<'m> Scheduler<'m> {
    pub fn new(intake: Intake, cache: Cache<'m>, drafts: bool) -> Self {
        Self { intake, cache, live: Vec::new(), paused: VecDeque::new(), full: false, drafts }
    }

    /// Serves `inbox` until its sender is gone and no job is left.
    pub fn run(mut self, inbox: &Receiver<Order>) {
        while let Ok(first) = inbox.recv() {
            let mut first = Some(first);
            loop {
                let _running = native::delay_exit();
                self.admit(first.take().into_iter().chain(inbox.try_iter()));
                if self.live.is_empty() {
                    break;
                }
                self.step();
                self.retire();
            }
        }
    }

    fn admit(&mut self, mut orders: impl Iterator<Item = Order>) {
        while !self.full && self.live.len() < WIDTH && self.cache.has_idle() {
            let next = self
                .paused
                .pop_front()
                .or_else(|| orders.find_map(|order| self.intake.accept(order, &self.cache)));
            let Some(job) = next else { return };
            if !job.is_dropped() {
                self.live.push(Live { seq: self.cache.claim(reusable(&job), job.asked), job });
            }
        }
    }

    fn step(&mut self) {
        let mut plan = self.plan();
        if self.drafts {
            self.add_draft(&mut plan);
        }
        let feeds = plan.iter().map(|&Portion { index, count, ref draft }| {
            let Live { job, seq } = &self.live[index];
            let unfed = &job.tokens[self.cache.held(*seq)..];
            Feed { seq: *seq, tokens: &unfed[..count], wants_logits: count == unfed.len(), draft }
        });
        match self.cache.decode(&feeds.collect::<Vec<_>>()) {
            Ok(rows) => {
                plan.into_iter().zip(rows).for_each(|(portion, row)| self.advance(portion, row));
            }
            Err(_) if native::is_exiting() => {}
            Err(DecodeError::NoKvCacheSlot) if self.make_room() => {}
            Err(error) => self.fail_all(&native::cause_or(error)),
        }
    }

    /// Lets a job write for as long as the batch has the logits that it needs. The first are at `row`.
    fn advance(&mut self, Portion { index, count, draft }: Portion, row: usize) {
        let Live { job, seq } = &mut self.live[index];
        let fed = self.cache.held(*seq) - draft.len();
        job.decoded += fed.min(job.prompt).saturating_sub(fed - count);
        // A job that keeps its tokens on trial, and adds none, needs the same logits again.
        while !job.over
            && self.cache.matched(*seq, &job.tokens) == job.tokens.len()
            && let Some(ahead) = job.tokens.len().checked_sub(fed)
        {
            job.advance(self.cache.logits(row + ahead));
        }
        job.drafter.learn(draft.len(), self.cache.matched(*seq, &job.tokens).saturating_sub(fed));
        self.cache.cut_back(*seq, if job.over { &job.tokens } else { reusable(job) });
    }

    /// Adds the longest draft that any job has, at the end of the batch.
    ///
    /// Its unused cells then leave no gap. A gap would change the order of some job's cells, and so its rounding.
    fn add_draft(&self, plan: &mut [Portion]) {
        let batch = plan.iter().map(|portion| portion.count).sum();
        let drafts = plan.iter().map(|portion| self.live[portion.index].job.draft(batch));
        let longest = drafts.enumerate().max_by_key(|(_, draft)| draft.len());
        if let Some((at, draft)) = longest.filter(|(_, draft)| !draft.is_empty()) {
            plan[at].draft = draft;
            plan[at..].rotate_left(1);
        }
    }

    /// Shares what the cache has, then divides a batch among the live jobs.
    fn plan(&mut self) -> Vec<Portion> {
        for Live { job, seq } in &self.live {
            if self.cache.held(*seq) < job.prompt {
                self.cache.share(*seq, reusable(job));
            }
        }
        let mut plan: Vec<Portion> = (0..self.live.len())
            .filter(|&index| !self.gains_by_waiting(index, WORTH_WAITING))
            .map(|index| Portion {
                index,
                count: self.wanted(&self.live[index]),
                draft: Vec::new(),
            })
            .collect();
        // Jobs that are writing go first, so that a long prompt doesn't stall them.
        // Those with anything to gain by waiting go last, and only fill the batch up.
        plan.sort_by_cached_key(|&Portion { index, .. }| {
            let Live { job, seq } = &self.live[index];
            (self.cache.held(*seq) < job.prompt, self.gains_by_waiting(index, 1))
        });
        let mut room = BATCH;
        plan.retain_mut(|portion| {
            portion.count = portion.count.min(room);
            room -= portion.count;
            portion.count > 0
        });
        plan
    }

    fn wanted(&self, Live { job, seq }: &Live) -> usize {
        let unfed = job.tokens.len() - self.cache.held(*seq);
        // Rounding depends on a batch's size. A repeat finds all but its last token cached and decodes
        // that one alone, so the first run of a seeded job does the same.
        if job.is_seeded && job.sampled == 0 && unfed > 1 { unfed - 1 } else { unfed }
    }

    /// Whether an earlier job is about to decode the next `count` tokens of this one's prompt.
    fn gains_by_waiting(&self, index: usize, count: usize) -> bool {
        let Live { job, seq } = &self.live[index];
        let held = self.cache.held(*seq);
        let Some(wanted) = reusable(job).get(..held + count) else { return false };
        let will_hold_more = |earlier: &Live| earlier.job.tokens.starts_with(wanted);
        self.cache.shareable && held < job.prompt && self.live[..index].iter().any(will_hold_more)
    }

    /// Evicts a kept conversation, or else pauses the youngest job. One job alone always fits.
    fn make_room(&mut self) -> bool {
        if self.cache.evict() {
            return true;
        }
        let others = self.live.len() > 1;
        let Some(Live { job, seq }) = self.live.pop_if(|_| others) else { return false };
        self.cache.free(seq);
        self.paused.push_front(job);
        self.full = true;
        true
    }

    fn fail_all(&mut self, cause: &str) {
        for Live { mut job, seq } in self.live.drain(..) {
            job.fail(ProviderError::new(
                Fault::Transient,
                format!("llama.cpp could not decode: {cause}"),
            ));
            self.cache.free(seq);
        }
        self.full = false;
    }

    fn retire(&mut self) {
        // A dropped job's cells are kept too, since the loop stops a reply in order to resume it.
        for live in self.live.extract_if(.., |live| live.job.over || live.job.is_dropped()) {
            self.cache.keep(live.seq);
            self.full = false;
        }
    }
}

/// The tokens that may come from the cache. The last is always decoded, for its logits.
fn reusable(job: &Job) -> &[TokenId] {
    &job.tokens[..job.tokens.len() - 1]
}
