//! Google's Gemini API, through `streamGenerateContent`.

mod content;
mod decode;
mod encode;

use output_core::Dialect;
use output_runtime::provider::Request;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::protocol::{Decoder, Form, Protocol, Vendor};

const SCHEME: &str = "gemini";

/// What is escaped in a model's name, so that it stays one segment of the path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(super) struct GenerateContent;

impl Protocol for GenerateContent {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: SCHEME,
            base_url: Some("https://generativelanguage.googleapis.com"),
            base_url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
            key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
            key_header: Some("x-goog-api-key"),
            is_cloud: true,
            dialect: Dialect::Gemini,
            ..Vendor::DEFAULT
        }
    }

    /// `v1` lacks some of the models in `v1beta`, such as the `-latest` aliases.
    fn endpoint(&self, model: &str) -> String {
        let model = utf8_percent_encode(model.strip_prefix("models/").unwrap_or(model), ESCAPED);
        format!("/v1beta/models/{model}:streamGenerateContent?alt=sse")
    }

    fn encode(&self, _: &str, request: &Request<'_>, form: Form) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(request, form.thinking_step)?)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(decode::Reply::default())
    }
}
