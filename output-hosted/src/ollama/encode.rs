//! The request body, borrowed from the neutral request.

use std::borrow::Cow;

use output_runtime::provider::{AssistantTurn, Content, Message, Request};
use serde::Serialize;
use serde_json::value::RawValue;

use super::SCHEME;
use crate::protocol::history;
use crate::protocol::openai::{Invocation, Tool};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    think: Option<Think>,
    #[serde(skip_serializing_if = "Options::is_empty")]
    options: Options,
    /// Unless told not to, Ollama drops the start of a prompt that does not fit.
    truncate: bool,
    /// It does the same when the reply fills the context.
    shift: bool,
    stream: bool,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User(Input<'a>),
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        thinking: Option<&'a RawValue>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Tool {
        tool_call_id: &'a str,
        tool_name: &'a str,
        #[serde(flatten)]
        input: Input<'a>,
    },
}

#[derive(Serialize)]
struct Input<'a> {
    content: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
}

impl<'a> From<&'a Content> for Input<'a> {
    fn from(content: &'a Content) -> Self {
        Self { content, images: content.images().map(|image| &*image.base64).collect() }
    }
}

#[derive(Serialize)]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a, Cow<'a, RawValue>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Think {
    Switch(bool),
    Level(&'static str),
}

#[derive(Default, PartialEq, Serialize)]
struct Options {
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    num_predict: Option<u32>,
}

impl Options {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl<'a> Body<'a> {
    pub(super) fn new(model: &'a str, request: &Request<'a>, step: u8) -> serde_json::Result<Self> {
        let tools = request.tools.iter().map(|tool| Tool::new(tool, false));
        let format = request.format.filter(|format| format.strict);
        let settings = request.settings;
        Ok(Self {
            model,
            tools: tools.collect(),
            messages: turns(request)?,
            format: format.map(|format| &*format.schema),
            think: settings.thinking.map(|wanted| match (wanted, step) {
                (false, 1..) => Think::Level("low"),
                _ => Think::Switch(wanted),
            }),
            options: Options {
                temperature: settings.temperature,
                seed: settings.seed,
                num_predict: settings.max_tokens,
            },
            truncate: false,
            shift: false,
            stream: true,
        })
    }
}

fn turns<'a>(request: &Request<'a>) -> serde_json::Result<Vec<Turn<'a>>> {
    let mut turns = Vec::with_capacity(1 + request.history.len() + request.turn.len());
    if !request.system.is_empty() {
        turns.push(Turn::System { content: request.system });
    }
    for message in request.messages() {
        match message {
            Message::User(input) => turns.push(Turn::User(input.into())),
            Message::Assistant(turn) => turns.push(reply(turn)?),
            Message::Results(results) => turns.extend(results.iter().map(|result| Turn::Tool {
                tool_call_id: &result.id,
                tool_name: &result.name,
                input: (&result.content).into(),
            })),
        }
    }
    Ok(turns)
}

fn reply(turn: &AssistantTurn) -> serde_json::Result<Turn<'_>> {
    let calls = turn.calls.iter().map(|call| {
        let function = Invocation { name: &call.name, arguments: history::arguments(call)? };
        Ok(Call { id: &call.id, function })
    });
    Ok(Turn::Assistant {
        content: &turn.text,
        // The thinking of a turn that has moved may speak of an attempt that is no longer there.
        thinking: history::kept(turn, SCHEME).filter(|_| !turn.moved),
        tool_calls: calls.collect::<serde_json::Result<_>>()?,
    })
}
