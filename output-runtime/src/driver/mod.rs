//! Runs a [`Conversation`] on Tokio. The clock, the tasks and the sockets are all here.

mod backend;
mod background;
mod blocking;
pub(crate) mod spans;
mod toolbox;

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, JoinAll, join_all};
use output_core::Issues;
use tokio::time::{Instant, timeout_at};
use tracing::{Instrument, Span};

pub(crate) use backend::{Backend, Identity, Layer, Live, Name, Observer, Replying, Subject};
pub(crate) use background::with_tokio;
pub use blocking::{Pending, Wait};
pub(crate) use toolbox::{Running, Toolbox};

use crate::conversation::{Candidate, Conversation, Next, Notice, Verdict};
use crate::error::Cause;
use crate::options::Options;
use crate::provider::{Event, Events, Fault, ProviderError, ToolCall, ToolResult};
use crate::{Record, Spent, StorageError};

const NO_FINAL_EVENT: &str = "the reply ended before its final event";

/// Starts the checks of a candidate. They give its value, unless the verdict is against it.
pub(crate) type Judge<'r, V> =
    Box<dyn Fn(Candidate, &Conversation) -> BoxFuture<'r, (Option<V>, Verdict)> + Send + 'r>;

/// Something that has happened in a call.
pub(crate) enum Progress {
    Heard(Event),
    ToolStarted(ToolCall),
    ToolFinished(ToolResult),
    Noticed(Notice),
}

/// One call. All its state is in here, so a future of [`next`](Self::next) can be dropped at any time.
pub(crate) struct Driver<'r, V> {
    conversation: Conversation,
    backend: Box<dyn Backend>,
    judge: Judge<'r, V>,
    work: Work<'r, V>,
    unreported: VecDeque<Progress>,
    /// Why the reply that is arriving can't pass.
    hopeless: Option<Issues>,
    value: Option<V>,
    started: Instant,
    time: Option<Duration>,
    trace_text: bool,
}

enum Work<'r, V> {
    /// A step waits here until all before it is reported, so a caller who stops then pays for no more.
    Due(Next),
    Asking(Events<'static>, Span),
    Running(JoinAll<Running>),
    Checking(BoxFuture<'r, (Option<V>, Verdict)>),
    Ended(Option<Cause>),
}

/// How a call came out.
pub(crate) struct Ended<V> {
    pub result: Result<V, Cause>,
    pub record: Record,
    pub unstored: Option<StorageError>,
}

impl<'r, V> Driver<'r, V> {
    pub fn new(
        mut conversation: Conversation,
        backend: Box<dyn Backend>,
        judge: Judge<'r, V>,
        options: &Options,
        started: Instant,
    ) -> Self {
        Self {
            work: Work::Due(conversation.ask(started.elapsed())),
            conversation,
            backend,
            judge,
            unreported: VecDeque::new(),
            hopeless: None,
            value: None,
            started,
            time: options.budget.time,
            trace_text: options.trace_text,
        }
    }

    /// The next thing that happens, or `None` once the call has ended.
    pub async fn next(&mut self) -> Option<Progress> {
        while self.unreported.is_empty() && !matches!(self.work, Work::Ended(_)) {
            let settled = self.conversation.record.attempts.len();
            let next = self.advance().await;
            self.unreported.extend(self.conversation.notices.drain(..).map(Progress::Noticed));
            let Some(next) = next else { continue };
            let attempt = match (self.conversation.record.attempts.get(settled), &next) {
                (None, Next::Run { .. } | Next::Check(_)) => Some(&self.conversation.attempt),
                (newly_settled, _) => newly_settled,
            };
            if let (Work::Asking(_, span), Some(attempt)) = (&self.work, attempt) {
                spans::replied(span, attempt, self.trace_text);
            }
            let rejected = self.conversation.record.attempts.get(settled).map(|new| &new.issues);
            if let Some(issues) = rejected.filter(|issues| !issues.is_empty()) {
                tracing::debug!(issues = issues.len(), "rejected a reply");
            }
            self.work = Work::Due(next);
        }
        self.unreported.pop_front()
    }

    /// A reply that turns out to be complete is checked in full instead, for a better correction.
    pub fn abandon_if_more_comes(&mut self, issues: Issues) {
        self.hopeless = Some(issues);
    }

    /// For when [`next`](Self::next) has given `None`.
    pub fn end(mut self) -> Ended<V> {
        let record = self.conversation.record;
        let result = match self.work {
            Work::Ended(Some(cause)) => Err(cause),
            _ => self.value.ok_or_else(|| Cause::Setup("the call ended with no value".into())),
        };
        let unstored = result.is_ok().then(|| self.backend.accepted(&record).err()).flatten();
        Ended { result, record, unstored }
    }

    /// Waits for the work in hand to move on, and gives the next step if that finishes it.
    async fn advance(&mut self) -> Option<Next> {
        let Self { conversation, started, time, .. } = self;
        let now = || started.elapsed();
        match &mut self.work {
            Work::Due(next) => {
                let next = mem::replace(next, Next::Accept);
                self.work = self.begin(next);
                None
            }
            Work::Ended(_) => None,
            Work::Asking(events, span) => {
                let event = in_time(*started, *time, events.next().instrument(span.clone())).await;
                let cut_short = || ProviderError::new(Fault::Transient, NO_FINAL_EVENT);
                let event = match event.map(|event| event.unwrap_or_else(|| Err(cut_short()))) {
                    Ok(Ok(event)) => event,
                    Ok(Err(error)) => {
                        spans::failed(span, format_args!("{:?}", error.fault));
                        return Some(conversation.broke_off(error.into()));
                    }
                    Err(late) => return Some(conversation.broke_off(late)),
                };
                let is_more = matches!(event, Event::Text(_) | Event::Arguments { .. });
                if let Some(issues) = self.hopeless.take().filter(|_| is_more) {
                    return Some(conversation.abandon(issues, now()));
                }
                let is_part = conversation.hears_parts();
                let next = conversation.heard(&event, now);
                // A finish comes after the revision that it brings about.
                let is_finish = matches!(event, Event::Finish(_));
                if is_part {
                    self.unreported.extend(conversation.notices.drain(..).map(Progress::Noticed));
                }
                self.unreported.extend((!is_part || is_finish).then_some(Progress::Heard(event)));
                next
            }
            Work::Running(running) => {
                let results = running.await;
                self.unreported.extend(results.iter().cloned().map(Progress::ToolFinished));
                Some(conversation.tools_ran(results, now()))
            }
            Work::Checking(checking) => {
                let late = |cause| (None, Verdict { failure: Some(cause), ..Verdict::default() });
                let (value, verdict) =
                    in_time(*started, *time, checking).await.unwrap_or_else(late);
                self.value = value;
                Some(conversation.checked(verdict, now()))
            }
        }
    }

    fn begin(&mut self, next: Next) -> Work<'r, V> {
        self.hopeless = None;
        match next {
            Next::Ask(prompt) => match self.backend.ask(prompt, &self.conversation.record) {
                Ok(Replying { events, span, recorded }) => {
                    recorded.into_iter().for_each(|attempt| self.conversation.replaying(attempt));
                    Work::Asking(events, span)
                }
                Err(cause) => Work::Ended(Some(cause)),
            },
            Next::Run { calls, limit } => {
                match self.backend.run(calls.clone(), limit, &self.conversation.attempt) {
                    Ok(running) => {
                        self.unreported.extend(calls.into_iter().map(Progress::ToolStarted));
                        Work::Running(join_all(running))
                    }
                    Err(error) => Work::Ended(Some(error.into())),
                }
            }
            Next::Check(candidate) => Work::Checking((self.judge)(candidate, &self.conversation)),
            Next::Accept => Work::Ended(None),
            Next::Fail(cause) => Work::Ended(Some(cause)),
        }
    }
}

async fn in_time<F: Future>(
    started: Instant,
    time: Option<Duration>,
    work: F,
) -> Result<F::Output, Cause> {
    match time.and_then(|time| Some((time, started.checked_add(time)?))) {
        Some((time, end)) => {
            timeout_at(end, work).await.map_err(|_| Cause::OverBudget(Spent::Time(time)))
        }
        None => Ok(work.await),
    }
}
