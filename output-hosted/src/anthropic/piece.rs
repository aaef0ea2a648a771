//! A reply's content blocks, as they are gathered and as they are kept for replay.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use output_runtime::provider::ToolCall;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Piece {
    Text(String),
    Call(ToolCall),
    Thinking {
        thinking: String,
        signature: String,
    },
    /// Redacted thinking, a server tool's call or result, or a kind that is newer than this code.
    Opaque {
        start: Box<RawValue>,
        /// What was streamed to replace the `input` in `start`.
        input: String,
    },
}

impl Piece {
    /// Whether the turn's text and calls say all there is to say about this block.
    pub(super) fn is_neutral(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Call(_))
    }
}
