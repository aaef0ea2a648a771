//! A turn's thinking, kept for the servers that must be given it back.

use output_runtime::provider::AssistantTurn;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Replay, SCHEME};
use crate::protocol::history;

/// One of OpenRouter's `reasoning_details`. Its fields vary with the model behind it, and all of
/// them go back.
pub(super) type Detail = Map<String, Value>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reasoning {
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reasoning_details: Vec<Detail>,
}

impl Reasoning {
    pub(super) fn add_content(&mut self, text: &str) {
        self.reasoning_content.get_or_insert_default().push_str(text);
    }

    /// A block of text comes in fragments, and its signature holds only for the whole.
    pub(super) fn add_detail(&mut self, fragment: Detail) {
        let continues = |block: &&mut Detail| {
            ["type", "index"].iter().all(|&key| block.get(key) == fragment.get(key))
                && !fragment.contains_key("data")
                && block.get("signature").and_then(Value::as_str).is_none_or(str::is_empty)
        };
        let Some(block) = self.reasoning_details.last_mut().filter(continues) else {
            return self.reasoning_details.push(fragment);
        };
        for (key, value) in fragment {
            match (block.get_mut(&key), value) {
                (Some(Value::String(text)), Value::String(more))
                    if key == "text" || key == "summary" =>
                {
                    text.push_str(&more);
                }
                (_, Value::Null) => {}
                (_, value) => drop(block.insert(key, value)),
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.reasoning_content.is_none() && self.reasoning_details.is_empty()
    }

    /// What goes back with `turn`.
    pub(super) fn of(
        turn: &AssistantTurn,
        replay: Replay,
        has_tools: bool,
    ) -> serde_json::Result<Self> {
        let json = history::kept(turn, SCHEME).map_or("{}", |json| json.get());
        let kept = || serde_json::from_str::<Self>(json);
        let mut sent = Self::default();
        match replay {
            Replay::Content if has_tools => sent.reasoning_content = kept()?.reasoning_content,
            Replay::RequiredContent if has_tools => {
                sent.reasoning_content = Some(kept()?.reasoning_content.unwrap_or_default());
            }
            Replay::Details if !turn.moved => sent.reasoning_details = kept()?.reasoning_details,
            _ => {}
        }
        Ok(sent)
    }
}
