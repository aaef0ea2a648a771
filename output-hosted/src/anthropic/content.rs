//! The conversation as content blocks.

use std::borrow::Cow;
use std::collections::HashSet;

use output_runtime::provider::{
    AssistantTurn, Content, ContentPart, Message, Request, ToolCall, ToolResult,
};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::SCHEME;
use super::decode::Received;
use crate::protocol::history::{self, TextOr};

#[derive(Serialize)]
pub(super) struct Turn<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Block<'a> {
    Text {
        text: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<CacheMark>,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: Cow<'a, str>,
        name: &'a str,
        input: Cow<'a, RawValue>,
    },
    ToolResult {
        tool_use_id: Cow<'a, str>,
        content: TextOr<'a, Self>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<CacheMark>,
    },
    Thinking {
        thinking: String,
        signature: String,
    },
    #[serde(untagged)]
    Opaque(Box<RawValue>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
pub(super) struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

/// Asks for everything up to the end of its block to be cached.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum CacheMark {
    Ephemeral,
}

pub(super) fn turns<'a>(request: &Request<'a>) -> serde_json::Result<Vec<Turn<'a>>> {
    let mut ids = CallIds::default();
    let turns = request.messages().map(|message| {
        Ok(match message {
            Message::User(turn) => Turn { role: "user", content: input(turn) },
            Message::Assistant(turn) => Turn { role: "assistant", content: reply(turn, &mut ids)? },
            Message::Results(all) => Turn { role: "user", content: results(all, &mut ids) },
        })
    });
    let mut turns = turns.collect::<serde_json::Result<Vec<_>>>()?;
    let (history, turn) = turns.split_at_mut(request.history.len());
    mark_end(history);
    // Writing to the cache costs extra, so a call is marked only from its second request on.
    if turn.len() > 1 {
        mark_end(turn);
    }
    Ok(turns)
}

fn mark_end(turns: &mut [Turn<'_>]) {
    let mut blocks = turns.iter_mut().flat_map(|turn| &mut turn.content);
    let last = blocks.rfind(|block| matches!(block, Block::Text { .. } | Block::ToolResult { .. }));
    if let Some(Block::Text { cache_control, .. } | Block::ToolResult { cache_control, .. }) = last
    {
        *cache_control = Some(CacheMark::Ephemeral);
    }
}

fn text<'a>(text: impl Into<Cow<'a, str>>) -> Block<'a> {
    Block::Text { text: text.into(), cache_control: None }
}

fn input(content: &Content) -> Vec<Block<'_>> {
    let blocks = history::parts(content).map(|part| match part {
        ContentPart::Text(said) => text(said),
        ContentPart::Image(image) => {
            Block::Image { source: Source { media_type: &image.media_type, data: &image.base64 } }
        }
    });
    blocks.collect()
}

fn reply<'a>(turn: &'a AssistantTurn, ids: &mut CallIds<'a>) -> serde_json::Result<Vec<Block<'a>>> {
    ids.unanswered.clear();
    let mut blocks = Vec::new();
    let mut calls = turn.calls.iter();
    // A signature covers all that came before it, so a turn that has moved loses its thinking.
    match history::kept(turn, SCHEME).filter(|_| !turn.moved) {
        Some(kept) => {
            for block in serde_json::from_str::<Vec<Received>>(kept.get())? {
                blocks.extend(match block {
                    Received::Text(said) => (!said.trim().is_empty()).then(|| text(said)),
                    Received::Call { .. } => {
                        calls.next().map(|call| tool_use(call, ids)).transpose()?
                    }
                    Received::Thinking { thinking, signature } => {
                        Some(Block::Thinking { thinking, signature })
                    }
                    Received::Opaque { start, input } => Some(opaque(start, &input)?),
                });
            }
        }
        None if turn.text.trim().is_empty() => {}
        None => blocks.push(text(&turn.text)),
    }
    for call in calls {
        blocks.push(tool_use(call, ids)?);
    }
    // A turn may not be empty, or be thinking alone.
    if turn.calls.is_empty() && !matches!(blocks.last(), Some(Block::Text { .. })) {
        blocks.push(text(history::visible("")));
    }
    Ok(blocks)
}

fn tool_use<'a>(call: &'a ToolCall, ids: &mut CallIds<'a>) -> serde_json::Result<Block<'a>> {
    let name = history::visible(&call.name);
    Ok(Block::ToolUse { id: ids.issue(&call.id), name, input: history::arguments(call)? })
}

fn opaque(start: Box<RawValue>, input: &str) -> serde_json::Result<Block<'static>> {
    let Ok(input) = serde_json::from_str(input) else { return Ok(Block::Opaque(start)) };
    let mut block: Map<String, Value> = serde_json::from_str(start.get())?;
    block.insert("input".into(), input);
    to_raw_value(&block).map(Block::Opaque)
}

fn results<'a>(results: &'a [ToolResult], ids: &mut CallIds<'a>) -> Vec<Block<'a>> {
    let mut ids = ids.unanswered.drain(..);
    let blocks = results.iter().map(|result| Block::ToolResult {
        tool_use_id: ids.next().unwrap_or(Cow::from(&result.id)),
        content: match result.content.images().len() {
            0 => TextOr::Text(history::visible(&result.content)),
            _ => TextOr::Parts(input(&result.content)),
        },
        is_error: result.failed,
        cache_control: None,
    });
    blocks.collect()
}

/// Renames calls whose ids Anthropic would refuse: repeats, and ids with unusual characters.
#[derive(Default)]
struct CallIds<'a> {
    used: HashSet<Cow<'a, str>>,
    /// Those of the latest turn's calls, in order.
    unanswered: Vec<Cow<'a, str>>,
}

impl<'a> CallIds<'a> {
    fn issue(&mut self, own: &'a str) -> Cow<'a, str> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        let mut id = Cow::from(own);
        let mut number = self.used.len();
        while id.is_empty() || !id.bytes().all(is_plain) || !self.used.insert(id.clone()) {
            id = format!("renamed_{number}").into();
            number += 1;
        }
        self.unanswered.push(id.clone());
        id
    }
}
