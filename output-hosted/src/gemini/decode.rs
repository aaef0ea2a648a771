//! The streamed reply: whole responses, each with new parts. No event marks the end.

use output_runtime::provider::{Cutoff, Fault, ProviderError, Stop, Usage};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::SCHEME;
use super::content::Received;
use crate::protocol::{Decoded, Decoder};
use crate::rejection::Rejection;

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

#[derive(Default)]
pub(super) struct Reply {
    parts: Vec<Kept>,
}

impl Decoder for Reply {
    fn decode(&mut self, data: &str, reply: &mut Decoded) -> Result<(), Rejection> {
        let chunk: Chunk = serde_json::from_str(data)?;
        if chunk.error.is_some() {
            return Err(Rejection::in_stream(data));
        }
        let usage = chunk.usage_metadata.map(Usage::from);
        reply.usage = usage.filter(|usage| *usage != Usage::default()).unwrap_or(reply.usage);
        if let Some(Feedback { block_reason: Some(reason), block_reason_message: message }) =
            chunk.prompt_feedback
        {
            let why = explained(&reason, message);
            return Err(Rejection::Refused(format!("the prompt was blocked for {why}")));
        }
        let mut candidates = chunk.candidates.into_iter().flatten();
        let Some(first) = candidates.find(|one| one.index.unwrap_or(0) == 0) else { return Ok(()) };
        for part in first.content.and_then(|content| content.parts).into_iter().flatten() {
            self.add(part, reply)?;
        }
        if let Some(reason) = first.finish_reason {
            reply.stop(stop(&reason, first.finish_message)?);
        }
        Ok(())
    }

    /// Usage can follow the finish reason, so the reply is over only when the body is.
    fn end(&mut self, reply: &mut Decoded) -> Result<(), Rejection> {
        if self.parts.iter().any(|part| matches!(part, Kept::AsReceived(_))) {
            reply.keep(SCHEME, &self.parts)?;
        }
        reply.finish()
    }
}

impl Reply {
    fn add(&mut self, raw: &RawValue, reply: &mut Decoded) -> serde_json::Result<()> {
        let part: Received = serde_json::from_str(raw.get())?;
        let said = part.text.filter(|_| part.thought != Some(true));
        match (said.as_ref().filter(|_| part.thought_signature.is_none()), self.parts.last_mut()) {
            (None, _) => self.parts.push(Kept::AsReceived(raw.to_owned())),
            (Some(more), Some(Kept::Plain { text })) => text.push_str(more),
            (Some(text), _) if text.is_empty() => {}
            (Some(text), _) => self.parts.push(Kept::Plain { text: text.clone() }),
        }
        reply.text(said);
        if let Some(call) = part.function_call {
            reply.call(call.id, call.name, call.args.map_or("{}", RawValue::get).into());
        }
        Ok(())
    }
}

fn stop(reason: &str, message: Option<String>) -> Result<Stop, ProviderError> {
    let why = format!("finish reason {}", explained(reason, message));
    Ok(match reason {
        "STOP" => Stop::Done,
        "MAX_TOKENS" => Stop::CutOff(Cutoff::Tokens(None)),
        "CONTINUATION" => {
            Stop::CutOff(format!("the token limit of one request, with {why}").into())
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
        | "IMAGE_RECITATION" => Stop::Refused(why),
        "MALFORMED_FUNCTION_CALL"
        | "MALFORMED_RESPONSE"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS" => Stop::Malformed(why),
        "MISSING_THOUGHT_SIGNATURE" => return Err(ProviderError::new(Fault::Request, why)),
        _ => Stop::CutOff(format!("the server, with {why}").into()),
    })
}

fn explained(reason: &str, message: Option<String>) -> String {
    message.map_or_else(|| reason.into(), |message| format!("{reason}: {message}"))
}
