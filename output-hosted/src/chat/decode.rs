//! The streamed reply: chunks of text and of tool calls, a finish reason, usage, then `[DONE]`.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;

use super::content::Content;
use super::envelope::Envelope;
use super::outcome;
use super::reasoning::{Detail, Reasoning};
use crate::failure::{Complaint, transient};
use crate::protocol::{Decoder, SERVER_LIMITS, cut_off};
use crate::wire::TokenDetails;
use output_runtime::provider::{Event, Finish, ProviderError, Stop, ToolCall, Usage};

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Box<Counts>>,
    x_groq: Option<Groq>,
    error: Option<Complaint>,
}

#[derive(Deserialize)]
struct Groq {
    usage: Option<Box<Counts>>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<Content>,
    reasoning_content: Option<String>,
    reasoning_details: Option<Vec<Detail>>,
    refusal: Option<String>,
    tool_calls: Option<Vec<CallPart>>,
}

#[derive(Deserialize)]
struct CallPart {
    index: Option<u32>,
    id: Option<String>,
    function: Option<FunctionPart>,
}

#[derive(Default, Deserialize)]
struct FunctionPart {
    name: Option<String>,
    arguments: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_tokens_details: Option<TokenDetails>,
    prompt_cache_hit_tokens: Option<u64>,
    completion_tokens_details: Option<TokenDetails>,
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        Self {
            input: counts.prompt_tokens.unwrap_or(0),
            cache_writes: 0,
            cached: counts
                .prompt_tokens_details
                .and_then(|d| d.cached_tokens)
                .or(counts.prompt_cache_hit_tokens)
                .unwrap_or(0),
            output: counts.completion_tokens.unwrap_or(0),
            thinking: counts
                .completion_tokens_details
                .and_then(|d| d.reasoning_tokens)
                .unwrap_or(0),
        }
    }
}

/// What is known of a reply so far, apart from its text.
#[derive(Default)]
pub(super) struct Completion {
    max_tokens: Option<u32>,
    envelope: Envelope,
    calls: Vec<ToolCall>,
    /// Where in `calls` the parts with each index go.
    open_calls: HashMap<Option<u32>, usize>,
    reasoning: Reasoning,
    refusal: String,
    finish_reason: Option<String>,
    usage: Usage,
}

impl Decoder for Completion {
    fn decode(&mut self, data: &str, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        if data == "[DONE]" {
            return self.finish(events);
        }
        if let Some(text) = self.envelope.open(data) {
            events.extend(filled(Some(text)).map(Event::Text));
            return Ok(());
        }
        let chunk: Chunk = serde_json::from_str(data).map_err(|error| {
            transient(format!("the server sent an event that is not a completion chunk: {error}"))
        })?;
        if let Some(complaint) = chunk.error {
            return self.abort(complaint, events);
        }
        if let Some(counts) = chunk.usage.or(chunk.x_groq.and_then(|groq| groq.usage)) {
            self.usage = (*counts).into();
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
        if let Some(reason) = filled(choice.finish_reason) {
            self.finish_reason = Some(reason);
        }
        let delta = choice.delta.unwrap_or_default();
        if let Delta {
            content: Some(Content(token)),
            reasoning_content: None,
            reasoning_details: None,
            refusal: None,
            tool_calls: None,
        } = &delta
            && token.len() < data.len() / 2
        {
            self.envelope.learn(data);
        }
        events.extend(filled(delta.content.map(|content| content.0)).map(Event::Text));
        filled(delta.reasoning_content).inspect(|text| self.reasoning.add_content(text));
        delta.reasoning_details.into_iter().flatten().for_each(|d| self.reasoning.add_detail(d));
        self.refusal.extend(delta.refusal);
        delta.tool_calls.into_iter().flatten().for_each(|part| self.add_to_call(part, events));
        Ok(())
    }
}

impl Completion {
    pub(super) fn new(max_tokens: Option<u32>) -> Self {
        Self { max_tokens, ..Self::default() }
    }

    fn add_to_call(&mut self, part: CallPart, events: &mut VecDeque<Event>) {
        let id = filled(part.id);
        // Some servers give every call the same index, or none. A new id still starts a new call.
        let open = self.open_calls.get(&part.index).copied();
        let open = open.filter(|&at| id.as_ref().is_none_or(|id| *id == self.calls[at].id));
        let at = open.unwrap_or_else(|| {
            let at = self.calls.len();
            let id = id.unwrap_or_else(|| format!("call_{at}"));
            self.calls.push(ToolCall { id, name: String::new(), arguments: String::new() });
            self.open_calls.insert(part.index, at);
            at
        });
        let function = part.function.unwrap_or_default();
        let call = &mut self.calls[at];
        if let Some(name) = filled(function.name) {
            call.name = name;
        }
        if let Some(text) = filled(function.arguments) {
            call.arguments.push_str(&text);
            events.push_back(Event::Arguments { tool: call.name.clone(), text });
        }
    }

    fn finish(&mut self, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let stop = self.stop()?;
        // After any other stop a call may be incomplete, and must not run.
        if stop == Stop::Done {
            events.extend(self.calls.drain(..).map(Event::Call));
        }
        let native = self.reasoning.to_native().map_err(|error| transient(error.to_string()))?;
        let mut finish = Finish::new(stop, self.usage);
        finish.native = native;
        events.push_back(Event::Finish(finish));
        Ok(())
    }

    fn abort(&self, why: Complaint, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let stop = outcome(why).map_err(Complaint::midstream)?.into_stop()?;
        events.push_back(Event::Finish(Finish::new(stop, self.usage)));
        Ok(())
    }

    fn stop(&self) -> Result<Stop, ProviderError> {
        Ok(match self.finish_reason.as_deref() {
            None => return Err(transient("the stream ended without a finish reason")),
            Some("error") => return Err(transient("the server failed in the middle of its reply")),
            _ if !self.refusal.is_empty() => Stop::Refused(self.refusal.clone()),
            Some("stop" | "tool_calls") => Stop::Done,
            Some("content_filter") => Stop::Refused("the server's content filter".into()),
            Some("length" | "model_length") => cut_off(self.max_tokens, self.usage, SERVER_LIMITS),
            Some(unknown) => {
                Stop::CutOff(format!("the server, with finish reason {unknown:?}").into())
            }
        })
    }
}

/// Servers write an absent string as missing, null or empty.
fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
