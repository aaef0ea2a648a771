//! The streamed reply: chunks of text and of tool calls, a finish reason, usage, then `[DONE]`.

use std::collections::HashMap;

use output_runtime::provider::{Cutoff, Stop};

use super::SCHEME;
use super::chunk::{CallPart, Chunk, Delta, FirstChoice};
use super::reasoning::Reasoning;
use crate::protocol::{Decoded, Decoder, SERVER_LIMITS};
use crate::rejection::Rejection;
use crate::transient;

#[derive(Default)]
struct Call {
    id: Option<String>,
    name: String,
    arguments: String,
}

#[derive(Default)]
pub(super) struct Completion {
    calls: Vec<Call>,
    /// Where in `calls` the parts with each index go.
    open_calls: HashMap<Option<u32>, usize>,
    reasoning: Reasoning,
    refusal: String,
}

impl Decoder for Completion {
    fn decode(&mut self, data: &str, reply: &mut Decoded) -> Result<(), Rejection> {
        if data == "[DONE]" {
            return self.finish(reply);
        }
        let chunk: Chunk = serde_json::from_str(data)?;
        if chunk.error.is_some() || (chunk.message.is_some() && chunk.choices.is_none()) {
            return Err(Rejection::in_stream(data));
        }
        if let Some(counts) = chunk.usage.or(chunk.x_groq.and_then(|groq| groq.usage)) {
            reply.usage = (*counts).into();
        }
        let Some(FirstChoice(Some(choice))) = chunk.choices else { return Ok(()) };
        if choice.error.is_some() {
            return Err(Rejection::in_stream(data));
        }
        if let Some(delta) = choice.delta {
            self.add(delta, reply);
        }
        match choice.finish_reason.as_deref() {
            None | Some("") => {}
            Some("error") => {
                return Err(transient("the server failed in the middle of its reply").into());
            }
            // The refusal's own words are the better reason.
            Some("content_filter") if self.refusal.is_empty() => {
                reply.stop(Stop::Refused("the server's content filter".into()));
            }
            Some("stop" | "tool_calls" | "content_filter") => reply.stop(Stop::Done),
            Some("length") => reply.cut_off(SERVER_LIMITS),
            Some("model_length") => reply.cut_off(Cutoff::Context(None)),
            Some(unknown) => reply.stop_for_unknown(unknown),
        }
        Ok(())
    }
}

impl Completion {
    fn add(&mut self, delta: Delta<'_>, reply: &mut Decoded) {
        reply.text(delta.content.map(|content| content.0));
        if let Some(text) = delta.reasoning_content.filter(|text| !text.is_empty()) {
            self.reasoning.add_content(&text);
        }
        if let Some(details) = delta.reasoning_details {
            details.into_iter().for_each(|detail| self.reasoning.add_detail(detail));
        }
        if let Some(parts) = delta.tool_calls {
            parts.into_iter().for_each(|part| self.add_to_call(part, reply));
        }
        self.refusal.extend(delta.refusal);
    }

    fn add_to_call(&mut self, part: CallPart, reply: &mut Decoded) {
        let id = filled(part.id);
        // Some servers give every call the same index, or none. A new id still starts a new call.
        let open = self.open_calls.get(&part.index).copied();
        let at = open.filter(|&at| id.is_none() || id == self.calls[at].id).unwrap_or_else(|| {
            self.open_calls.insert(part.index, self.calls.len());
            self.calls.push(Call { id, ..Call::default() });
            self.calls.len() - 1
        });
        let (call, function) = (&mut self.calls[at], part.function.unwrap_or_default());
        if let Some(name) = filled(function.name) {
            call.name = name;
        }
        call.arguments.extend(function.arguments.as_deref());
        reply.arguments(&call.name, function.arguments);
    }

    fn finish(&mut self, reply: &mut Decoded) -> Result<(), Rejection> {
        if !self.refusal.is_empty() {
            return Err(Rejection::Refused(self.refusal.clone()));
        }
        self.calls.drain(..).for_each(|call| reply.call(call.id, call.name, call.arguments));
        if !self.reasoning.is_empty() {
            reply.keep(SCHEME, &self.reasoning)?;
        }
        reply.finish()
    }
}

/// Servers write an absent string as missing, null or empty.
fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
