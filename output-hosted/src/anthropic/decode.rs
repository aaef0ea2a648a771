//! The streamed reply: content blocks by index, a stop reason with usage, then `message_stop`.

use std::collections::BTreeMap;

use output_runtime::provider::{Cutoff, Stop, Usage};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{DEFAULT_MAX_TOKENS, SCHEME};
use crate::protocol::{Decoded, Decoder, SERVER_LIMITS};
use crate::rejection::Rejection;
use crate::transient;

/// Every kind of event in one struct, since a tagged enum would buffer each before reading it.
#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(rename = "type")]
    kind: Option<Kind>,
    #[serde(default)]
    index: u32,
    #[serde(default)]
    delta: Delta,
    usage: Option<Counts>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    content_block: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    MessageStart,
    ContentBlockStart,
    ContentBlockDelta,
    MessageDelta,
    MessageStop,
    Error,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
struct Delta {
    text: Option<String>,
    partial_json: Option<String>,
    thinking: Option<String>,
    signature: Option<String>,
    stop_reason: Option<String>,
    stop_details: Option<StopDetails>,
}

#[derive(Default, Deserialize)]
struct StopDetails {
    category: Option<String>,
    explanation: Option<String>,
}

#[derive(Deserialize)]
struct Opening {
    usage: Option<Counts>,
}

/// Running totals. An event leaves out those that it does not change.
#[derive(Default, Deserialize)]
struct Counts {
    /// Only those that were neither read from the cache nor written to it.
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    output_tokens_details: Option<OutputDetails>,
}

#[derive(Deserialize)]
struct OutputDetails {
    thinking_tokens: Option<u64>,
}

impl Counts {
    fn update(self, usage: &mut Usage) {
        let in_cache = |usage: &Usage| usage.cached.saturating_add(usage.cache_writes);
        let uncached = self.input_tokens.unwrap_or(usage.input - in_cache(usage));
        usage.cached = self.cache_read_input_tokens.unwrap_or(usage.cached);
        usage.cache_writes = self.cache_creation_input_tokens.unwrap_or(usage.cache_writes);
        usage.input = uncached.saturating_add(in_cache(usage));
        usage.output = self.output_tokens.unwrap_or(usage.output);
        let thinking = self.output_tokens_details.and_then(|details| details.thinking_tokens);
        usage.thinking = thinking.unwrap_or(usage.thinking);
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockStart<'a> {
    #[serde(rename = "type")]
    kind: String,
    text: String,
    thinking: String,
    signature: Option<String>,
    id: String,
    name: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

/// A content block, as it is gathered and as it is stored to be given back.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Received {
    Text(String),
    Call {
        id: String,
        name: String,
        arguments: String,
    },
    Thinking {
        thinking: String,
        signature: String,
    },
    /// Redacted thinking, a server tool's call or result, or a kind that is newer than this code.
    Opaque {
        start: Box<RawValue>,
        /// What was streamed to replace the `input` in `start`.
        input: String,
    },
}

#[derive(Default)]
pub(super) struct Reply {
    blocks: BTreeMap<u32, Received>,
}

impl Decoder for Reply {
    fn decode(&mut self, data: &str, reply: &mut Decoded) -> Result<(), Rejection> {
        let frame: Frame = serde_json::from_str(data)?;
        match (frame.kind, frame.message, frame.content_block) {
            (Some(Kind::ContentBlockDelta), ..) => self.extend(frame.index, frame.delta, reply)?,
            (Some(Kind::ContentBlockStart), _, Some(block)) => {
                self.start(frame.index, block, reply)?
            }
            (Some(Kind::MessageStart), Some(message), _) => {
                let Opening { usage } = serde_json::from_str(message.get())?;
                usage.unwrap_or_default().update(&mut reply.usage);
            }
            (Some(Kind::MessageDelta), ..) => {
                frame.usage.unwrap_or_default().update(&mut reply.usage);
                if let Some(reason) = frame.delta.stop_reason {
                    stop(&reason, frame.delta.stop_details.unwrap_or_default(), reply);
                }
            }
            (Some(Kind::MessageStop), ..) => self.finish(reply)?,
            (Some(Kind::Error) | None, ..) => return Err(Rejection::in_stream(data)),
            _ => {}
        }
        Ok(())
    }
}

impl Reply {
    fn start(&mut self, index: u32, raw: &RawValue, reply: &mut Decoded) -> Result<(), Rejection> {
        let start: BlockStart = serde_json::from_str(raw.get())?;
        let block = match start.kind.as_str() {
            "text" => {
                // Text blocks in a row are one text, which citations divide.
                if !matches!(self.blocks.last_key_value(), Some((_, Received::Text(_)))) {
                    reply.start_message();
                }
                reply.text(Some(&start.text));
                Received::Text(start.text)
            }
            "thinking" => Received::Thinking {
                thinking: start.thinking,
                signature: start.signature.unwrap_or_default(),
            },
            "tool_use" => {
                // An empty object only stands in for the arguments that will follow.
                let whole = start.input.map(RawValue::get).filter(|input| input.contains(':'));
                let arguments = whole.unwrap_or_default().into();
                Received::Call { id: start.id, name: start.name, arguments }
            }
            _ => Received::Opaque { start: raw.to_owned(), input: String::new() },
        };
        match self.blocks.insert(index, block) {
            Some(_) => Err(transient("the server started a content block twice").into()),
            None => Ok(()),
        }
    }

    fn extend(&mut self, index: u32, delta: Delta, reply: &mut Decoded) -> Result<(), Rejection> {
        let block = self.blocks.get_mut(&index);
        match block
            .ok_or_else(|| transient("the server continued a block that it never started"))?
        {
            Received::Text(text) => {
                text.extend(delta.text.as_deref());
                reply.text(delta.text);
            }
            Received::Call { name, arguments, .. } => {
                arguments.extend(delta.partial_json.as_deref());
                reply.arguments(name, delta.partial_json);
            }
            Received::Thinking { thinking, signature } => {
                thinking.extend(delta.thinking);
                signature.extend(delta.signature);
            }
            Received::Opaque { input, .. } => input.extend(delta.partial_json),
        }
        Ok(())
    }

    fn finish(&mut self, reply: &mut Decoded) -> Result<(), Rejection> {
        let mut blocks = Vec::from_iter(std::mem::take(&mut self.blocks).into_values());
        // Other servers leave thinking unsigned, and Anthropic would refuse that if it came back.
        blocks
            .retain(|b| !matches!(b, Received::Thinking { signature, .. } if signature.is_empty()));
        if blocks.iter().any(|b| matches!(b, Received::Thinking { .. } | Received::Opaque { .. })) {
            reply.keep(SCHEME, &blocks)?;
        }
        for block in blocks {
            if let Received::Call { id, name, arguments } = block {
                let arguments = if arguments.is_empty() { "{}".into() } else { arguments };
                reply.call(Some(id), name, arguments);
            }
        }
        reply.max_tokens.get_or_insert(DEFAULT_MAX_TOKENS);
        reply.finish()
    }
}

fn stop(reason: &str, details: StopDetails, reply: &mut Decoded) {
    match reason {
        "end_turn" | "tool_use" => reply.stop(Stop::Done),
        "max_tokens" => reply.cut_off(SERVER_LIMITS),
        "model_context_window_exceeded" => reply.cut_off(Cutoff::Context(None)),
        "stop_sequence" => reply.cut_off("a stop sequence"),
        "pause_turn" => reply.cut_off("the server, which paused a long turn"),
        "refusal" => reply.stop(Stop::Refused(match (details.explanation, details.category) {
            (Some(why), Some(category)) => format!("{why} ({category})"),
            (why, category) => why.or(category).unwrap_or_else(|| "no reason given".into()),
        })),
        "schema_enforcement_failed" => {
            reply.stop(Stop::Malformed("the reply could not be held to its schema".into()));
        }
        unknown => reply.stop_for_unknown(unknown),
    }
}
