//! One reply as it is written: its tokens, its limit and its listener.

use std::sync::Arc;

use llguidance::toktrie::{TokenId, TokenizerEnv};
use output_runtime::provider::{Cutoff, Event, Finish, ProviderError, Stop, Usage};

use super::draft::Drafter;
use super::intake::{Listener, Order};
use super::start::Start;
use crate::chat::reply::{CallsBegin, Splitter};
use crate::chat::thinking::Thinking;
use crate::sampling::guide::{Guide, Step};
use crate::sampling::lark::Replies;
use crate::sampling::sampler::{Sampler, mix};
use crate::vocabulary::Vocabulary;

/// `Err` once the reply has ended, so that `?` stops the writing.
type Going = Result<(), Result<Stop, ProviderError>>;

pub struct Job {
    /// The prompt, the reply so far, and then any tokens on trial.
    pub tokens: Vec<TokenId>,
    /// How many of them come before the reply.
    pub asked: usize,
    /// How many of them are input: those, and a resumed reply's start.
    pub prompt: usize,
    /// How many of the prompt's tokens were decoded for this job, and not found in the cache.
    pub decoded: usize,
    /// How often the model has been asked for a token.
    pub sampled: usize,
    pub over: bool,
    /// The caller chose the seed, and expects the same reply again.
    pub is_seeded: bool,
    pub drafter: Drafter,
    on_trial: usize,
    /// Of what the model has picked since the last report.
    log_probability: f64,
    /// The most that `tokens` may hold, and the limit that this comes from.
    limit: (usize, Cutoff),
    context: usize,
    sampler: Sampler,
    guide: Option<Guide>,
    /// Until the thinking ends, the grammar has not started.
    thinking: Option<Thinking>,
    thinking_tokens: usize,
    splitter: Splitter,
    vocabulary: Arc<Vocabulary>,
    listener: Listener,
}

impl Job {
    /// A job that has written all that its grammar forces at the start.
    pub fn start(
        Order { transcript, replies, resume, settings, listener, .. }: Order,
        prompt: Vec<TokenId>,
        start: Option<Start>,
        guide: Option<Guide>,
        context: usize,
        vocabulary: Arc<Vocabulary>,
    ) -> Self {
        let limit = match settings.max_tokens {
            Some(max) if max as usize <= context - prompt.len() => {
                (prompt.len() + max as usize, Cutoff::Tokens(Some(max)))
            }
            _ => (context, Cutoff::Context(Some(context as u32))),
        };
        let mut job = Self {
            asked: prompt.len(),
            prompt: prompt.len(),
            tokens: prompt,
            decoded: 0,
            sampled: 0,
            over: false,
            is_seeded: settings.seed.is_some(),
            drafter: Drafter::new(),
            on_trial: 0,
            log_probability: 0.0,
            limit,
            context,
            sampler: Sampler::new(&settings, resume.as_ref()),
            guide,
            thinking: transcript.thinks.then(Thinking::default),
            thinking_tokens: 0,
            splitter: Splitter::new(
                replies.as_ref().map_or(CallsBegin::Nowhere, Replies::calls_begin),
                replies.as_ref().and_then(Replies::terminal),
                resume.map_or(0, |resume| resume.start.len()),
            ),
            vocabulary,
            listener,
        };
        let going =
            start.map_or(Ok(()), |start| job.write_start(start)).and_then(|()| job.write_forced());
        job.report(going);
        job
    }

    pub fn is_dropped(&self) -> bool {
        self.listener.is_closed()
    }

    /// A guess at the next tokens of free text, for a batch that has `batch` tokens so far.
    pub fn draft(&self, batch: usize) -> Vec<TokenId> {
        let is_in_text =
            self.thinking.is_some() || self.guide.as_ref().is_none_or(Guide::is_in_text);
        if !is_in_text || self.sampled == 0 {
            return Vec::new();
        }
        let (prompt, reply) = self.tokens.split_at(self.asked);
        let draft = self.drafter.draft(prompt, reply, batch).iter().copied();
        let text = draft.take_while(|&token| !self.vocabulary.tok_trie().is_special_token(token));
        text.take(self.limit.0 - self.tokens.len()).collect()
    }

    /// Writes what `logits` choose, and all that the grammar forces after it.
    pub fn advance(&mut self, logits: &[f32]) {
        self.sampled += 1;
        let going = self.write_chosen(logits);
        self.report(going);
    }

    pub fn fail(&mut self, error: ProviderError) {
        self.report(Err(Err(error)));
    }

    fn write_start(&mut self, Start { settled, open, resumed }: Start) -> Going {
        let refused = || Ok(Stop::Malformed("the reply's start does not fit the schema".into()));
        let written = settled.into_iter().try_for_each(|token| self.write(token, false));
        self.prompt = self.tokens.len();
        written.map_err(|end| end.or_else(|_| refused()))?;
        let guide = self.guide.as_mut().ok_or_else(refused)?;
        guide.resumed = resumed;
        guide.accepts(&open).then_some(()).ok_or_else(refused)
    }

    fn write_chosen(&mut self, logits: &[f32]) -> Going {
        let (scores, vocabulary) = (self.sampler.at(self.tokens.len(), logits), &*self.vocabulary);
        let damaged =
            || Err(ProviderError::setup("the model's output is not a number: its file is damaged"));
        if let Some(thinking) = &mut self.thinking {
            let token =
                scores.text(|token| Thinking::allows(token, vocabulary)).ok_or_else(damaged)?;
            let ending = thinking.ending(token, vocabulary);
            self.thinking.take_if(|_| ending.is_some());
            for token in ending.unwrap_or(vec![token]) {
                self.push(token)?;
                self.thinking_tokens += 1;
            }
            return self.write_forced();
        }
        let step = match &mut self.guide {
            Some(guide) => guide.choose(scores),
            None => scores
                .text(|token| vocabulary.is_prose(token))
                .inspect(|&token| self.log_probability = scores.log_probability(token))
                .map(|token| Step::Write(vec![token])),
        };
        if let (Some(guide), Some(Step::Write(_) | Step::Leave(..))) = (&mut self.guide, &step) {
            self.log_probability = std::mem::take(&mut guide.log_probability);
        }
        match step.ok_or_else(damaged)? {
            Step::Try(tokens) => {
                self.replace_trial(tokens.len());
                // A trial may pass `max_tokens`, since a shorter option could still win.
                self.tokens.extend(tokens);
                let full = Stop::CutOff(Cutoff::Context(Some(self.context as u32)));
                (self.tokens.len() <= self.context).then_some(()).ok_or(Ok(full))
            }
            Step::Write(tokens) => {
                self.replace_trial(0);
                tokens.into_iter().try_for_each(|token| self.write(token, true))?;
                self.write_forced()
            }
            Step::Leave(text, stop) => {
                self.splitter.push(text.as_bytes());
                Err(Ok(stop))
            }
        }
    }

    /// Takes back the tokens on trial. The next `count` will be on trial instead.
    fn replace_trial(&mut self, count: usize) {
        self.tokens.truncate(self.tokens.len() - std::mem::replace(&mut self.on_trial, count));
    }

    /// Writes tokens until the model has a choice to make, or the reply ends.
    fn write_forced(&mut self) -> Going {
        while let (Some(guide), None) = (&mut self.guide, &self.thinking) {
            let forced = guide.forced().map_err(Err)?;
            if forced.is_empty() {
                break;
            }
            forced.into_iter().try_for_each(|token| self.write(token, false))?;
        }
        Ok(())
    }

    fn write(&mut self, token: TokenId, picked: bool) -> Going {
        if self.vocabulary.ends_reply(token) {
            return Err(Ok(Stop::Done));
        }
        self.push(token)?;
        self.splitter.push(&self.vocabulary.bytes(token));
        self.guide.as_mut().map_or(Ok(()), |guide| guide.consume(token, picked).map_err(Err))
    }

    fn push(&mut self, token: TokenId) -> Going {
        let (most, cutoff) = &self.limit;
        if self.tokens.len() >= *most {
            return Err(Ok(Stop::CutOff(cutoff.clone())));
        }
        self.tokens.push(token);
        Ok(())
    }

    fn usage(&self) -> Usage {
        // A new reply that the grammar wrote alone never touched the cache.
        let is_untouched = self.sampled == 0 && self.prompt == self.asked;
        let cached = if is_untouched { 0 } else { self.prompt.saturating_sub(self.decoded) };
        Usage {
            input: self.prompt as u64,
            cached: cached as u64,
            output: (self.tokens.len() - self.prompt) as u64,
            thinking: self.thinking_tokens as u64,
            ..Usage::default()
        }
    }

    fn report(&mut self, going: Going) {
        let (usage, log_probability) = (self.usage(), std::mem::take(&mut self.log_probability));
        let send = |event| _ = self.listener.send(Ok(event));
        send(Event::Stepped { usage, log_probability });
        [self.splitter.take_text(), self.splitter.take_arguments()]
            .into_iter()
            .flatten()
            .for_each(send);
        let Err(mut end) = going else { return };
        if let Ok(stop) = &mut end {
            // Ids come from the whole conversation, so they differ between turns and repeat with a seed.
            let first_id = self.tokens.iter().fold(0, |hash, &token| mix(hash ^ u64::from(token)));
            self.splitter.take_rest(stop, first_id).into_iter().for_each(send);
        }
        tracing::debug!(usage.input, usage.cached, usage.output, self.sampled, "finished a reply");
        let _ = self.listener.send(end.map(|stop| Event::Finish(Finish::new(stop, usage))));
        self.over = true;
    }
}
