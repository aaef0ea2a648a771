//! OpenAI's Responses API, used without server-side state.

mod decode;
mod encode;

use output_core::Dialect;

use super::protocol::{Auth, CacheMarker, Decoder, Framing, Protocol, Vendor};
use output_runtime::provider::{Capabilities, Request, Settings};

/// Ways to ask for little thinking. One more step sends none, for models that never think.
const LOW_EFFORTS: [&str; 3] = ["none", "minimal", "low"];

const OPENAI: Vendor = Vendor {
    scheme: "openai",
    base_url: "https://api.openai.com/v1",
    base_url_variable: Some("OPENAI_BASE_URL"),
    key_variables: &["OPENAI_API_KEY"],
    needs_key: true,
    auth: Auth::Bearer,
    headers: &[],
    header_variables: &[
        ("openai-organization", "OPENAI_ORG_ID"),
        ("openai-project", "OPENAI_PROJECT_ID"),
    ],
    framing: Framing::ServerSentEvents,
    thinking_steps: LOW_EFFORTS.len() as u8 + 1,
};

pub(super) struct Responses {
    pub marks_prefix: bool,
}

impl Protocol for Responses {
    fn vendor(&self) -> &Vendor {
        &OPENAI
    }

    fn endpoint(&self, _model: &str) -> String {
        "/responses".into()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            dialect: Dialect::OpenAi,
            shows_schema: true,
            format_with_tools: true,
            ..Capabilities::default()
        }
    }

    fn cache_marker(&self) -> Option<CacheMarker> {
        let without = &Responses { marks_prefix: false };
        Some(CacheMarker { field: "prompt_cache_breakpoint", without })
    }

    fn encode(&self, model: &str, request: &Request<'_>, step: u8) -> serde_json::Result<Vec<u8>> {
        if request.settings.seed.is_some() {
            return Err(serde::ser::Error::custom("the Responses API has no seed: remove `.seed`"));
        }
        let effort = match request.settings.thinking {
            Some(false) => LOW_EFFORTS.get(usize::from(step)).copied(),
            Some(true) => Some("medium"),
            None => None,
        };
        serde_json::to_vec(&encode::Body::new(model, request, effort, self.marks_prefix)?)
    }

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder> {
        Box::new(decode::Output::new(settings.max_tokens))
    }
}
