//! The request body, borrowed from the neutral request.

use std::borrow::Cow;

use output_runtime::provider::{ContentPart, Message, Request, Signature, ToolCall, ToolResult};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use super::reasoning::Reasoning;
use super::{ChatCompletions, Switch};
use crate::protocol::history;
use crate::protocol::openai::{DataUrl, Invocation, Tool};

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
        #[serde(serialize_with = "text_or_parts")]
        content: Vec<ContentPart<'a>>,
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
    Text { text: &'a str },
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
    function: Invocation<'a, Cow<'a, str>>,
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
    for message in request.messages() {
        match message {
            Message::User(input) => add_input(&mut turns, input.parts().collect(), server),
            Message::Assistant(turn) => {
                let follows_input =
                    matches!(turns.last(), Some(Turn::User { .. } | Turn::Tool { .. }));
                if server.alternates && !follows_input {
                    turns.push(Turn::User { content: vec![ContentPart::Text("Go on.")] });
                }
                turns.push(Turn::Assistant {
                    content: if turn.calls.is_empty() {
                        history::visible(&turn.text)
                    } else {
                        &turn.text
                    },
                    tool_calls: turn.calls.iter().map(Call::from).collect(),
                    reasoning: Reasoning::of(turn, server.replay, !request.tools.is_empty())?,
                });
            }
            Message::Results(results) => {
                turns.extend(results.iter().map(|result| Turn::Tool {
                    tool_call_id: &result.id,
                    content: &result.content,
                }));
                // A tool's message can hold only text, so its images follow as an input.
                let images = Vec::from_iter(results.iter().flat_map(labelled_images));
                if !images.is_empty() {
                    add_input(&mut turns, images, server);
                }
            }
        }
    }
    Ok(turns)
}

/// Where roles must alternate, inputs in a row are joined, and a reply goes between results and an input.
fn add_input<'a>(turns: &mut Vec<Turn<'a>>, parts: Vec<ContentPart<'a>>, server: &ChatCompletions) {
    match turns.last_mut().filter(|_| server.alternates) {
        Some(Turn::User { content }) => {
            content.push(ContentPart::Text("\n\n"));
            return content.extend(parts);
        }
        Some(Turn::Tool { .. }) => {
            let (tool_calls, reasoning) = Default::default();
            turns.push(Turn::Assistant { content: "Done.", tool_calls, reasoning });
        }
        _ => {}
    }
    turns.push(Turn::User { content: parts });
}

fn labelled_images(result: &ToolResult) -> impl Iterator<Item = ContentPart<'_>> {
    let label = ["An image from the result of call ", &result.id].map(ContentPart::Text);
    result
        .content
        .images()
        .flat_map(move |image| label.into_iter().chain([ContentPart::Image(image)]))
}

/// Text alone goes as one string, since not every server takes a list.
fn text_or_parts<S: Serializer>(
    parts: &[ContentPart<'_>],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let texts = parts.iter().map(|part| match part {
        ContentPart::Text(text) => Some(*text),
        ContentPart::Image(_) => None,
    });
    if let Some(text) = texts.collect::<Option<String>>() {
        return serializer.serialize_str(&text);
    }
    serializer.collect_seq(parts.iter().map(|part| match *part {
        ContentPart::Text(text) => Part::Text { text },
        ContentPart::Image(image) => Part::ImageUrl { image_url: ImageUrl { url: DataUrl(image) } },
    }))
}

impl<'a> From<&'a ToolCall> for Call<'a> {
    fn from(call: &'a ToolCall) -> Self {
        let function = Invocation { name: &call.name, arguments: history::arguments_text(call) };
        Self { id: &call.id, function }
    }
}
