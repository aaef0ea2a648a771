//! The streamed reply: one object a line, the last of them marked `done`.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{SCHEME, interpret};
use crate::failure::transient;
use crate::protocol::{Decoder, cut_off};
use output_runtime::provider::{
    Event, Finish, Native, ProviderError, Settings, Stop, ToolCall, Usage,
};

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    message: Option<Delta<'a>>,
    #[serde(default)]
    done: bool,
    done_reason: Option<String>,
    prompt_eval_count: Option<u64>,
    prompt_eval_cached_count: Option<u64>,
    eval_count: Option<u64>,
    error: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta<'a> {
    content: Option<String>,
    thinking: Option<String>,
    #[serde(borrow)]
    tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    id: Option<String>,
    #[serde(borrow)]
    function: Invocation<'a>,
}

#[derive(Deserialize)]
struct Invocation<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

/// What is known of a reply so far, apart from its text.
#[derive(Default)]
pub(super) struct Reply {
    max_tokens: Option<u32>,
    thinking: String,
    calls: Vec<ToolCall>,
}

impl Decoder for Reply {
    fn decode(&mut self, data: &str, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let line: Line = serde_json::from_str(data).map_err(unreadable)?;
        if let Some(message) = line.error {
            let stop = interpret(transient(message)).into_stop()?;
            return self.finish(stop, Usage::default(), events);
        }
        let delta = line.message.unwrap_or_default();
        events.extend(delta.content.filter(|text| !text.is_empty()).map(Event::Text));
        self.thinking.extend(delta.thinking);
        for Call { id, function } in delta.tool_calls.into_iter().flatten() {
            self.calls.push(ToolCall {
                id: id.unwrap_or_else(|| format!("call_{}", self.calls.len())),
                name: function.name,
                arguments: function.arguments.map_or("{}", RawValue::get).into(),
            });
        }
        if !line.done {
            return Ok(());
        }
        let usage = Usage {
            input: line.prompt_eval_count.unwrap_or(0),
            cache_writes: 0,
            cached: line.prompt_eval_cached_count.unwrap_or(0),
            output: line.eval_count.unwrap_or(0),
            thinking: 0,
        };
        let stop = match line.done_reason.as_deref() {
            None => return Err(transient("the stream ended without a done reason")),
            Some("stop") => Stop::Done,
            Some("length") => cut_off(
                self.max_tokens,
                usage,
                "Ollama's context size (`num_ctx`) or token limit (`num_predict`)",
            ),
            Some(unknown) => {
                Stop::CutOff(format!("the server, with done reason {unknown:?}").into())
            }
        };
        self.finish(stop, usage, events)
    }
}

impl Reply {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { max_tokens: settings.max_tokens, ..Self::default() }
    }

    fn finish(
        &mut self,
        stop: Stop,
        usage: Usage,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ProviderError> {
        let mut finish = Finish::new(stop, usage);
        // After any other stop a call may be one of an unfinished set, and must not run.
        if finish.stop == Stop::Done {
            events.extend(self.calls.drain(..).map(Event::Call));
        }
        if !self.thinking.is_empty() {
            let json = to_raw_value(&self.thinking).map_err(unreadable)?.into();
            finish.native = Some(Native { protocol: SCHEME.into(), json });
        }
        events.push_back(Event::Finish(finish));
        Ok(())
    }
}

fn unreadable(error: serde_json::Error) -> ProviderError {
    transient(format!("the server sent a line that is not part of a chat reply: {error}"))
}
