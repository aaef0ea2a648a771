//! OpenAI's Responses API, used without server-side state.

mod decode;
mod encode;

use output_core::Dialect;
use output_runtime::provider::Request;

use crate::protocol::openai::LOW_EFFORTS;
use crate::protocol::{Decoder, Form, Protocol, Vendor};

const SCHEME: &str = "openai";

pub(super) struct Responses;

impl Protocol for Responses {
    fn vendor(&self) -> &Vendor {
        &const {
            Vendor {
                scheme: SCHEME,
                base_url: Some("https://api.openai.com/v1"),
                base_url_variable: Some("OPENAI_BASE_URL"),
                key_variables: &["OPENAI_API_KEY"],
                is_cloud: true,
                header_variables: &[
                    ("openai-organization", "OPENAI_ORG_ID"),
                    ("openai-project", "OPENAI_PROJECT_ID"),
                ],
                dialect: Dialect::OpenAi,
                format_with_tools: true,
                // The last step sends no effort, for models that never think.
                thinking_steps: LOW_EFFORTS.len() as u8 + 1,
                cache_marker: Some("prompt_cache_breakpoint"),
                ..Vendor::DEFAULT
            }
        }
    }

    fn endpoint(&self, _model: &str) -> String {
        "/responses".into()
    }

    fn encode(
        &self,
        model: &str,
        request: &Request<'_>,
        form: Form,
    ) -> serde_json::Result<Vec<u8>> {
        if request.settings.seed.is_some() {
            return Err(serde::ser::Error::custom("the Responses API has no seed: remove `.seed`"));
        }
        serde_json::to_vec(&encode::Body::new(model, request, form)?)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(decode::Output::default())
    }
}
