//! Anthropic's Messages API.

mod complaint;
mod content;
mod counts;
mod decode;
mod encode;
mod piece;

use output_core::Dialect;

use super::failure::{self, Rejection};
use super::protocol::{Auth, Decoder, Framing, Protocol, Vendor};
use output_runtime::provider::{Capabilities, Request, Settings};

const SCHEME: &str = "anthropic";

/// The API needs a limit. This one leaves room for thinking, and every current model allows it.
const DEFAULT_MAX_TOKENS: u32 = 32_000;

pub(super) struct Messages;

impl Protocol for Messages {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: SCHEME,
            base_url: "https://api.anthropic.com",
            base_url_variable: Some("ANTHROPIC_BASE_URL"),
            key_variables: &["ANTHROPIC_API_KEY"],
            needs_key: true,
            auth: Auth::Header("x-api-key"),
            // Later versions refuse a temperature even on the models that have one.
            headers: &[("anthropic-version", "2023-06-01")],
            header_variables: &[],
            framing: Framing::ServerSentEvents,
            thinking_steps: 3,
        }
    }

    fn endpoint(&self, _model: &str) -> String {
        "/v1/messages".into()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            dialect: Dialect::Anthropic,
            shows_schema: true,
            format_with_tools: true,
            ..Capabilities::default()
        }
    }

    fn encode(&self, model: &str, request: &Request<'_>, step: u8) -> serde_json::Result<Vec<u8>> {
        if request.settings.seed.is_some() {
            return Err(serde::ser::Error::custom("Anthropic's API has no seed: remove `.seed`"));
        }
        serde_json::to_vec(&encode::Body::new(model, request, step)?)
    }

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder> {
        Box::new(decode::Reply::new(settings))
    }

    fn classify(&self, status: u16, body: &[u8]) -> Rejection {
        let error = complaint::read(Some(status), body);
        Rejection::Failed(error.unwrap_or_else(|| failure::from_body(status, body)))
    }
}
