//! Reads an input that does not fit the context in overlapping windows, and replies with their merger.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use output_core::{Blueprint, Merged};
use tracing::Span;

use crate::agent::{Checks, Question, Run};
use crate::conversation::Prompt;
use crate::driver::{Backend, Name, Replying, Running, Subject};
use crate::error::Cause;
use crate::provider::{
    Content, Cutoff, Event, Fault, Finish, ProviderError, Stop, ToolCall, Usage,
};
use crate::{Agent, Attempt, Error, Record, Reply, Spent, StorageError};

/// No window is larger, whatever the context. Models miss more in a long text, and replies have limits too.
const LARGEST: usize = 256 << 10;
/// A request this small fails for some other reason than its input's size.
const SMALLEST: usize = 512;
/// A window shares an eighth of itself with the next, and at most this much.
const MOST_OVERLAP: usize = 2048;

/// What came of reading in windows.
#[derive(Default)]
pub(crate) struct WindowLog {
    pub records: Vec<Record>,
    pub failure: Option<Cause>,
}

#[derive(Clone, Default)]
pub(crate) struct SharedWindowLog(Arc<Mutex<Option<WindowLog>>>);

impl SharedWindowLog {
    pub fn is_used(&self) -> bool {
        self.lock().is_some()
    }

    pub fn take(&self) -> WindowLog {
        self.lock().take().unwrap_or_default()
    }

    fn update<T>(&self, change: impl FnOnce(&mut WindowLog) -> T) -> T {
        change(self.lock().get_or_insert_default())
    }

    fn lock(&self) -> MutexGuard<'_, Option<WindowLog>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What it takes to read an agent's input in windows.
#[derive(Clone)]
pub(crate) struct WindowReader {
    /// Makes the agent that reads one window. Most calls never need it.
    pub agent: Arc<dyn Fn() -> Agent<()> + Send + Sync>,
    /// The form of the whole reply.
    pub whole: Arc<Blueprint>,
    /// The whole has no value for an input with nothing in it.
    pub can_decline: bool,
}

/// Asks as `usual` does, unless the input turns out to be too long.
pub(crate) struct Windowed {
    pub usual: Box<dyn Backend>,
    pub reader: WindowReader,
    pub name: Name,
    pub log: SharedWindowLog,
}

impl Backend for Windowed {
    fn ask(&mut self, prompt: Prompt, record: &Record) -> Result<Replying, Cause> {
        let (turn, len) = (prompt.turn.clone(), record.input.len());
        let Replying { events, span, recorded } = self.usual.ask(prompt, record)?;
        if recorded.is_some() || len < 2 * SMALLEST || record.input.images().len() > 0 {
            return Ok(Replying { events, span, recorded });
        }
        let (reader, name, log) = (self.reader.clone(), self.name.clone(), self.log.clone());
        let input = Arc::<str>::from(&turn[0].text()[..len]);
        let in_windows = move |size: usize| {
            let windows = Windows {
                agent: (reader.agent)(),
                reader: reader.clone(),
                input: input.clone(),
                name: name.clone(),
                log: log.clone(),
            };
            windows.reply(size).map(stream::iter).flatten_stream().boxed()
        };
        if len > LARGEST {
            return Ok(Replying { events: in_windows(LARGEST), span: Span::none(), recorded });
        }
        let events = events.flat_map(move |event| {
            let cause = match &event {
                Err(error) => Some(Cause::Provider(error.clone())),
                Ok(Event::Finish(Finish { stop: Stop::CutOff(limit), .. })) => {
                    Some(Cause::CutOff(limit.clone()))
                }
                Ok(_) => None,
            };
            match cause.as_ref().is_some_and(is_too_long) {
                true => stream::iter([Ok(Event::Restart)]).chain(in_windows(len / 2)).left_stream(),
                false => stream::iter([event]).right_stream(),
            }
        });
        Ok(Replying { events: events.boxed(), span, recorded })
    }

    fn run(
        &mut self,
        calls: Vec<ToolCall>,
        limit: Option<Duration>,
        attempt: &Attempt,
    ) -> Result<Vec<Running>, StorageError> {
        self.usual.run(calls, limit, attempt)
    }

    fn accepted(&mut self, record: &Record) -> Result<(), StorageError> {
        self.usual.accepted(record)
    }
}

struct Windows {
    agent: Agent<()>,
    reader: WindowReader,
    input: Arc<str>,
    name: Name,
    log: SharedWindowLog,
}

/// Each reply, with where its window begins.
type Replies = Result<Vec<(usize, Reply<()>)>, Cause>;

impl Windows {
    async fn reply(self, size: usize) -> Vec<Result<Event, ProviderError>> {
        self.log.update(|_| ());
        match self.merged(size).await {
            Ok(json) => vec![
                Ok(Event::Text(json)),
                Ok(Event::Finish(Finish::new(Stop::Done, Usage::default()))),
            ],
            Err(cause) => {
                self.log.update(|log| log.failure = Some(cause));
                vec![Err(ProviderError::new(Fault::Request, "a window failed"))]
            }
        }
    }

    async fn merged(&self, mut size: usize) -> Result<String, Cause> {
        // The first window goes alone: it finds a size that fits, and puts the prefix in the cache.
        let first = loop {
            let window = windows(&self.input, 0..self.input.len(), size).next().unwrap_or_default();
            match self.read(window).await {
                Err(cause) if is_too_long(&cause) && size >= 2 * SMALLEST => size /= 2,
                outcome => break outcome?,
            }
        };
        let rest = Vec::from_iter(windows(&self.input, 0..self.input.len(), size).skip(1));
        let concurrency = self.agent.model().provider.capabilities().concurrency.max(1);
        let rest =
            stream::iter(rest).map(|window| self.read_or_split(window)).buffered(concurrency);
        let (mut replies, mut merged) = (stream::iter([Ok(first)]).chain(rest), Merged::default());
        let (blueprint, mut tokens) = (self.agent.blueprint()?, 0u64);
        let mut has_nothing = self.reader.can_decline;
        while let Some(next) = replies.next().await {
            for (start, Reply { text, record, .. }) in next? {
                let spans = record
                    .spans
                    .iter()
                    .map(|(path, it)| (path.clone(), start + it.start..start + it.end));
                merged.add(&blueprint, &text, &HashMap::from_iter(spans));
                has_nothing &= record.spans.is_empty();
                tokens = tokens.saturating_add(record.usage().total());
                self.log.update(|log| log.records.push(record));
            }
            if let Some(most) =
                self.agent.config.options.budget.tokens.filter(|&most| tokens > most)
            {
                return Err(Cause::OverBudget(Spent::Tokens(most)));
            }
        }
        if has_nothing {
            return Err(Cause::NotFound("no part of the text holds any of its values".into()));
        }
        merged.finish().map(|json| self.reader.whole.wrap(json)).map_err(Cause::Invalid)
    }

    /// Some parts of a text take more tokens than others.
    fn read_or_split(&self, window: Range<usize>) -> BoxFuture<'_, Replies> {
        Box::pin(async move {
            match self.read(window.clone()).await {
                Err(cause) if is_too_long(&cause) && window.len() >= 2 * SMALLEST => {
                    let mut replies = Vec::new();
                    for half in
                        Vec::from_iter(windows(&self.input, window.clone(), window.len() * 5 / 8))
                    {
                        replies.extend(self.read_or_split(half).await?);
                    }
                    Ok(replies)
                }
                outcome => outcome,
            }
        })
    }

    async fn read(&self, window: Range<usize>) -> Replies {
        let (input, part) = (Content::from(&self.input[window.clone()]), format!("{window:?}"));
        let question = Question::new(input.clone(), Checks::default()).inside(
            &self.name,
            &part,
            Subject::Input(input),
        );
        let outcome: Result<_, Error> =
            async { Run::start(self.agent.handle(), question)?.finish().await }.await;
        outcome.map(|reply| vec![(window.start, reply)]).map_err(|error| {
            self.log.update(|log| log.records.extend(error.record().cloned()));
            error.cause().clone()
        })
    }
}

/// Overlapping windows of at most `size` bytes. Each ends after a line if it can, and else after a word.
fn windows(text: &str, whole: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let overlap = (size / 8).min(MOST_OVERLAP);
    let break_before = move |at: usize| {
        let at = text.floor_char_boundary(at);
        let from = text.floor_char_boundary(at.saturating_sub(overlap));
        let last = |sign| text[from..at].rfind(sign).map(|found| from + found + 1);
        last('\n').or_else(|| last(' ')).unwrap_or(at)
    };
    let window = move |start: usize| {
        start..if whole.end - start <= size { whole.end } else { break_before(start + size) }
    };
    let first = window(whole.start);
    std::iter::successors(Some(first), move |last| {
        (last.end < whole.end).then(|| window(break_before(last.end - overlap)))
    })
}

/// Vendors have no common code for this, so their words decide.
fn is_too_long(cause: &Cause) -> bool {
    const WORDS: [&str; 6] =
        ["context", "too long", "too large", "too many tokens", "token count", "input length"];
    let says = |text: &str| WORDS.iter().any(|words| text.to_lowercase().contains(words));
    match cause {
        Cause::Provider(error) => {
            error.fault == Fault::Request && (error.status == Some(413) || says(&error.message))
        }
        Cause::CutOff(Cutoff::Context(_) | Cutoff::Tokens(None)) => true,
        Cause::CutOff(Cutoff::Other(limit)) => says(limit),
        _ => false,
    }
}
