//! The streamed reply: output items and their deltas, then one event with the outcome.

use std::borrow::Cow;

use output_runtime::provider::Stop;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::SCHEME;
use crate::protocol::openai::Counts;
use crate::protocol::{Decoded, Decoder, SERVER_LIMITS};
use crate::rejection::Rejection;
use crate::transient;

/// The fields of every kind of event. A tagged enum would buffer each one before reading it.
#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    delta: Option<String>,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
    response: Option<Box<Outcome>>,
    error: Option<IgnoredAny>,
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
    error: Option<IgnoredAny>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Default)]
pub(super) struct Output {
    /// The open message is a remark along the way, and no part of the answer.
    in_commentary: bool,
    /// The name in the open item, if that is a call.
    open_tool: String,
    refusal: Option<String>,
    items: Vec<Box<RawValue>>,
    /// The items hold more than text and calls, so they are kept to be given back.
    has_more: bool,
    /// The last item is reasoning, which is refused if it is sent back with nothing after it.
    ends_in_reasoning: bool,
    /// Some reasoning is only an id, which a server that stores nothing would not find again.
    has_lost_reasoning: bool,
}

impl Decoder for Output {
    fn decode(&mut self, data: &str, reply: &mut Decoded) -> Result<(), Rejection> {
        // Some gateways add this. It is no substitute for the outcome.
        if data == "[DONE]" {
            return Ok(());
        }
        let frame: Frame<'_> = serde_json::from_str(data)?;
        let has_failed = frame.response.as_ref().is_some_and(|outcome| outcome.error.is_some());
        if has_failed || frame.error.is_some() || frame.kind == "error" {
            return Err(Rejection::in_stream(data));
        }
        match (frame.kind.trim_start_matches("response."), frame.item) {
            ("output_text.delta", _) if !self.in_commentary => reply.text(frame.delta),
            ("function_call_arguments.delta", _) => reply.arguments(&self.open_tool, frame.delta),
            ("refusal.delta", _) => self.refusal.get_or_insert_default().extend(frame.delta),
            ("output_item.added", Some(item)) => {
                let item: Item = serde_json::from_str(item.get())?;
                self.in_commentary = item.phase.as_deref() == Some("commentary");
                self.open_tool = item.name.unwrap_or_default();
                if item.kind == "message" && !self.in_commentary {
                    reply.start_message();
                }
            }
            ("output_item.done", Some(item)) => self.add(item, reply)?,
            (status @ ("completed" | "incomplete" | "failed"), _) => {
                self.finish(status, *frame.response.unwrap_or_default(), reply)?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl Output {
    fn add(&mut self, raw: &RawValue, reply: &mut Decoded) -> serde_json::Result<()> {
        let item: Item = serde_json::from_str(raw.get())?;
        self.ends_in_reasoning = item.kind == "reasoning";
        self.has_lost_reasoning |= self.ends_in_reasoning
            && item.encrypted_content.is_none()
            && item.content.is_none_or(|parts| parts.is_empty());
        match &*item.kind {
            "message" => self.has_more |= item.phase.is_some(),
            "function_call" => {
                let FunctionCall { call_id, name, arguments } = serde_json::from_str(raw.get())?;
                reply.call(Some(call_id), name, arguments);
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
        reply: &mut Decoded,
    ) -> Result<(), Rejection> {
        // Some servers end every stream with `response.completed`, whatever its status.
        let status = outcome.status.as_deref().filter(|_| status == "completed").unwrap_or(status);
        reply.usage = outcome.usage.map(Into::into).unwrap_or_default();
        let reason = outcome.incomplete_details.and_then(|details| details.reason);
        match (status, reason.as_deref()) {
            ("failed", _) => {
                return Err(transient("the server failed in the middle of its reply").into());
            }
            _ if let Some(refusal) = self.refusal.take() => reply.stop(Stop::Refused(refusal)),
            (_, Some("content_filter")) => {
                reply.stop(Stop::Refused("the server's content filter".into()))
            }
            (_, Some("max_output_tokens")) => reply.cut_off(SERVER_LIMITS),
            // llama-server calls a reply complete even when a limit ended it.
            ("completed", _) => reply.stop(reply.spent_limit().map_or(Stop::Done, Stop::CutOff)),
            (_, reason) => reply.stop_for_unknown(reason.unwrap_or(status)),
        }
        if self.has_more && !self.ends_in_reasoning && !self.has_lost_reasoning {
            reply.keep(SCHEME, &self.items)?;
        }
        reply.finish()
    }
}
