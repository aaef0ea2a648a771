//! The streamed reply: one object a line, the last of them marked `done`.

use output_runtime::provider::{Stop, Usage};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::SCHEME;
use crate::protocol::{Decoded, Decoder};
use crate::rejection::Rejection;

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
    error: Option<IgnoredAny>,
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

#[derive(Default)]
pub(super) struct Reply {
    thinking: String,
}

impl Decoder for Reply {
    fn decode(&mut self, data: &str, reply: &mut Decoded) -> Result<(), Rejection> {
        let line: Line = serde_json::from_str(data)?;
        if line.error.is_some() {
            return Err(Rejection::in_stream(data));
        }
        let delta = line.message.unwrap_or_default();
        reply.text(delta.content);
        self.thinking.extend(delta.thinking);
        for Call { id, function } in delta.tool_calls.into_iter().flatten() {
            reply.call(id, function.name, function.arguments.map_or("{}", RawValue::get).into());
        }
        match line.done_reason.as_deref() {
            None | Some("") => {}
            Some("stop") => reply.stop(Stop::Done),
            Some("length") => {
                reply.cut_off("Ollama's context size (`num_ctx`) or token limit (`num_predict`)");
            }
            Some(unknown) => reply.stop_for_unknown(unknown),
        }
        if !line.done {
            return Ok(());
        }
        reply.usage = Usage {
            input: line.prompt_eval_count.unwrap_or(0),
            cached: line.prompt_eval_cached_count.unwrap_or(0),
            output: line.eval_count.unwrap_or(0),
            ..Usage::default()
        };
        if !self.thinking.is_empty() {
            reply.keep(SCHEME, &self.thinking)?;
        }
        reply.finish()
    }
}
