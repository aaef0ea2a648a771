//! The streamed reply: content blocks by index, a stop reason with usage, then `message_stop`.

use std::collections::{BTreeMap, VecDeque};

use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::counts::Counts;
use super::piece::Piece;
use super::{DEFAULT_MAX_TOKENS, SCHEME, complaint};
use crate::failure::transient;
use crate::protocol::{Decoder, SERVER_LIMITS, cut_off};
use output_runtime::provider::{Event, Finish, Native, ProviderError, Settings, Stop, ToolCall};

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

/// What is known of a reply so far.
#[derive(Default)]
pub(super) struct Reply {
    max_tokens: Option<u32>,
    pieces: BTreeMap<u32, Piece>,
    stop_reason: Option<String>,
    stop_details: StopDetails,
    counts: Counts,
}

impl Decoder for Reply {
    fn decode(&mut self, data: &str, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let frame: Frame = serde_json::from_str(data).map_err(unreadable)?;
        match (frame.kind, frame.message, frame.content_block) {
            (Some(Kind::ContentBlockDelta), ..) => self.extend(frame.index, frame.delta, events)?,
            (Some(Kind::ContentBlockStart), _, Some(block)) => {
                self.start(frame.index, block, events)?;
            }
            (Some(Kind::MessageStart), Some(message), _) => {
                let opening: Opening = serde_json::from_str(message.get()).map_err(unreadable)?;
                self.counts.update(opening.usage);
            }
            (Some(Kind::MessageDelta), ..) => {
                self.counts.update(frame.usage);
                if frame.delta.stop_reason.is_some() {
                    self.stop_reason = frame.delta.stop_reason;
                    self.stop_details = frame.delta.stop_details.unwrap_or_default();
                }
            }
            (Some(Kind::MessageStop), ..) => self.finish(events)?,
            (Some(Kind::Error) | None, ..) => {
                let error = complaint::read(None, data.as_bytes());
                return Err(error.unwrap_or_else(|| transient(data)));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Reply {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { max_tokens: settings.max_tokens, ..Self::default() }
    }

    fn start(
        &mut self,
        index: u32,
        block: &RawValue,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ProviderError> {
        let start: BlockStart = serde_json::from_str(block.get()).map_err(unreadable)?;
        let piece = match start.kind.as_str() {
            "text" => {
                events.extend((!start.text.is_empty()).then(|| Event::Text(start.text.clone())));
                Piece::Text(start.text)
            }
            "thinking" => Piece::Thinking {
                thinking: start.thinking,
                signature: start.signature.unwrap_or_default(),
            },
            "tool_use" => {
                // An empty object only stands in for the arguments that will follow.
                let whole = start.input.map(RawValue::get).filter(|input| input.contains(':'));
                let arguments = whole.unwrap_or_default().into();
                Piece::Call(ToolCall { id: start.id, name: start.name, arguments })
            }
            _ => Piece::Opaque { start: block.to_owned(), input: String::new() },
        };
        match self.pieces.insert(index, piece) {
            Some(_) => Err(transient("the server started a content block twice")),
            None => Ok(()),
        }
    }

    fn extend(
        &mut self,
        index: u32,
        delta: Delta,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ProviderError> {
        match self.pieces.get_mut(&index) {
            Some(Piece::Text(text)) => {
                if let Some(more) = delta.text.filter(|more| !more.is_empty()) {
                    text.push_str(&more);
                    events.push_back(Event::Text(more));
                }
            }
            Some(Piece::Call(call)) => {
                call.arguments.extend(delta.partial_json.as_deref());
                events.extend(
                    delta
                        .partial_json
                        .map(|text| Event::Arguments { tool: call.name.clone(), text }),
                );
            }
            Some(Piece::Opaque { input, .. }) => input.extend(delta.partial_json),
            Some(Piece::Thinking { thinking, signature }) => {
                thinking.extend(delta.thinking);
                signature.extend(delta.signature);
            }
            None => return Err(transient("the server continued a content block it never started")),
        }
        Ok(())
    }

    fn finish(&mut self, events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let mut finish = Finish::new(self.stop()?, self.counts.usage());
        // After any other stop a call may be incomplete, and must not run.
        if finish.stop == Stop::Done {
            let mut pieces: Vec<_> = std::mem::take(&mut self.pieces).into_values().collect();
            // Other servers leave thinking unsigned, and Anthropic would refuse it in a replay.
            pieces.retain(
                |p| !matches!(p, Piece::Thinking { signature, .. } if signature.is_empty()),
            );
            if !pieces.iter().all(Piece::is_neutral) {
                let json = to_raw_value(&pieces).map_err(unreadable)?.into();
                finish.native = Some(Native { protocol: SCHEME.into(), json });
            }
            for piece in pieces {
                let Piece::Call(mut call) = piece else { continue };
                if call.arguments.is_empty() {
                    call.arguments.push_str("{}");
                }
                events.push_back(Event::Call(call));
            }
        }
        events.push_back(Event::Finish(finish));
        Ok(())
    }

    fn stop(&mut self) -> Result<Stop, ProviderError> {
        Ok(match self.stop_reason.as_deref() {
            None => return Err(transient("the stream ended without a stop reason")),
            Some("end_turn" | "tool_use") => Stop::Done,
            Some("max_tokens") => cut_off(
                self.max_tokens.or(Some(DEFAULT_MAX_TOKENS)),
                self.counts.usage(),
                SERVER_LIMITS,
            ),
            Some("model_context_window_exceeded") => {
                Stop::CutOff("the model's context size".into())
            }
            Some("stop_sequence") => Stop::CutOff("a stop sequence".into()),
            Some("pause_turn") => Stop::CutOff("the server, which paused a long turn".into()),
            Some("refusal") => Stop::Refused(match std::mem::take(&mut self.stop_details) {
                StopDetails { explanation: Some(why), category: Some(category) } => {
                    format!("{why} ({category})")
                }
                StopDetails { explanation, category } => {
                    explanation.or(category).unwrap_or_else(|| "no reason given".into())
                }
            }),
            Some("schema_enforcement_failed") => {
                Stop::Malformed("the reply could not be held to its schema".into())
            }
            Some(unknown) => {
                Stop::CutOff(format!("the server, with stop reason {unknown:?}").into())
            }
        })
    }
}

fn unreadable(error: serde_json::Error) -> ProviderError {
    transient(format!("the server sent an event that is not part of a message: {error}"))
}
