//! Anthropic's Messages API.

mod content;
mod decode;
mod encode;

use output_core::Dialect;
use output_runtime::provider::Request;

use crate::protocol::{Decoder, Form, Protocol, Vendor};

const SCHEME: &str = "anthropic";

/// The API needs a limit. This one leaves room for thinking, and every current model allows it.
const DEFAULT_MAX_TOKENS: u32 = 32_000;

pub(super) struct Messages;

impl Protocol for Messages {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: SCHEME,
            base_url: Some("https://api.anthropic.com"),
            base_url_variable: Some("ANTHROPIC_BASE_URL"),
            endpoint: "/v1/messages",
            key_variables: &["ANTHROPIC_API_KEY"],
            key_header: Some("x-api-key"),
            is_cloud: true,
            // Later versions refuse a temperature even on the models that have one.
            headers: &[("anthropic-version", "2023-06-01")],
            dialect: Dialect::Anthropic,
            format_with_tools: true,
            ..Vendor::DEFAULT
        }
    }

    fn encode(
        &self,
        model: &str,
        request: &Request<'_>,
        form: Form,
    ) -> serde_json::Result<Vec<u8>> {
        if request.settings.seed.is_some() {
            return Err(serde::ser::Error::custom("Anthropic's API has no seed: remove `.seed`"));
        }
        serde_json::to_vec(&encode::Body::new(model, request, form.thinking_step)?)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(decode::Reply::default())
    }
}
