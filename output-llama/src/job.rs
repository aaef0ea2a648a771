//! One reply in the making: its tokens, its place in the grammar, and its listener.

use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llguidance::Matcher;
use llguidance::toktrie::{SimpleVob, TokenId};
use output_runtime::provider::{Event, Finish, Message, ProviderError, Request, Stop, Usage};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::brevity::Brevity;
use crate::expected::Expected;
use crate::grammar::Grammars;
use crate::outbox::{CallsBegin, Outbox};
use crate::prompt::Prompter;
use crate::sampler::{Sampler, candidates, mix};
use crate::thought::Thought;
use crate::transcript::{Transcript, repeats};
use crate::vocabulary::Vocabulary;
use crate::{request_error, setup_error};

type Item = Result<Event, ProviderError>;

/// A request in owned form, on its way to the model's thread.
pub struct Order {
    transcript: Transcript,
    expected: Option<Expected>,
    sampler: Sampler,
    max_tokens: Option<u32>,
    pub events: UnboundedSender<Item>,
}

impl Order {
    pub fn new(request: Request<'_>) -> Result<(Self, UnboundedReceiver<Item>), ProviderError> {
        if request
            .messages()
            .any(|message| matches!(message, Message::User(turn) if turn.images().len() > 0))
        {
            return Err(request_error("the `llama:` provider can't look at images"));
        }
        if !request.settings.extra.is_empty() {
            return Err(setup_error("the `llama:` provider has no `extra` fields"));
        }
        let (events, listener) = unbounded_channel();
        let order = Self {
            transcript: Transcript::new(&request),
            expected: Expected::new(&request),
            sampler: Sampler::new(request.settings, repeats(request.turn)),
            max_tokens: request.settings.max_tokens,
            events,
        };
        Ok((order, listener))
    }
}

/// Turns orders into jobs.
pub struct Intake {
    vocabulary: Arc<Vocabulary>,
    prompter: Prompter,
    grammars: Grammars,
    context: usize,
}

impl Intake {
    /// `context` is the most tokens that a prompt and its reply may have together.
    pub fn new(model: &Arc<LlamaModel>, context: usize) -> Result<Self, String> {
        let template = model
            .chat_template(None)
            .map_err(|_| "it has no chat template: use a chat or instruct model")?;
        let vocabulary = Arc::new(Vocabulary::new(model.clone())?);
        let prompter = Prompter::new(vocabulary.clone(), &template.as_c_str().to_string_lossy())?;
        Ok(Self { grammars: Grammars::new(vocabulary.clone())?, vocabulary, prompter, context })
    }

    /// The order's job, unless the order is over already: dropped, refused, or answered by its grammar alone.
    pub fn accept(&mut self, order: Order) -> Option<Job> {
        let events = Some(order.events.clone()).filter(|events| !events.is_closed())?;
        let mut job = self.prepare(order).map_err(|error| events.send(Err(error))).ok()?;
        let progress = job.write_forced();
        job.report(progress);
        (!job.over).then_some(job)
    }

    fn prepare(&mut self, order: Order) -> Result<Job, ProviderError> {
        let tokens = self.prompter.encode(&order.transcript, self.context)?;
        let room = self.context - tokens.len();
        let limit = match order.max_tokens {
            Some(max) if max as usize <= room => Limit::Reply(max as usize),
            _ => Limit::Context(self.context),
        };
        Ok(Job {
            outbox: Outbox::new(
                order.expected.as_ref().map_or(CallsBegin::Nowhere, Expected::calls_begin),
                order.expected.as_ref().and_then(Expected::terminal),
            ),
            allowed: order.expected.is_none().then(|| self.vocabulary.prose_tokens()),
            matcher: order.expected.map(|expected| self.grammars.start(expected)).transpose()?,
            thought: order.transcript.thinks.then(|| Thought::new(&self.vocabulary)),
            thinking: 0,
            brevity: Brevity::default(),
            prompt: tokens.len(),
            tokens,
            decoded: 0,
            sampled: 0,
            over: false,
            limit,
            sampler: order.sampler,
            vocabulary: self.vocabulary.clone(),
            events: order.events,
        })
    }
}

#[derive(Clone, Copy)]
enum Limit {
    Reply(usize),
    Context(usize),
}

/// `Some` once the reply has ended.
type Progress = Result<Option<Stop>, ProviderError>;

pub struct Job {
    /// The prompt, then the reply so far.
    pub tokens: Vec<TokenId>,
    pub prompt: usize,
    /// How many of the prompt's tokens were decoded for this job, and not found in the cache.
    pub decoded: usize,
    pub sampled: usize,
    pub over: bool,
    pub sampler: Sampler,
    limit: Limit,
    matcher: Option<Matcher>,
    /// What the grammar allows next.
    allowed: Option<SimpleVob>,
    /// While there is one, the grammar has not started.
    thought: Option<Thought>,
    /// How many tokens were thinking.
    thinking: usize,
    brevity: Brevity,
    outbox: Outbox,
    vocabulary: Arc<Vocabulary>,
    events: UnboundedSender<Item>,
}

impl Job {
    pub fn is_dropped(&self) -> bool {
        self.events.is_closed()
    }

    /// Writes the token that `logits` choose, and all that the grammar forces after it.
    pub fn advance(&mut self, logits: &[f32]) {
        self.sampled += 1;
        let allowed =
            self.thought.as_ref().map(|thought| &thought.allowed).or(self.allowed.as_ref());
        let candidates = candidates(logits, allowed);
        let progress = match self.sampler.pick(&candidates, self.tokens.len()) {
            Some(token) if self.thought.is_some() => self.think(token),
            Some(token) => {
                let likely = candidates.iter().map(|&(token, _)| token);
                let closing = self.matcher.as_mut().and_then(|matcher| {
                    self.brevity.closing(
                        &self.tokens[self.prompt..],
                        token,
                        likely,
                        matcher,
                        &self.vocabulary,
                    )
                });
                self.write(closing.unwrap_or(token))
                    .and_then(|stop| if stop.is_some() { Ok(stop) } else { self.write_forced() })
            }
            None => Err(setup_error("the model's output is not a number: its file is damaged")),
        };
        self.report(progress);
    }

    pub fn fail(&mut self, error: ProviderError) {
        self.report(Err(error));
    }

    fn think(&mut self, token: TokenId) -> Progress {
        let ending =
            self.thought.as_mut().and_then(|thought| thought.ending(token, &self.vocabulary));
        if ending.is_some() {
            self.thought = None;
        }
        for token in ending.unwrap_or_else(|| vec![token]) {
            if self.reached_limit().is_none() {
                self.tokens.push(token);
                self.thinking += 1;
            }
        }
        self.write_forced()
    }

    fn write(&mut self, token: TokenId) -> Progress {
        if self.vocabulary.ends_reply(token) {
            return Ok(Some(Stop::Done));
        }
        if let Some(matcher) = &mut self.matcher {
            matcher.consume_token(token).map_err(grammar_failed)?;
        }
        self.tokens.push(token);
        self.outbox.push(&self.vocabulary.bytes(token));
        Ok(self.matcher.as_ref().is_some_and(Matcher::is_stopped).then_some(Stop::Done))
    }

    /// Writes tokens until the model has a choice to make, or the reply ends.
    fn write_forced(&mut self) -> Progress {
        let mut forced = Vec::new().into_iter();
        loop {
            if let Some(limit) = self.reached_limit() {
                return Ok(Some(Stop::CutOff(limit.into())));
            }
            let (Some(matcher), None) = (&mut self.matcher, &self.thought) else { return Ok(None) };
            if forced.len() == 0 {
                forced = matcher.compute_ff_tokens().into_iter();
            }
            let token = match forced.next() {
                Some(token) => token,
                None => {
                    let allowed =
                        self.allowed.insert(matcher.compute_mask_or_eos().map_err(grammar_failed)?);
                    match allowed.first_bit_set() {
                        Some(only) if allowed.num_set() == 1 => only as TokenId,
                        _ => return Ok(None),
                    }
                }
            };
            if let Some(stop) = self.write(token)? {
                return Ok(Some(stop));
            }
        }
    }

    fn reached_limit(&self) -> Option<String> {
        match self.limit {
            Limit::Reply(max) => (self.tokens.len() - self.prompt >= max)
                .then(|| format!("the limit of {max} tokens")),
            Limit::Context(size) => {
                (self.tokens.len() >= size).then(|| format!("the context size of {size} tokens"))
            }
        }
    }

    fn report(&mut self, progress: Progress) {
        for event in [self.outbox.take_text(), self.outbox.take_arguments()].into_iter().flatten() {
            let _ = self.events.send(Ok(event));
        }
        let Some(mut end) = progress.transpose() else { return };
        if let Ok(stop) = &mut end {
            // Ids come from the whole conversation, so they differ between turns and repeat with a seed.
            let first_id = self.tokens.iter().fold(0, |hash, &token| mix(hash ^ u64::from(token)));
            for event in self.outbox.take_rest(stop, first_id) {
                let _ = self.events.send(Ok(event));
            }
        }
        let usage = Usage {
            cache_writes: 0,
            input: self.prompt as u64,
            // A reply that the grammar wrote alone never touched the cache.
            cached: if self.sampled == 0 {
                0
            } else {
                self.prompt.saturating_sub(self.decoded) as u64
            },
            output: (self.tokens.len() - self.prompt) as u64,
            thinking: self.thinking as u64,
        };
        tracing::debug!(
            usage.input,
            usage.cached,
            usage.output,
            sampled = self.sampled,
            "finished a reply"
        );
        let _ = self.events.send(end.map(|stop| Event::Finish(Finish::new(stop, usage))));
        self.over = true;
    }
}

fn grammar_failed(cause: impl std::fmt::Display) -> ProviderError {
    request_error(format!("the schema's grammar failed: {cause}"))
}
