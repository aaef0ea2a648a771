//! The conversation as contents and their parts.

use std::borrow::Cow;

use output_runtime::provider::{AssistantTurn, ContentPart, Image, Message, Request, ToolResult};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::SCHEME;
use crate::protocol::history;

/// What Google documents for a call that Gemini did not write. With no signature it is refused.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
pub(super) struct Content<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Part<'a> {
    Text {
        text: &'a str,
    },
    Image {
        inline_data: Blob<'a>,
    },
    Call {
        function_call: Call<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        thought_signature: Option<&'static str>,
    },
    Result {
        function_response: Response<'a>,
    },
    AsReceived(&'a RawValue),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Blob<'a> {
    mime_type: &'a str,
    data: &'a str,
}

#[derive(Serialize)]
pub(super) struct Call<'a> {
    id: &'a str,
    name: &'a str,
    args: Cow<'a, RawValue>,
}

#[derive(Serialize)]
pub(super) struct Response<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    name: &'a str,
    response: Outcome<'a>,
    /// The result's images.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome<'a> {
    Output(&'a str),
    Error(&'a str),
}

/// What matters here of a part that the model wrote.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Received<'a> {
    pub text: Option<String>,
    pub thought: Option<bool>,
    #[serde(borrow)]
    pub thought_signature: Option<&'a RawValue>,
    #[serde(borrow)]
    pub function_call: Option<ReceivedCall<'a>>,
}

#[derive(Deserialize)]
pub(super) struct ReceivedCall<'a> {
    pub id: Option<String>,
    pub name: String,
    #[serde(borrow)]
    pub args: Option<&'a RawValue>,
}

pub(super) fn contents<'a>(request: &Request<'a>) -> serde_json::Result<Vec<Content<'a>>> {
    // For each call of the latest turn, whether it has an id. A result has one only if its call has.
    let mut has_id = Vec::new();
    let contents = request.messages().map(|message| {
        Ok(match message {
            Message::User(input) => {
                Content { role: "user", parts: history::parts(input).map(part).collect() }
            }
            Message::Assistant(turn) => Content { role: "model", parts: reply(turn, &mut has_id)? },
            Message::Results(all) => Content { role: "user", parts: results(all, &has_id) },
        })
    });
    contents.collect()
}

fn part(part: ContentPart<'_>) -> Part<'_> {
    match part {
        ContentPart::Text(text) => Part::Text { text },
        ContentPart::Image(Image { media_type, base64, .. }) => {
            Part::Image { inline_data: Blob { mime_type: media_type, data: base64 } }
        }
    }
}

/// A signature is not bound to what came before it, so a turn that has moved keeps its own.
fn reply<'a>(turn: &'a AssistantTurn, has_id: &mut Vec<bool>) -> serde_json::Result<Vec<Part<'a>>> {
    has_id.clear();
    let is_silent = turn.text.trim().is_empty();
    if let Some(kept) = history::kept(turn, SCHEME)
        && !(is_silent && turn.calls.is_empty())
    {
        let parts: Vec<&RawValue> = serde_json::from_str(kept.get())?;
        for part in &parts {
            let call = serde_json::from_str::<Received>(part.get())?.function_call;
            has_id.extend(call.map(|call| call.id.is_some()));
        }
        if has_id.len() == turn.calls.len() {
            return Ok(parts.into_iter().map(Part::AsReceived).collect());
        }
    }
    *has_id = vec![true; turn.calls.len()];
    let has_text = !is_silent || turn.calls.is_empty();
    let text = has_text.then(|| Ok(Part::Text { text: history::visible(&turn.text) }));
    let calls = turn.calls.iter().enumerate().map(|(position, call)| {
        let (name, args) = (history::visible(&call.name), history::arguments(call)?);
        Ok(Part::Call {
            function_call: Call { id: &call.id, name, args },
            thought_signature: (position == 0).then_some(FOREIGN_SIGNATURE),
        })
    });
    text.into_iter().chain(calls).collect()
}

fn results<'a>(results: &'a [ToolResult], has_id: &[bool]) -> Vec<Part<'a>> {
    let parts = results.iter().enumerate().map(|(position, result)| {
        let outcome = if result.failed { Outcome::Error } else { Outcome::Output };
        Part::Result {
            function_response: Response {
                id: (has_id.get(position) == Some(&true)).then_some(&result.id),
                name: history::visible(&result.name),
                response: outcome(&result.content),
                parts: result.content.images().map(ContentPart::Image).map(part).collect(),
            },
        }
    });
    parts.collect()
}
