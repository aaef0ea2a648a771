//! Ollama's own chat API. Its OpenAI-style one can't be told to keep a long prompt whole.

mod decode;
mod encode;

use std::net::Ipv6Addr;

use output_core::Dialect;
use output_runtime::provider::{Fault, Message, ProviderError, Request};
use serde_json::Value;

use crate::protocol::{Decoder, Form, Lookup, Protocol, Vendor};
use crate::rejection::Rejection;
use crate::transport::Framing;

const SCHEME: &str = "ollama";

/// The smallest context that any version has by default, in tokens.
const SMALLEST_CONTEXT: u64 = 2048;

pub(super) struct Chat;

impl Protocol for Chat {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: SCHEME,
            base_url: Some("http://127.0.0.1:11434"),
            base_url_variable: Some("OLLAMA_HOST"),
            endpoint: "/api/chat",
            key_variables: &["OLLAMA_API_KEY"],
            framing: Framing::JsonLines,
            dialect: Dialect::Ollama,
            ..Vendor::DEFAULT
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

    fn encode(
        &self,
        model: &str,
        request: &Request<'_>,
        form: Form,
    ) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(model, request, form.thinking_step)?)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(decode::Reply::default())
    }

    /// Some errors that are no fault of the server's come as a 500.
    fn reinterpret(&self, rejection: Rejection) -> Rejection {
        let Rejection::Failed(mut error) = rejection else { return rejection };
        let says = |words: &str| error.message.contains(words);
        if says("error parsing tool call") {
            return Rejection::Malformed { text: String::new(), reason: error.message };
        }
        if ["context length", "context size"].into_iter().any(says) {
            error.fault = Fault::Request;
            error.message +=
                r#" (for a larger context, pass {"options": {"num_ctx": N}} to `.extra`)"#;
        }
        Rejection::Failed(error)
    }

    fn check_server(&self, request: &Request<'_>, tokens: u64) -> Option<Lookup<()>> {
        // A model may have less context than was asked for, and a small image may take many tokens.
        let asked = request.settings.extra.get("options").and_then(|all| all["num_ctx"].as_u64());
        let context = asked.unwrap_or(u64::MAX).min(SMALLEST_CONTEXT);
        let mut contents = request.messages().flat_map(Message::contents);
        let may_overflow = tokens >= context || contents.any(|content| content.images().len() > 0);
        may_overflow.then_some(Lookup { path: "/api/version", read: check_version })
    }
}

/// Before 0.12.6, Ollama ignores `truncate` and `shift`, and drops the start of what does not fit.
fn check_version(answer: &Value, _model: &str) -> Result<(), ProviderError> {
    // Every old Ollama gives its version. Builds from source call themselves 0.0.0.
    let version = answer["version"].as_str().unwrap_or_default();
    let numbers = version.trim_start_matches('v').split(['.', '-', '+']).take(3);
    let numbers = Vec::from_iter(numbers.map_while(|number| number.parse::<u32>().ok()));
    if numbers > vec![0, 0, 0] && numbers < vec![0, 12, 6] {
        return Err(ProviderError::setup(format!(
            "Ollama {version} cuts a long conversation without saying so: use 0.12.6 or later"
        )));
    }
    Ok(())
}

/// This builds no provider, since a test's provider must be on this machine.
#[test]
fn short_hosts_are_completed() {
    for (short, whole) in [
        ("box", "http://box:11434"),
        ("box:80/llm", "http://box:80/llm"),
        (":9000", "http://127.0.0.1:9000"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:9000", "http://[::1]:9000"),
        ("https://box", "https://box"),
    ] {
        assert_eq!(Chat.complete_base_url(short.into()), whole);
    }
}
