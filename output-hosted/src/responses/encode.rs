//! The request body, borrowed from the neutral request.

use std::borrow::Cow;

use output_runtime::provider::{
    AssistantTurn, Content, ContentPart, Message, Request, Signature, ToolResult,
};
use serde::Serialize;
use serde_json::value::RawValue;

use super::SCHEME;
use crate::protocol::Form;
use crate::protocol::history::{self, TextOr};
use crate::protocol::openai::{DataUrl, LOW_EFFORTS};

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
        content: TextOr<'a, Part<'a>>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: Cow<'a, str>,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: TextOr<'a, Part<'a>>,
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
        form: Form,
    ) -> serde_json::Result<Self> {
        // A step past the last sends no effort, for models that never think.
        let effort = request.settings.thinking.and_then(|wanted| match wanted {
            true => Some("medium"),
            false => LOW_EFFORTS.get(usize::from(form.thinking_step)).copied(),
        });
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
            input: input(request, !form.unmarked)?,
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
        let content = TextOr::Parts(vec![text_part(request.system, marks_prefix)]);
        items.push(Item::Message { role: "system", content });
    }
    let last_kept = request.history.iter().rposition(|message| matches!(message, Message::User(_)));
    for (at, message) in request.messages().enumerate() {
        match message {
            Message::User(input) => {
                let content = parts(input, marks_prefix && Some(at) == last_kept);
                items.push(Item::Message { role: "user", content });
            }
            Message::Assistant(turn) => assistant(turn, &mut items)?,
            Message::Results(results) => items.extend(results.iter().map(output)),
        }
    }
    Ok(items)
}

fn text_part(text: &str, marked: bool) -> Part<'_> {
    let prompt_cache_breakpoint = marked.then_some(Breakpoint { mode: "explicit" });
    Part::InputText { text, prompt_cache_breakpoint }
}

/// The mark goes on the last text.
fn parts(content: &Content, marked: bool) -> TextOr<'_, Part<'_>> {
    let mut parts = Vec::from_iter(history::parts(content).map(|part| match part {
        ContentPart::Text(text) => text_part(text, false),
        ContentPart::Image(image) => Part::InputImage { image_url: DataUrl(image), detail: "auto" },
    }));
    if let Some(last) = parts.iter_mut().rfind(|part| matches!(part, Part::InputText { .. }))
        && let Part::InputText { text, .. } = *last
    {
        *last = text_part(text, marked);
    }
    TextOr::Parts(parts)
}

fn output(ToolResult { id, content, .. }: &ToolResult) -> Item<'_> {
    let is_text = content.images().len() == 0;
    let output = if is_text { TextOr::Text(content) } else { parts(content, false) };
    Item::FunctionCallOutput { call_id: id, output }
}

/// Reasoning is tied to the item after it and not to those before, so a moved turn keeps it.
fn assistant<'a>(turn: &'a AssistantTurn, items: &mut Vec<Item<'a>>) -> serde_json::Result<()> {
    if let Some(kept) = history::kept(turn, SCHEME) {
        let output: Vec<&RawValue> = serde_json::from_str(kept.get())?;
        items.extend(output.into_iter().map(Item::Replayed));
        return Ok(());
    }
    if !turn.text.is_empty() || turn.calls.is_empty() {
        items.push(Item::Message { role: "assistant", content: TextOr::Text(&turn.text) });
    }
    items.extend(turn.calls.iter().map(|call| Item::FunctionCall {
        call_id: &call.id,
        name: &call.name,
        arguments: history::arguments_text(call),
    }));
    Ok(())
}
