//! Runs tool calls. Whatever a tool does, its call gets a result.

use std::collections::HashMap;
use std::time::Duration;

use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, timeout};
use tracing::Instrument;

use super::{prompts, spans};
use crate::Tool;
use crate::provider::{ToolCall, ToolResult};
use crate::tool::Function;

/// How much of a made-up tool's name is repeated to the model.
const NAME_CHARS: usize = 64;

#[derive(Default)]
pub(super) struct Toolbox(HashMap<String, Entry>);

struct Entry {
    function: Function,
    timeout: Duration,
    max_result_bytes: usize,
}

impl Toolbox {
    pub fn add(&mut self, tool: &Tool, function: Function) {
        let entry =
            Entry { function, timeout: tool.timeout, max_result_bytes: tool.max_result_bytes };
        self.0.insert(tool.name.clone(), entry);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `offered` names the tools, for a call to one that doesn't exist.
    pub async fn run(
        &self,
        call: &ToolCall,
        offered: &str,
        deadline: Option<Instant>,
    ) -> ToolResult {
        let Some(entry) = self.0.get(&call.name) else {
            let name: String = call.name.chars().take(NAME_CHARS).collect();
            return result(call, Err(format!("There is no tool named {name:?}. {offered}")));
        };
        let span = spans::tool(call);
        let left = deadline
            .map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let result =
            result(call, entry.run(call, entry.timeout.min(left)).instrument(span.clone()).await);
        if result.failed {
            spans::failed(&span, "tool_error");
        }
        result
    }
}

impl Entry {
    async fn run(&self, call: &ToolCall, limit: Duration) -> Result<String, String> {
        if limit.is_zero() {
            return Err("The tool was not run: there is no time left.".into());
        }
        let room = self.max_result_bytes;
        let (function, arguments) = (self.function.clone(), call.arguments_or_empty().to_owned());
        let work = async move {
            let outcome =
                function(&arguments).map_err(|issues| prompts::bad_arguments(&issues))?.await;
            outcome.map(|text| cut(text, room)).map_err(|text| cut(text, room))
        };
        // A task of its own contains a panic, and lets the limit pass while the tool blocks its
        // thread. Dropping the set aborts it.
        let mut task = JoinSet::new();
        task.spawn(work.in_current_span());
        match timeout(limit, task.join_next()).await {
            Ok(Some(Ok(outcome))) => outcome,
            Ok(Some(Err(error))) => Err(crashed(error)),
            Ok(None) | Err(_) => {
                Err(format!("The tool gave no result within {limit:.0?}, and was stopped."))
            }
        }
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

/// A panic's message is left out: it was not written for a model, and may hold anything.
fn crashed(error: JoinError) -> String {
    if error.is_panic() { "The tool crashed." } else { "The tool was cancelled." }.into()
}

pub(super) fn result(call: &ToolCall, outcome: Result<String, String>) -> ToolResult {
    let (Ok(content) | Err(content)) = &outcome;
    ToolResult {
        id: call.id.clone(),
        name: call.name.clone(),
        content: content.into(),
        failed: outcome.is_err(),
    }
}
