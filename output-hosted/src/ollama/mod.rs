//! Ollama's own chat API. Its OpenAI-style one can't be told to keep a long prompt whole.

mod decode;
mod encode;

use std::net::Ipv6Addr;

use output_core::Dialect;

use super::failure::{self, Rejection};
use super::protocol::{Auth, Decoder, Framing, Protocol, Vendor};
use output_runtime::provider::{Capabilities, Fault, ProviderError, Request, Settings};

const SCHEME: &str = "ollama";

pub(super) struct Chat;

impl Protocol for Chat {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: SCHEME,
            base_url: "http://127.0.0.1:11434",
            base_url_variable: Some("OLLAMA_HOST"),
            key_variables: &["OLLAMA_API_KEY"],
            needs_key: false,
            auth: Auth::Bearer,
            headers: &[],
            header_variables: &[],
            framing: Framing::JsonLines,
            thinking_steps: 2,
        }
    }

    /// As in Ollama's own clients, a value with no scheme may also lack its host or its port.
    fn complete_base_url(&self, from_variable: String) -> String {
        let value = from_variable.trim();
        if value.contains("://") {
            return value.into();
        }
        let (address, path) = value.split_at(value.find('/').unwrap_or(value.len()));
        if address.parse::<Ipv6Addr>().is_ok() {
            return format!("http://[{address}]:11434{path}");
        }
        let with_port = address.rsplit_once(':').filter(|_| !address.ends_with(']'));
        let (host, port) = with_port.unwrap_or((address, "11434"));
        let host = if host.is_empty() { "127.0.0.1" } else { host };
        format!("http://{host}:{port}{path}")
    }

    fn endpoint(&self, _model: &str) -> String {
        "/api/chat".into()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { dialect: Dialect::Ollama, ..Capabilities::default() }
    }

    fn encode(&self, model: &str, request: &Request<'_>, step: u8) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(model, request, step)?)
    }

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder> {
        Box::new(decode::Reply::new(settings))
    }

    fn classify(&self, status: u16, body: &[u8]) -> Rejection {
        interpret(failure::from_body(status, body))
    }
}

/// Ollama's errors have no codes, and some that are no fault of the server's come as a 500.
fn interpret(mut error: ProviderError) -> Rejection {
    let says = |words: &str| error.message.contains(words);
    if says("error parsing tool call") {
        return Rejection::Malformed { text: String::new(), reason: error.message };
    }
    if ["context length", "context size"].into_iter().any(says) {
        error.fault = Fault::Request;
        error
            .message
            .push_str(r#" (for a larger context, pass {"options": {"num_ctx": N}} to `.extra`)"#);
    }
    Rejection::Failed(error)
}
