//! What OpenAI's two protocols write in the same way.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use crate::provider::{Image, Request, ToolCall};

/// An image as a `data:` URL, written with no copy in between.
pub(super) struct DataUrl<'a>(pub &'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64))
    }
}

/// The parts of an input or output count.
#[derive(Deserialize)]
pub(super) struct TokenDetails {
    pub cached_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
}

/// Some servers parse past arguments and refuse the request if they are not JSON, which would
/// leave no way to correct them.
pub(super) fn arguments(call: &ToolCall) -> Cow<'_, str> {
    match serde_json::from_str::<IgnoredAny>(&call.arguments) {
        Ok(_) => Cow::from(&call.arguments),
        Err(_) => json!({ "invalid_json": call.arguments }).to_string().into(),
    }
}

/// Serializes a request's body into a buffer that seldom has to grow.
pub(super) fn to_vec(body: &impl Serialize, request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    let schemas = request.tools.iter().chain(request.format).map(|named| named.schema.get());
    let texts = request.messages().map(|message| message.text()).chain([request.system]);
    let length: usize = schemas.chain(texts).map(|text| text.len() + 128).sum();
    let mut bytes = Vec::with_capacity(length + length / 4 + 256);
    serde_json::to_writer(&mut bytes, body)?;
    Ok(bytes)
}

/// Names the limit behind a cut-off reply. It may be a full context, which raising `max_tokens`
/// would not cure.
pub(super) fn limit_reached(max_tokens: Option<u32>, written: u64) -> String {
    match max_tokens {
        Some(limit) if written >= limit.into() => format!("the limit of {limit} tokens"),
        _ => "the server's token limit or context size".into(),
    }
}
