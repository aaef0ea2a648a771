//! A call, seen while it happens.

use std::collections::{HashSet, VecDeque};
use std::pin::pin;
use std::{fmt, mem};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use output_core::{Change, Issues, Output, Partial, Path, ThinkingFilter, Tracker};

use super::call::keep;
use super::{Agent, Call, Ending, Run};
use crate::conversation::Notice;
use crate::driver::{Progress, with_tokio};
use crate::provider::{Event, ToolCall, ToolResult};
use crate::{Error, Redo, Reply};

/// What a [`CallStream`] yields. Only [`Done`](Self::Done) holds an accepted value.
#[non_exhaustive]
#[expect(
    clippy::large_enum_variant,
    reason = "an event is matched at once, and a box would be in the way"
)]
pub enum StreamEvent<'s, T: Output, R = T> {
    /// The value has grown.
    Partial(&'s Partial<T>),
    /// A list item is finished, and has passed its own rules and refines.
    #[non_exhaustive]
    Item {
        /// Where it is, such as `guests[0]`. It is the last in that list's `done`.
        path: Path,
        /// The value so far.
        partial: &'s Partial<T>,
    },
    /// More prose: a prose agent's reply, or what a model says on its way to a terminal.
    Text(String),
    /// A tool has been started.
    ToolCall(ToolCall),
    /// A tool has run.
    ToolResult(ToolResult),
    /// One value failed and is being written again. The others stay, and their items are not given twice.
    Redo(Redo),
    /// The attempt was rejected. Whatever follows starts again from nothing.
    Rejected(Issues),
    /// What was shown is void: the connection failed, or it turned out to be thinking, or text before a tool call.
    Restarted,
    /// The checked reply that awaiting the call would give. It is the last event.
    Done(Reply<R>),
}

/// A call's events. Made by [`Call::stream`]. Dropping it drops the call.
#[must_use = "nothing is sent until `next` is awaited"]
pub struct CallStream<'r, T: Output, R = T> {
    agent: Agent<T, R>,
    keeps: bool,
    stage: Stage<'r, T, R>,
    fail_early: bool,
    /// Follows the value that is arriving, from its first text on.
    tracker: Option<(Source, Tracker<T>)>,
    /// The items that have been given, and still stand.
    given: HashSet<Path>,
    /// The tracker has passed an item that was given before, so the latest partial is not the whole.
    is_behind: bool,
    /// Follows the prose that is arriving.
    prose: ThinkingFilter,
    /// Events that are due before the call goes on.
    due: VecDeque<Due>,
}

enum Stage<'r, T, R> {
    Starting(BoxFuture<'r, Result<Run<'r, T, R>, Error>>),
    Running(Run<'r, T, R>),
    Ended,
}

/// Where in a reply the value is written.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Text,
    Arguments,
}

/// An event that borrows nothing.
enum Due {
    Text(String),
    ToolCall(ToolCall),
    ToolResult(ToolResult),
    Redo(Redo),
    Rejected(Issues),
    Restarted,
}

impl<'r, T: Output + Send + 'r, R: 'r> Call<'r, T, R> {
    /// Yields the call's events as they happen, and last the reply that awaiting it would give.
    pub fn stream(self) -> CallStream<'r, T, R> {
        CallStream {
            stage: Stage::Starting(self.start().boxed()),
            fail_early: self.agent.model().provider.capabilities().fails_early,
            agent: self.agent,
            keeps: self.keeps,
            tracker: None,
            given: HashSet::new(),
            is_behind: false,
            prose: ThinkingFilter::default(),
            due: VecDeque::new(),
        }
    }
}

impl<'r, T: Output + Send + 'r, R> CallStream<'r, T, R> {
    /// Sets whether an attempt that can no longer pass is stopped and corrected at once, if much of
    /// it is still to come. Its correction then has only the issues found so far.
    ///
    /// It is off by default. The embedded model needs none of it, since its values are redone as they close.
    pub fn fail_early(self, fail_early: bool) -> Self {
        Self { fail_early, ..self }
    }

    /// The next event. An error, like [`StreamEvent::Done`], is the last.
    pub async fn next(&mut self) -> Option<Result<StreamEvent<'_, T, R>, Error>> {
        let item = loop {
            if let Some(due) = self.due.pop_front() {
                return Some(Ok(match due {
                    Due::Text(text) => StreamEvent::Text(text),
                    Due::ToolCall(call) => StreamEvent::ToolCall(call),
                    Due::ToolResult(result) => StreamEvent::ToolResult(result),
                    Due::Redo(redo) => StreamEvent::Redo(redo),
                    Due::Rejected(issues) => StreamEvent::Rejected(issues),
                    Due::Restarted => StreamEvent::Restarted,
                }));
            }
            match (
                self.tracker.as_mut().and_then(|(_, tracker)| tracker.advance()),
                &mut self.stage,
            ) {
                (Some(Change::Item(path)), _) => {
                    self.is_behind = !self.given.insert(path.clone());
                    if !self.is_behind {
                        break Some(path);
                    }
                }
                (Some(Change::Doomed { issues, much_remains, .. }), _) => {
                    self.give_up(issues, much_remains)
                }
                (Some(Change::Restarted), _) => self.say_void(Due::Restarted),
                (Some(_), _) => {
                    self.is_behind = false;
                    break None;
                }
                (None, _) if mem::take(&mut self.is_behind) => break None,
                (None, Stage::Starting(starting)) => match with_tokio(starting).await {
                    Ok(run) => self.stage = Stage::Running(run),
                    Err(error) => {
                        self.stage = Stage::Ended;
                        return Some(Err(error));
                    }
                },
                (None, Stage::Running(run)) => {
                    let Some(progress) = with_tokio(pin!(run.next())).await else {
                        return self.end();
                    };
                    self.follow(progress);
                }
                (None, Stage::Ended) => return None,
            }
        };
        let partial = self.partial()?;
        Some(Ok(
            item.map_or(StreamEvent::Partial(partial), |path| StreamEvent::Item { path, partial })
        ))
    }

    /// The value so far in this attempt, once it has begun.
    pub fn partial(&self) -> Option<&Partial<T>> {
        self.tracker.as_ref()?.1.partial()
    }

    fn end<'s>(&mut self) -> Option<Result<StreamEvent<'s, T, R>, Error>> {
        let Stage::Running(run) = mem::replace(&mut self.stage, Stage::Ended) else { return None };
        let outcome = run.end();
        keep(self.keeps.then_some(&mut self.agent), &outcome);
        Some(outcome.map(StreamEvent::Done))
    }

    fn give_up(&mut self, issues: Issues, much_remains: bool) {
        // With tools, text may only lead up to a call.
        let has_tools = self.agent.plan.as_ref().is_ok_and(|plan| !plan.prefix.tools.is_empty());
        let is_answer = !has_tools || self.has_arguments();
        if let Stage::Running(run) = &mut self.stage
            && self.fail_early
            && much_remains
            && is_answer
        {
            run.driver.abandon_if_more_comes(issues);
        }
    }

    fn has_arguments(&self) -> bool {
        matches!(self.tracker, Some((Source::Arguments, _)))
    }

    fn is_terminal(&self, tool: &str) -> bool {
        self.agent.plan.as_ref().is_ok_and(|plan| plan.goal.terminal.as_deref() == Some(tool))
    }

    fn follow(&mut self, progress: Progress) {
        match progress {
            Progress::Heard(Event::Text(text))
                if matches!(*self.agent.ending, Ending::Answer(_)) =>
            {
                self.track(Source::Text, &text)
            }
            Progress::Heard(Event::Text(text)) => {
                let text = self.prose.push(&text);
                self.due.extend(self.prose.take_retraction().then_some(Due::Restarted));
                self.say(text);
            }
            Progress::Heard(Event::Arguments { tool, text }) if self.is_terminal(&tool) => {
                self.track(Source::Arguments, &text)
            }
            Progress::Heard(Event::Call(call))
                if self.is_terminal(&call.name) && !self.has_arguments() =>
            {
                self.track(Source::Arguments, &call.arguments)
            }
            Progress::Heard(Event::Finish(_)) => {
                let held_back = mem::take(&mut self.prose).finish();
                self.say(held_back);
            }
            Progress::Heard(Event::Restart) => self.start_again(Due::Restarted),
            Progress::Heard(_) => {}
            Progress::ToolStarted(call) => {
                self.drop_text_answer();
                self.due.push_back(Due::ToolCall(call));
            }
            Progress::ToolFinished(result) => self.due.push_back(Due::ToolResult(result)),
            Progress::Noticed(Notice::Rejected(issues)) => self.start_again(Due::Rejected(issues)),
            Progress::Noticed(Notice::Redo(redo)) => {
                self.given
                    .retain(|item| !item.starts_with(&redo.path) && !redo.path.starts_with(item));
                self.due.push_back(Due::Redo(redo));
            }
            Progress::Noticed(Notice::Revised(events)) => {
                self.tracker = None;
                events.into_iter().for_each(|event| self.follow(Progress::Heard(event)));
            }
        }
    }

    fn say(&mut self, text: String) {
        self.due.extend((!text.is_empty()).then_some(Due::Text(text)));
    }

    fn start_again(&mut self, event: Due) {
        (self.tracker, self.prose) = (None, ThinkingFilter::default());
        self.say_void(event);
    }

    fn say_void(&mut self, event: Due) {
        self.given.clear();
        self.due.push_back(event);
    }

    /// What looked like an answer was only text before a call.
    fn drop_text_answer(&mut self) {
        let dropped = self.tracker.take_if(|(source, _)| *source == Source::Text);
        if dropped.is_some_and(|(_, tracker)| tracker.partial().is_some()) {
            self.say_void(Due::Restarted);
        }
    }

    /// An answer that became a terminal can come either way. Once there are arguments, they are it.
    fn track(&mut self, source: Source, text: &str) {
        if source == Source::Arguments {
            self.drop_text_answer();
        }
        let Some(format) = self.agent.ending.format() else { return };
        let (current, tracker) = self.tracker.get_or_insert_with(|| (source, format.tracker()));
        if *current == source {
            tracker.push(text);
        }
    }
}

impl<T: Output, R> fmt::Debug for CallStream<'_, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallStream").field("agent", &self.agent).finish_non_exhaustive()
    }
}

impl<T: Output, R: fmt::Debug> fmt::Debug for StreamEvent<'_, T, R>
where
    Partial<T>: fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, content): (_, &dyn fmt::Debug) = match self {
            Self::Partial(partial) => ("Partial", partial),
            Self::Item { path, .. } => ("Item", &path.to_string()),
            Self::Text(text) => ("Text", text),
            Self::ToolCall(call) => ("ToolCall", call),
            Self::ToolResult(result) => ("ToolResult", result),
            Self::Redo(redo) => ("Redo", redo),
            Self::Rejected(issues) => ("Rejected", issues),
            Self::Restarted => return f.write_str("Restarted"),
            Self::Done(reply) => ("Done", &reply.data),
        };
        f.debug_tuple(name).field(content).finish()
    }
}
