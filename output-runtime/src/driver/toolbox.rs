//! Runs tool calls. Whatever a tool does, its call gets a result.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::Notify;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;
use tracing::Instrument;
use tracing::instrument::WithSubscriber;

use super::spans;
use crate::Tool;
use crate::conversation::prompts;
use crate::provider::{ToolCall, ToolResult};
use crate::tool::Function;

pub(crate) type Running = BoxFuture<'static, ToolResult>;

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

    /// Starts the call. `on_success` runs with the tool, so a caller who has just left can't lose its result.
    pub fn run(
        &self,
        call: ToolCall,
        limit: Option<Duration>,
        on_success: impl FnOnce(&ToolResult) + Send + 'static,
    ) -> Running {
        let Some((tool, function)) = self.usable.get(&call.name) else {
            let refusal = match self.declared.contains(&call.name) {
                true => prompts::NOT_NOW.into(),
                false => prompts::no_such_tool(&call.name, &self.declared),
            };
            return std::future::ready(call.result(Err(refusal))).boxed();
        };
        let limit = tool.timeout.min(limit.unwrap_or(Duration::MAX));
        if limit.is_zero() {
            return std::future::ready(
                call.result(Err("The tool was not run: there is no time left.".into())),
            )
            .boxed();
        }
        let (function, own, room, span) =
            (function.clone(), call.clone(), tool.max_result_bytes, spans::tool(&call));
        let work = async move {
            let running = function(own.arguments_or_empty())
                .map_err(|issues| prompts::bad_arguments(&issues))?;
            let result = own.result(Ok(cut(running.await.map_err(|text| cut(text, room))?, room)));
            on_success(&result);
            Ok(result)
        };
        // A task goes on while a stream's reader is busy. Dropping the set aborts it.
        let mut task = JoinSet::new();
        task.spawn(timeout(
            limit,
            on_blocking_threads(work.instrument(span.clone()).with_current_subscriber().boxed()),
        ));
        Box::pin(async move {
            let failure = match task.join_next().await {
                Some(Ok(Ok(Ok(result)))) => return result,
                Some(Ok(Ok(Err(failure)))) => failure,
                Some(Ok(Err(_))) => {
                    format!("The tool gave no result within {limit:.0?}, and was stopped.")
                }
                _ => "The tool was cancelled.".into(),
            };
            spans::failed(&span, "tool_error");
            call.result(Err(failure))
        })
    }
}

/// Polls `work` off the executor's threads, so that a tool that blocks holds up no timer and no other call.
async fn on_blocking_threads<T: Send + 'static>(
    mut work: BoxFuture<'static, Result<T, String>>,
) -> Result<T, String> {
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
        // A panic's message is left out: it was not written for a model, and may hold anything.
        match spawn_blocking(poll).await.map_err(|_| "The tool crashed.")? {
            (Poll::Ready(outcome), _) => return outcome,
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
