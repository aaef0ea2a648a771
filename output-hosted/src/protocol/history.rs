//! Makes what was said before acceptable to a vendor, so that a bad reply can be corrected.

use std::borrow::Cow;

use output_runtime::provider::{AssistantTurn, Content, ContentPart, ToolCall};
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

/// A call's arguments as the JSON object that the vendor insists on, whatever the model wrote.
pub(crate) fn arguments(call: &ToolCall) -> serde_json::Result<Cow<'_, RawValue>> {
    let text = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    // Only a full parse finds deep nesting and broken escapes, which a vendor refuses too.
    match serde_json::from_str::<Map<String, Value>>(text) {
        Ok(_) => serde_json::from_str(text).map(Cow::Borrowed),
        Err(_) => to_raw_value(&invalid(text)).map(Cow::Owned),
    }
}

/// The same, for protocols that hold it in a string.
pub(crate) fn arguments_text(call: &ToolCall) -> Cow<'_, str> {
    let text = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    serde_json::from_str::<IgnoredAny>(text)
        .map_or_else(|_| invalid(text).to_string().into(), |_| text.into())
}

fn invalid(text: &str) -> Value {
    json!({ "invalid_json": text })
}

/// Blank text is refused, and leaving its turn out would break the alternation of roles.
pub(crate) fn visible(text: &str) -> &str {
    if text.trim().is_empty() { "(empty)" } else { text }
}

/// The parts of an input or a result, with no blank text among them. There is always at least one.
pub(crate) fn parts(content: &Content) -> impl Iterator<Item = ContentPart<'_>> {
    let is_blank = |part: &_| matches!(part, ContentPart::Text(text) if text.trim().is_empty());
    let is_empty = content.parts().all(|part| is_blank(&part));
    let parts = content.parts().filter(move |part| !is_blank(part));
    parts.chain(is_empty.then(|| ContentPart::Text(visible(""))))
}

/// Content as a plain string, or as a list of a vendor's parts.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum TextOr<'a, P> {
    Text(&'a str),
    Parts(Vec<P>),
}

/// What the protocol named `scheme` kept of this turn, to give it back.
pub(crate) fn kept<'a>(turn: &'a AssistantTurn, scheme: &str) -> Option<&'a RawValue> {
    turn.native.as_ref().filter(|native| native.protocol == scheme).map(|native| &*native.json)
}
