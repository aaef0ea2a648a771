//! OpenAI-style Chat Completions, as llama-server, vLLM and many gateways speak it.

mod decode;
mod encode;
#[cfg(test)]
mod tests;

use super::protocol::{Auth, Decoder, Framing, Protocol, Vendor};
use crate::provider::{Capabilities, Dialect, Request, Settings};

pub(super) struct ChatCompletions;

impl Protocol for ChatCompletions {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: "compatible",
            base_url: "",
            base_url_variable: None,
            key_variables: &["OUTPUT_API_KEY"],
            needs_key: false,
            auth: Auth::Bearer,
            headers: &[],
            header_variables: &[],
            framing: Framing::ServerSentEvents,
            thinking_steps: 1,
        }
    }

    fn endpoint(&self, _model: &str) -> String {
        "/chat/completions".into()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { dialect: Dialect::LlamaCpp, ..Capabilities::default() }
    }

    fn encode(&self, model: &str, request: &Request<'_>, _step: u8) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(model, request))
    }

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder> {
        Box::new(decode::Completion::new(settings.max_tokens))
    }
}
