//! Runs tool calls. Whatever a tool does, its call gets a result.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::Notify;
use tokio::task::{JoinError, JoinSet, spawn_blocking};
use tokio::time::timeout;
use tracing::Instrument;
use tracing::instrument::WithSubscriber;

use super::spans;
use crate::Tool;
use crate::conversation::prompts;
use crate::provider::{ToolCall, ToolResult};
use crate::tool::Function;

type Outcome = Result<String, String>;

#[derive(Default)]
pub(crate) struct Toolbox {
    /// The tools that can be run, each with the function that takes this provider's arguments.
    pub usable: HashMap<String, (Tool, Function)>,
    /// The names of all the tools that the model is told of.
    pub declared: Vec<String>,
}

impl Toolbox {
    /// Whether a call of this tool must be run even when its result is known.
    pub fn reruns(&self, name: &str) -> bool {
        self.usable.get(name).is_some_and(|(tool, _)| tool.reruns)
    }

    pub fn run(&self, call: ToolCall, limit: Option<Duration>) -> BoxFuture<'static, ToolResult> {
        let Some((tool, function)) = self.usable.get(&call.name) else {
            let refusal = match self.declared.contains(&call.name) {
                true => prompts::NOT_NOW.into(),
                false => prompts::no_such_tool(&call.name, &self.declared),
            };
            return std::future::ready(call.result(Err(refusal))).boxed();
        };
        let (function, arguments) = (function.clone(), call.arguments_or_empty().to_owned());
        let (room, span) = (tool.max_result_bytes, spans::tool(&call));
        let work = async move {
            let running = function(&arguments).map_err(|issues| prompts::bad_arguments(&issues))?;
            running.await.map(|text| cut(text, room)).map_err(|text| cut(text, room))
        };
        let work = work.instrument(span.clone()).with_current_subscriber().boxed();
        let outcome = within(tool.timeout.min(limit.unwrap_or(Duration::MAX)), work);
        let failed = move |_: &String| spans::failed(&span, "tool_error");
        outcome.map(move |outcome| call.result(outcome.inspect_err(failed))).boxed()
    }
}

async fn within(limit: Duration, work: BoxFuture<'static, Outcome>) -> Outcome {
    if limit.is_zero() {
        return Err("The tool was not run: there is no time left.".into());
    }
    // A task goes on while a stream's reader is busy. Dropping the set aborts it.
    let mut task = JoinSet::new();
    task.spawn(timeout(limit, on_blocking_threads(work)));
    match task.join_next().await {
        Some(Ok(Ok(Ok(outcome)))) => outcome,
        Some(Ok(Err(_))) => {
            Err(format!("The tool gave no result within {limit:.0?}, and was stopped."))
        }
        // A panic's message is left out: it was not written for a model, and may hold anything.
        _ => Err("The tool crashed.".into()),
    }
}

/// Polls `work` off the executor's threads, so that a tool that blocks holds up no timer and no other call.
async fn on_blocking_threads(mut work: BoxFuture<'static, Outcome>) -> Result<Outcome, JoinError> {
    struct Woken(Notify);
    impl Wake for Woken {
        fn wake(self: Arc<Self>) {
            self.0.notify_one();
        }
    }
    let woken = Arc::new(Woken(Notify::new()));
    loop {
        let waker = Waker::from(woken.clone());
        let poll = move || (work.poll_unpin(&mut Context::from_waker(&waker)), work);
        match spawn_blocking(poll).await? {
            (Poll::Ready(outcome), _) => return Ok(outcome),
            (Poll::Pending, unfinished) => work = unfinished,
        }
        woken.0.notified().await;
    }
}

/// The mark touches the text, so that the stub of a URL is not taken for a whole one.
fn cut(mut text: String, room: usize) -> String {
    let kept = text.floor_char_boundary(room);
    if let left_out @ 1.. = text.len() - kept {
        text.replace_range(kept.., &format!("_CUT_HERE\n[{left_out} more bytes were left out.]"));
    }
    text
}
