//! Google's Gemini API, through `streamGenerateContent`.

mod complaint;
mod content;
mod decode;
mod encode;

use output_core::Dialect;

use super::failure::{self, Rejection};
use super::protocol::{Auth, Decoder, Framing, Protocol, Vendor, path_segment};
use output_runtime::provider::{Capabilities, Request, Settings};

const SCHEME: &str = "gemini";

pub(super) struct GenerateContent;

impl Protocol for GenerateContent {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: SCHEME,
            base_url: "https://generativelanguage.googleapis.com",
            base_url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
            key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
            needs_key: true,
            auth: Auth::Header("x-goog-api-key"),
            headers: &[],
            header_variables: &[],
            framing: Framing::ServerSentEvents,
            thinking_steps: 4,
        }
    }

    /// `v1` lacks some of the models in `v1beta`, such as the `-latest` aliases.
    fn endpoint(&self, model: &str) -> String {
        let model = path_segment(model.strip_prefix("models/").unwrap_or(model));
        format!("/v1beta/models/{model}:streamGenerateContent?alt=sse")
    }

    /// Only some models take a format beside tools. All take a terminal tool.
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            dialect: Dialect::Gemini,
            shows_schema: true,
            format_with_tools: false,
            ..Capabilities::default()
        }
    }

    fn encode(&self, _model: &str, request: &Request<'_>, step: u8) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(request, step)?)
    }

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder> {
        Box::new(decode::Reply::new(settings))
    }

    fn classify(&self, status: u16, body: &[u8]) -> Rejection {
        Rejection::Failed(complaint::read(body).unwrap_or_else(|| failure::from_body(status, body)))
    }
}
