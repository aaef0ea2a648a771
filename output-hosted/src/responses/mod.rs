//! OpenAI's Responses API, used without server-side state.

mod decode;
mod encode;

use futures_util::future::BoxFuture;
use output_core::Dialect;
use output_runtime::provider::{ProviderError, Request};
use reqwest::header::{HeaderMap, SERVER};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

use crate::protocol::openai::LOW_EFFORTS;
use crate::protocol::{Decoder, Form, Protocol, Vendor};
use crate::transport::Transport;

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

    fn unreported_context<'a>(
        &self,
        transport: &'a Transport,
        model: &'a str,
        headers: &HeaderMap,
        deadline: Instant,
    ) -> Option<BoxFuture<'a, Result<Option<u32>, ProviderError>>> {
        headers.get(SERVER).filter(|&server| server == "llama.cpp")?;
        Some(Box::pin(async move {
            let url = transport.address.join("/models")?;
            let json = transport.send(&url, None, deadline).await?.read_short().await;
            let list: Value = serde_json::from_slice(&json).unwrap_or_default();
            // A server with one model answers to any name.
            let named =
                list["data"].as_array().and_then(|all| all.iter().find(|m| m["id"] == model));
            Ok(u32::deserialize(&named.unwrap_or(&list["data"][0])["meta"]["n_ctx"]).ok())
        }))
    }
}
