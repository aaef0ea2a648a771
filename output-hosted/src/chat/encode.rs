//! The request body, borrowed from the neutral request.

use std::borrow::Cow;
use std::iter::from_fn;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::reasoning::Reasoning;
use super::{ChatCompletions, Switch};
use crate::past;
use crate::wire::{DataUrl, Tool};
use output_runtime::provider::{Content, Message, Request, Signature, ToolCall};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<ResponseFormat<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(flatten)]
    seed: Option<Seed>,
    #[serde(flatten)]
    limit: Option<Limit>,
    #[serde(flatten)]
    thinking: Option<Thinking>,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: Cow<'a, str>,
    },
    #[serde(rename = "user")]
    UserWithImages {
        content: Vec<Part<'a>>,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
        #[serde(flatten)]
        reasoning: Reasoning,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: ImageUrl<'a> },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: Cow<'a, str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ResponseFormat<'a> {
    JsonSchema { json_schema: NamedSchema<'a> },
    JsonObject,
}

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
    schema: &'a RawValue,
}

#[derive(Serialize)]
enum Seed {
    #[serde(rename = "seed")]
    Usual(u64),
    #[serde(rename = "random_seed")]
    Random(u64),
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    MaxTokens(u32),
    MaxCompletionTokens(u32),
}

#[derive(Serialize)]
enum Thinking {
    #[serde(rename = "chat_template_kwargs")]
    Template { enable_thinking: bool },
    #[serde(rename = "thinking")]
    Type { r#type: &'static str },
    #[serde(rename = "reasoning_effort")]
    Effort(&'static str),
    #[serde(rename = "reasoning")]
    Nested { effort: &'static str },
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl<'a> Body<'a> {
    pub(super) fn new(
        server: &ChatCompletions,
        model: &'a str,
        request: &Request<'a>,
        step: u8,
    ) -> serde_json::Result<Self> {
        let tools = request.tools.iter().map(|tool| Tool::new(tool, server.strict));
        let settings = request.settings;
        let seed = if server.random_seed { Seed::Random } else { Seed::Usual };
        let limit = match server.max_completion_tokens {
            true => Limit::MaxCompletionTokens,
            false => Limit::MaxTokens,
        };
        Ok(Self {
            model,
            messages: turns(request, server)?,
            tools: tools.collect(),
            response_format: request.format.and_then(|format| response_format(server, format)),
            temperature: settings.temperature,
            seed: settings.seed.map(seed),
            limit: settings.max_tokens.map(limit),
            thinking: settings.thinking.and_then(|on| thinking(server.thinking, on, step)),
            stream: true,
            stream_options: server.stream_options.then_some(StreamOptions { include_usage: true }),
        })
    }
}

fn response_format<'a>(
    server: &ChatCompletions,
    Signature { name, schema, strict, .. }: &'a Signature,
) -> Option<ResponseFormat<'a>> {
    if *strict {
        let json_schema = NamedSchema { name, strict: server.strict, schema };
        return Some(ResponseFormat::JsonSchema { json_schema });
    }
    (server.json_mode && describes_object(schema)).then_some(ResponseFormat::JsonObject)
}

/// JSON mode can write nothing else.
fn describes_object(schema: &RawValue) -> bool {
    #[derive(Deserialize)]
    struct Root<'a> {
        r#type: &'a str,
    }
    matches!(serde_json::from_str(schema.get()), Ok(Root { r#type: "object" }))
}

fn thinking(switch: Switch, wanted: bool, step: u8) -> Option<Thinking> {
    let effort = |on, off: &[_]| if wanted { on } else { off.get(usize::from(step)).copied() };
    Some(match switch {
        Switch::Template => Thinking::Template { enable_thinking: wanted },
        Switch::Type => Thinking::Type { r#type: if wanted { "enabled" } else { "disabled" } },
        Switch::Effort { on, off } => Thinking::Effort(effort(on, off)?),
        Switch::Nested { on, off } => Thinking::Nested { effort: effort(on, off)? },
    })
}

fn turns<'a>(request: &Request<'a>, server: &ChatCompletions) -> serde_json::Result<Vec<Turn<'a>>> {
    let mut turns = Vec::with_capacity(1 + request.history.len() + request.turn.len());
    if !request.system.is_empty() {
        turns.push(Turn::System { content: request.system });
    }
    let mut messages = request.messages().peekable();
    let input = |message: &&'a Message| match message {
        Message::User(turn) => Some(turn),
        _ => None,
    };
    while let Some(message) = messages.next() {
        turns.extend(filler(turns.last(), message).filter(|_| server.alternates));
        match message {
            Message::User(first) => {
                let joins = |next: &&'a Message| server.alternates && input(next).is_some();
                turns.push(user(first, from_fn(|| input(&messages.next_if(joins)?))));
            }
            Message::Assistant(turn) => turns.push(Turn::Assistant {
                content: if turn.calls.is_empty() { past::visible(&turn.text) } else { &turn.text },
                tool_calls: turn.calls.iter().map(Call::from).collect(),
                reasoning: Reasoning::of(turn, server.replay, !request.tools.is_empty())?,
            }),
            Message::Results(results) => {
                turns.extend(results.iter().map(|result| Turn::Tool {
                    tool_call_id: &result.id,
                    content: &result.content,
                }))
            }
        }
    }
    Ok(turns)
}

/// What has to go between these two for the roles to alternate.
fn filler<'a>(last: Option<&Turn<'_>>, next: &Message) -> Option<Turn<'a>> {
    match (last, next) {
        (Some(Turn::Tool { .. }), Message::User(_)) => {
            let (tool_calls, reasoning) = Default::default();
            Some(Turn::Assistant { content: "Done.", tool_calls, reasoning })
        }
        (None | Some(Turn::System { .. } | Turn::Assistant { .. }), Message::Assistant(_)) => {
            Some(Turn::User { content: "Go on.".into() })
        }
        _ => None,
    }
}

/// One turn from one or more inputs in a row.
fn user<'a>(first: &'a Content, more: impl Iterator<Item = &'a Content>) -> Turn<'a> {
    let (mut text, mut images) = (Cow::from(&first.text), Vec::from_iter(first.images()));
    for turn in more {
        text.to_mut().extend(["\n\n", &turn.text]);
        images.extend(turn.images());
    }
    if images.is_empty() {
        return Turn::User { content: text };
    }
    let image = |image| Part::ImageUrl { image_url: ImageUrl { url: DataUrl(image) } };
    let content = images.into_iter().map(image).chain([Part::Text { text }]);
    Turn::UserWithImages { content: content.collect() }
}

impl<'a> From<&'a ToolCall> for Call<'a> {
    fn from(call: &'a ToolCall) -> Self {
        let function = Invocation { name: &call.name, arguments: past::arguments_text(call) };
        Self { id: &call.id, function }
    }
}
