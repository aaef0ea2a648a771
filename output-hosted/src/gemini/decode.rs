//! The streamed reply: whole responses, each with new parts. No event marks the end.

use std::collections::VecDeque;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::content::Received;
use super::{SCHEME, complaint};
use crate::failure::transient;
use crate::protocol::{Decoder, cut_off};
use output_runtime::provider::{
    Event, Fault, Finish, Native, ProviderError, Settings, Stop, ToolCall, Usage,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk<'a> {
    #[serde(borrow)]
    candidates: Option<Vec<Candidate<'a>>>,
    prompt_feedback: Option<Feedback>,
    usage_metadata: Option<Counts>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate<'a> {
    index: Option<u32>,
    #[serde(borrow)]
    content: Option<Content<'a>>,
    finish_reason: Option<String>,
    finish_message: Option<String>,
}

#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    parts: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
    block_reason_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    prompt_token_count: Option<u64>,
    tool_use_prompt_token_count: Option<u64>,
    cached_content_token_count: Option<u64>,
    candidates_token_count: Option<u64>,
    thoughts_token_count: Option<u64>,
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        let thinking = counts.thoughts_token_count.unwrap_or(0);
        let tool_input = counts.tool_use_prompt_token_count.unwrap_or(0);
        Self {
            input: counts.prompt_token_count.unwrap_or(0).saturating_add(tool_input),
            cache_writes: 0,
            cached: counts.cached_content_token_count.unwrap_or(0),
            output: counts.candidates_token_count.unwrap_or(0).saturating_add(thinking),
            thinking,
        }
    }
}

/// A part to give back. Only plain text is joined: a signature must stay on the part it came with.
#[derive(Serialize)]
#[serde(untagged)]
enum Kept {
    Plain { text: String },
    AsReceived(Box<RawValue>),
}

/// What is known of a reply so far.
#[derive(Default)]
pub(super) struct Reply {
    max_tokens: Option<u32>,
    parts: Vec<Kept>,
    calls: Vec<ToolCall>,
    finish_reason: Option<String>,
    finish_message: Option<String>,
    usage: Usage,
}

impl Decoder for Reply {
    fn decode(&mut self, data: &str, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let chunk: Chunk = serde_json::from_str(data).map_err(unreadable)?;
        if chunk.error.is_some() {
            return Err(complaint::read(data.as_bytes()).unwrap_or_else(|| transient(data)));
        }
        if let Some(usage) = chunk.usage_metadata.map(Usage::from)
            && usage != Usage::default()
        {
            self.usage = usage;
        }
        if let Some(Feedback { block_reason: Some(reason), block_reason_message: message }) =
            chunk.prompt_feedback
        {
            let why = format!("the prompt was blocked for {}", explained(&reason, &message));
            events.push_back(Event::Finish(Finish::new(Stop::Refused(why), self.usage)));
            return Ok(());
        }
        let mut candidates = chunk.candidates.into_iter().flatten();
        let Some(first) = candidates.find(|one| one.index.unwrap_or(0) == 0) else { return Ok(()) };
        for part in first.content.and_then(|content| content.parts).into_iter().flatten() {
            self.add(part, events)?;
        }
        if first.finish_reason.is_some() {
            (self.finish_reason, self.finish_message) = (first.finish_reason, first.finish_message);
        }
        Ok(())
    }

    /// Usage can follow the finish reason, so the reply is over only when the body is.
    fn end(&mut self, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let Some(reason) = &self.finish_reason else { return Ok(()) };
        let mut finish = Finish::new(self.stop(reason)?, self.usage);
        // After any other stop a call may be one of an unfinished set, and must not run.
        if finish.stop == Stop::Done {
            if self.parts.iter().any(|part| matches!(part, Kept::AsReceived(_))) {
                let json = to_raw_value(&self.parts).map_err(unreadable)?.into();
                finish.native = Some(Native { protocol: SCHEME.into(), json });
            }
            events.extend(self.calls.drain(..).map(Event::Call));
        }
        events.push_back(Event::Finish(finish));
        Ok(())
    }
}

impl Reply {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { max_tokens: settings.max_tokens, ..Self::default() }
    }

    fn add(&mut self, raw: &RawValue, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let part: Received = serde_json::from_str(raw.get()).map_err(unreadable)?;
        let said = part.text.filter(|_| part.thought != Some(true));
        match (said.as_ref().filter(|_| part.thought_signature.is_none()), self.parts.last_mut()) {
            (None, _) => self.parts.push(Kept::AsReceived(raw.to_owned())),
            (Some(more), Some(Kept::Plain { text })) => text.push_str(more),
            (Some(text), _) if text.is_empty() => {}
            (Some(text), _) => self.parts.push(Kept::Plain { text: text.clone() }),
        }
        events.extend(said.filter(|text| !text.is_empty()).map(Event::Text));
        if let Some(call) = part.function_call {
            self.calls.push(ToolCall {
                id: call.id.unwrap_or_else(|| format!("call_{}", self.calls.len())),
                name: call.name,
                arguments: call.args.map_or("{}", RawValue::get).into(),
            });
        }
        Ok(())
    }

    fn stop(&self, reason: &str) -> Result<Stop, ProviderError> {
        let why = || format!("finish reason {}", explained(reason, &self.finish_message));
        Ok(match reason {
            "STOP" => Stop::Done,
            "MAX_TOKENS" => cut_off(
                self.max_tokens,
                self.usage,
                "a token limit: `max_tokens`, or the model's own",
            ),
            "CONTINUATION" => {
                Stop::CutOff(format!("the token limit of one request, with {}", why()).into())
            }
            "SAFETY"
            | "RECITATION"
            | "BLOCKLIST"
            | "PROHIBITED_CONTENT"
            | "SPII"
            | "LANGUAGE"
            | "ESCALATION"
            | "MODEL_ARMOR"
            | "PUP_LIMITED_DISABLED"
            | "IMAGE_SAFETY"
            | "IMAGE_PROHIBITED_CONTENT"
            | "IMAGE_RECITATION" => Stop::Refused(why()),
            "MALFORMED_FUNCTION_CALL"
            | "MALFORMED_RESPONSE"
            | "UNEXPECTED_TOOL_CALL"
            | "TOO_MANY_TOOL_CALLS" => Stop::Malformed(why()),
            "MISSING_THOUGHT_SIGNATURE" => return Err(ProviderError::new(Fault::Request, why())),
            _ => Stop::CutOff(format!("the server, with {}", why()).into()),
        })
    }
}

fn explained(reason: &str, message: &Option<String>) -> String {
    message.as_ref().map_or_else(|| reason.into(), |message| format!("{reason}: {message}"))
}

fn unreadable(error: serde_json::Error) -> ProviderError {
    transient(format!("the server sent an event that is not generated content: {error}"))
}
