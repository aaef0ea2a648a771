//! Makes what was said before acceptable to a vendor, so that a bad reply can be corrected.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use output_runtime::provider::ToolCall;

/// A call's arguments as the JSON object that the vendor insists on, whatever the model wrote.
pub(super) fn arguments(call: &ToolCall) -> serde_json::Result<Cow<'_, RawValue>> {
    let text = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    // Only a full parse finds deep nesting and broken escapes, which a vendor refuses too.
    match serde_json::from_str::<Map<String, Value>>(text) {
        Ok(_) => serde_json::from_str(text).map(Cow::Borrowed),
        Err(_) => to_raw_value(&invalid(text)).map(Cow::Owned),
    }
}

/// The same, for protocols that hold it in a string.
pub(super) fn arguments_text(call: &ToolCall) -> Cow<'_, str> {
    let text = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    serde_json::from_str::<IgnoredAny>(text)
        .map_or_else(|_| invalid(text).to_string().into(), |_| text.into())
}

fn invalid(text: &str) -> Value {
    json!({ "invalid_json": text })
}

/// Blank text is refused, and leaving its turn out would break the alternation of roles.
pub(super) fn visible(text: &str) -> &str {
    if text.trim().is_empty() { "(empty)" } else { text }
}
