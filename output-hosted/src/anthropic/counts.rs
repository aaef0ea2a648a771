//! Token counts. Anthropic leaves cached tokens out of its input count.

use output_runtime::provider::Usage;
use serde::Deserialize;

/// Running totals. An event leaves out those that it does not change.
#[derive(Default, Deserialize)]
pub(super) struct Counts {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    output_tokens_details: Option<OutputDetails>,
}

#[derive(Clone, Copy, Deserialize)]
struct OutputDetails {
    thinking_tokens: Option<u64>,
}

impl Counts {
    pub(super) fn update(&mut self, new: Option<Self>) {
        let Some(new) = new else { return };
        *self = Self {
            input_tokens: new.input_tokens.or(self.input_tokens),
            cache_creation_input_tokens: new
                .cache_creation_input_tokens
                .or(self.cache_creation_input_tokens),
            cache_read_input_tokens: new.cache_read_input_tokens.or(self.cache_read_input_tokens),
            output_tokens: new.output_tokens.or(self.output_tokens),
            output_tokens_details: new.output_tokens_details.or(self.output_tokens_details),
        };
    }

    pub(super) fn usage(&self) -> Usage {
        let cached = self.cache_read_input_tokens;
        let input = [self.input_tokens, self.cache_creation_input_tokens, cached];
        Usage {
            input: input.into_iter().flatten().fold(0, u64::saturating_add),
            cache_writes: self.cache_creation_input_tokens.unwrap_or(0),
            cached: cached.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            thinking: self.output_tokens_details.and_then(|d| d.thinking_tokens).unwrap_or(0),
        }
    }
}
