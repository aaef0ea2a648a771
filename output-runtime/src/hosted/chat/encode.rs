//! The request body, borrowed from the neutral request.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;
use serde_json::value::RawValue;

use crate::provider::{Message, Request, ToolCall};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    /// More servers know this name than its successor, `max_completion_tokens`.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chat_template_kwargs: Option<TemplateOptions>,
    stream: bool,
    stream_options: StreamOptions,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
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
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct ResponseFormat<'a> {
    json_schema: NamedSchema<'a>,
}

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'a str,
    schema: &'a RawValue,
}

#[derive(Serialize)]
struct TemplateOptions {
    enable_thinking: bool,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl<'a> Body<'a> {
    pub(super) fn new(model: &'a str, request: &Request<'a>) -> Self {
        let tools = request.tools.iter().map(|tool| Tool {
            function: Function {
                name: &tool.name,
                description: &tool.description,
                parameters: &tool.schema,
            },
        });
        // Under a response format the model could not call a tool. The prompt has the schema too.
        let format = request.format.filter(|_| request.tools.is_empty());
        let settings = request.settings;
        Self {
            model,
            messages: turns(request),
            tools: tools.collect(),
            response_format: format.map(|format| ResponseFormat {
                json_schema: NamedSchema { name: &format.name, schema: &format.schema },
            }),
            temperature: settings.temperature,
            seed: settings.seed,
            max_tokens: settings.max_tokens,
            chat_template_kwargs: settings
                .thinking
                .map(|enable_thinking| TemplateOptions { enable_thinking }),
            stream: true,
            stream_options: StreamOptions { include_usage: true },
        }
    }
}

fn turns<'a>(request: &Request<'a>) -> Vec<Turn<'a>> {
    let mut turns = Vec::with_capacity(1 + request.history.len() + request.turn.len());
    if !request.system.is_empty() {
        turns.push(Turn::System { content: request.system });
    }
    for message in request.messages() {
        match message {
            Message::User(turn) => turns.push(Turn::User { content: &turn.text }),
            Message::Assistant(turn) => turns.push(Turn::Assistant {
                content: &turn.text,
                tool_calls: turn.calls.iter().map(Call::from).collect(),
            }),
            Message::Results(results) => {
                turns.extend(results.iter().map(|result| Turn::Tool {
                    tool_call_id: &result.id,
                    content: &result.content,
                }))
            }
        }
    }
    turns
}

impl<'a> From<&'a ToolCall> for Call<'a> {
    fn from(call: &'a ToolCall) -> Self {
        // Some servers parse past arguments and refuse the request if they are not JSON, which
        // would leave no way to correct them.
        let arguments = match serde_json::from_str::<IgnoredAny>(&call.arguments) {
            Ok(_) => Cow::from(&call.arguments),
            Err(_) => json!({ "invalid_json": call.arguments }).to_string().into(),
        };
        Self { id: &call.id, function: Invocation { name: &call.name, arguments } }
    }
}
