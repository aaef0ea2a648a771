//! OpenAI-style Chat Completions, as llama-server, vLLM and many gateways speak it.

mod decode;
mod encode;
#[cfg(test)]
mod tests;

use super::protocol::{Decoder, Protocol};
use crate::provider::{Capabilities, Dialect, Request, Settings};

pub(super) struct ChatCompletions;

impl Protocol for ChatCompletions {
    fn scheme(&self) -> &'static str {
        "compatible"
    }

    fn key_variable(&self) -> &'static str {
        "OUTPUT_API_KEY"
    }

    fn path(&self) -> &'static [&'static str] {
        &["chat", "completions"]
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { dialect: Dialect::LlamaCpp, ..Capabilities::default() }
    }

    fn encode(&self, model: &str, request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(model, request))
    }

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder> {
        Box::new(decode::Completion::new(settings.max_tokens))
    }
}
