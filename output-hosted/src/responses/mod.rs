//! OpenAI's Responses API, used without server-side state.

mod decode;
mod encode;

use output_core::Dialect;
use output_runtime::provider::{ProviderError, Request};
use reqwest::header::{HeaderMap, SERVER};
use serde::Deserialize;
use serde_json::Value;

use crate::protocol::{Decoder, Form, Lookup, Protocol, Vendor};

const SCHEME: &str = "openai";

pub(super) struct Responses;

impl Protocol for Responses {
    fn vendor(&self) -> &Vendor {
        &Vendor {
            scheme: SCHEME,
            base_url: Some("https://api.openai.com/v1"),
            base_url_variable: Some("OPENAI_BASE_URL"),
            endpoint: "/responses",
            key_variables: &["OPENAI_API_KEY"],
            is_cloud: true,
            header_variables: &[
                ("openai-organization", "OPENAI_ORG_ID"),
                ("openai-project", "OPENAI_PROJECT_ID"),
            ],
            dialect: Dialect::OpenAi,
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
            return Err(serde::ser::Error::custom("the Responses API has no seed: remove `.seed`"));
        }
        serde_json::to_vec(&encode::Body::new(model, request, form)?)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(decode::Output::default())
    }

    fn unreported_context(&self, headers: &HeaderMap) -> Option<Lookup<Option<u32>>> {
        headers.get(SERVER).filter(|&server| server == "llama.cpp")?;
        Some(Lookup { path: "/models", read: context_size })
    }
}

fn context_size(list: &Value, model: &str) -> Result<Option<u32>, ProviderError> {
    // A server with one model answers to any name.
    let named = list["data"].as_array().and_then(|all| all.iter().find(|one| one["id"] == model));
    Ok(u32::deserialize(&named.unwrap_or(&list["data"][0])["meta"]["n_ctx"]).ok())
}
