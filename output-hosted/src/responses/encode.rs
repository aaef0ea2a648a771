//! The request body, borrowed from the neutral request.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use super::OPENAI;
use crate::past;
use crate::wire::DataUrl;
use output_runtime::provider::{AssistantTurn, Content, Message, Request, Signature};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    input: Vec<Item<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Reasoning>,
    store: bool,
    stream: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Vec<Part<'a>>,
    },
    #[serde(rename = "message")]
    Said {
        role: &'static str,
        content: &'a str,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: Cow<'a, str>,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: &'a str,
    },
    #[serde(untagged)]
    Replayed(&'a RawValue),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText {
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        prompt_cache_breakpoint: Option<Breakpoint>,
    },
    InputImage {
        image_url: DataUrl<'a>,
        detail: &'static str,
    },
}

#[derive(Serialize)]
struct Breakpoint {
    mode: &'static str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    /// Always sent: without it the server tries to make the schema strict.
    strict: bool,
}

#[derive(Serialize)]
struct Text<'a> {
    format: Format<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    name: &'a str,
    strict: bool,
    schema: &'a RawValue,
}

#[derive(Serialize)]
struct Reasoning {
    effort: &'static str,
}

impl<'a> Body<'a> {
    pub(super) fn new(
        model: &'a str,
        request: &Request<'a>,
        effort: Option<&'static str>,
        marks_prefix: bool,
    ) -> serde_json::Result<Self> {
        let tool = |Signature { name, description, schema, strict, .. }: &'a Signature| Tool {
            name,
            description,
            parameters: schema,
            strict: *strict,
        };
        let text = |Signature { name, schema, .. }: &'a Signature| Text {
            format: Format { name, strict: true, schema },
        };
        Ok(Self {
            model,
            input: input(request, marks_prefix)?,
            tools: request.tools.iter().map(tool).collect(),
            text: request.format.filter(|format| format.strict).map(text),
            temperature: request.settings.temperature,
            max_output_tokens: request.settings.max_tokens,
            reasoning: effort.map(|effort| Reasoning { effort }),
            store: false,
            stream: true,
        })
    }
}

/// Only input parts can carry a cache breakpoint. So the system prompt is a message and not
/// `instructions`, and history is marked at its last message from the user.
fn input<'a>(request: &Request<'a>, marks_prefix: bool) -> serde_json::Result<Vec<Item<'a>>> {
    let mut items = Vec::with_capacity(1 + request.history.len() + request.turn.len());
    if !request.system.is_empty() {
        let content = vec![text_part(request.system, marks_prefix)];
        items.push(Item::Message { role: "system", content });
    }
    let last_kept = request.history.iter().rposition(|message| matches!(message, Message::User(_)));
    for (at, message) in request.messages().enumerate() {
        match message {
            Message::User(turn) => items.push(user(turn, marks_prefix && Some(at) == last_kept)),
            Message::Assistant(turn) => assistant(turn, &mut items)?,
            Message::Results(results) => items.extend(results.iter().map(|result| {
                Item::FunctionCallOutput { call_id: &result.id, output: &result.content }
            })),
        }
    }
    Ok(items)
}

fn text_part(text: &str, marked: bool) -> Part<'_> {
    let prompt_cache_breakpoint = marked.then_some(Breakpoint { mode: "explicit" });
    Part::InputText { text, prompt_cache_breakpoint }
}

fn user(turn: &Content, marked: bool) -> Item<'_> {
    let image = |image| Part::InputImage { image_url: DataUrl(image), detail: "auto" };
    let content = turn.images().map(image).chain([text_part(&turn.text, marked)]);
    Item::Message { role: "user", content: content.collect() }
}

/// Reasoning is tied to the item after it and not to those before, so a moved turn keeps it.
fn assistant<'a>(turn: &'a AssistantTurn, items: &mut Vec<Item<'a>>) -> serde_json::Result<()> {
    if let Some(native) = turn.native.as_ref().filter(|native| native.protocol == OPENAI.scheme) {
        let output: Vec<&RawValue> = serde_json::from_str(native.json.get())?;
        items.extend(output.into_iter().map(Item::Replayed));
        return Ok(());
    }
    if !turn.text.is_empty() || turn.calls.is_empty() {
        items.push(Item::Said { role: "assistant", content: &turn.text });
    }
    items.extend(turn.calls.iter().map(|call| Item::FunctionCall {
        call_id: &call.id,
        name: &call.name,
        arguments: past::arguments_text(call),
    }));
    Ok(())
}
