//! The streamed reply: output items and their deltas, then one event with the outcome.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};

use super::OPENAI;
use crate::failure::{Complaint, transient};
use crate::protocol::{Decoder, SERVER_LIMITS, cut_off};
use crate::wire::TokenDetails;
use output_runtime::provider::{Event, Finish, Native, ProviderError, Stop, ToolCall, Usage};

/// The fields of every kind of event. A tagged enum would buffer each one before reading it.
#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    delta: Option<String>,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
    response: Option<Box<Outcome>>,
    error: Option<Complaint>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    phase: Option<String>,
    name: Option<String>,
    encrypted_content: Option<IgnoredAny>,
    content: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct FunctionCall {
    call_id: String,
    name: String,
    arguments: String,
}

#[derive(Default, Deserialize)]
struct Outcome {
    status: Option<String>,
    incomplete_details: Option<Incomplete>,
    error: Option<Complaint>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_details: Option<TokenDetails>,
    output_tokens_details: Option<TokenDetails>,
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        Self {
            input: counts.input_tokens.unwrap_or(0),
            cache_writes: 0,
            cached: counts.input_tokens_details.and_then(|d| d.cached_tokens).unwrap_or(0),
            output: counts.output_tokens.unwrap_or(0),
            thinking: counts.output_tokens_details.and_then(|d| d.reasoning_tokens).unwrap_or(0),
        }
    }
}

/// What is known of a reply so far, apart from its text.
#[derive(Default)]
pub(super) struct Output {
    max_tokens: Option<u32>,
    /// The open message is a remark along the way, and no part of the answer.
    in_commentary: bool,
    /// The name in the open item, if that is a call.
    open_tool: Option<String>,
    refusal: Option<String>,
    calls: Vec<ToolCall>,
    items: Vec<Box<RawValue>>,
    /// The items hold more than text and calls.
    has_more: bool,
    /// The last item is reasoning, which is refused if it is sent back with nothing after it.
    ends_in_reasoning: bool,
    /// Some reasoning is only an id, which a server that stores nothing would not find again.
    has_lost_reasoning: bool,
}

impl Decoder for Output {
    fn decode(&mut self, data: &str, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        // Some gateways add this. It is no substitute for the outcome.
        if data == "[DONE]" {
            return Ok(());
        }
        let frame: Frame<'_> = parse(data)?;
        if let Some(complaint) = frame.error {
            return Err(complaint.midstream());
        }
        match (&*frame.kind, frame.item) {
            ("response.output_text.delta", _) if !self.in_commentary => {
                events.extend(frame.delta.filter(|text| !text.is_empty()).map(Event::Text));
            }
            ("response.function_call_arguments.delta", _) => {
                events.extend(
                    self.open_tool
                        .clone()
                        .zip(frame.delta)
                        .map(|(tool, text)| Event::Arguments { tool, text }),
                );
            }
            ("response.refusal.delta", _) => {
                self.refusal.get_or_insert_default().extend(frame.delta)
            }
            ("response.output_item.added", Some(item)) => {
                let item: Item = parse(item.get())?;
                self.in_commentary = item.phase.as_deref() == Some("commentary");
                self.open_tool = item.name;
            }
            ("response.output_item.done", Some(item)) => self.keep(item)?,
            (end @ ("response.completed" | "response.incomplete" | "response.failed"), _) => {
                let status = end.trim_start_matches("response.");
                self.finish(status, *frame.response.unwrap_or_default(), events)?;
            }
            ("error", _) => return Err(parse::<Complaint>(data)?.midstream()),
            _ => {}
        }
        Ok(())
    }
}

impl Output {
    pub(super) fn new(max_tokens: Option<u32>) -> Self {
        Self { max_tokens, ..Self::default() }
    }

    fn keep(&mut self, raw: &RawValue) -> Result<(), ProviderError> {
        let item: Item = parse(raw.get())?;
        self.ends_in_reasoning = item.kind == "reasoning";
        self.has_lost_reasoning |= self.ends_in_reasoning
            && item.encrypted_content.is_none()
            && item.content.is_none_or(|parts| parts.is_empty());
        match &*item.kind {
            "message" => self.has_more |= item.phase.is_some(),
            "function_call" => {
                let FunctionCall { call_id, name, arguments } = parse(raw.get())?;
                self.calls.push(ToolCall { id: call_id, name, arguments });
            }
            _ => self.has_more = true,
        }
        self.items.push(raw.to_owned());
        Ok(())
    }

    fn finish(
        &mut self,
        status: &str,
        outcome: Outcome,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ProviderError> {
        if let Some(complaint) = outcome.error {
            return Err(complaint.midstream());
        }
        // Some servers end every stream with `response.completed`, whatever its status.
        let status = outcome.status.as_deref().filter(|_| status == "completed").unwrap_or(status);
        let usage = outcome.usage.map(Usage::from).unwrap_or_default();
        let reason = outcome.incomplete_details.and_then(|details| details.reason);
        let stop = match (status, reason.as_deref()) {
            ("failed", _) => return Err(transient("the server failed in the middle of its reply")),
            _ if let Some(refusal) = self.refusal.take() => Stop::Refused(refusal),
            // llama-server calls a reply complete even when the limit ended it.
            ("completed", _) if self.max_tokens.is_some_and(|max| usage.output >= max.into()) => {
                cut_off(self.max_tokens, usage, SERVER_LIMITS)
            }
            ("completed", _) => Stop::Done,
            (_, Some("content_filter")) => Stop::Refused("the server's content filter".into()),
            (_, Some("max_output_tokens")) => cut_off(self.max_tokens, usage, SERVER_LIMITS),
            (_, reason) => Stop::CutOff(
                format!("the server, with reason {:?}", reason.unwrap_or(status)).into(),
            ),
        };
        let mut finish = Finish::new(stop, usage);
        // After any other stop a call may be incomplete, and must not run.
        if finish.stop == Stop::Done {
            events.extend(self.calls.drain(..).map(Event::Call));
            if self.has_more && !self.ends_in_reasoning && !self.has_lost_reasoning {
                let json = to_raw_value(&self.items).map_err(unreadable)?.into();
                finish.native = Some(Native { protocol: OPENAI.scheme.into(), json });
            }
        }
        events.push_back(Event::Finish(finish));
        Ok(())
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, ProviderError> {
    serde_json::from_str(json).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> ProviderError {
    transient(format!("the server sent an event that is not part of a response: {error}"))
}
