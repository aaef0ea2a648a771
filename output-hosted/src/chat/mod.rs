//! OpenAI-style Chat Completions, as llama-server, vLLM and many hosted services speak it.

mod content;
mod decode;
mod encode;
mod envelope;
mod flavour;
mod reasoning;

pub use flavour::Flavour;
use flavour::{Replay, Switch};

use output_core::Dialect;

use super::address::Address;
use super::failure::{self, Complaint, Rejection};
use super::protocol::{Decoder, Protocol, Vendor};
use output_runtime::provider::{Capabilities, ProviderError, Request, Settings};

const SCHEME: &str = "compatible";

/// The protocol as one [`Flavour`] speaks it.
struct ChatCompletions {
    vendor: Vendor,
    dialect: Dialect,
    thinking: Switch,
    /// A schema is enforced only if it is marked `strict`.
    strict: bool,
    format_with_tools: bool,
    /// With no schema to enforce, the server can still be asked for a JSON object.
    json_mode: bool,
    /// In place of `max_tokens`.
    max_completion_tokens: bool,
    /// In place of `seed`.
    random_seed: bool,
    /// Usage is streamed on request. Other servers send it unasked, and refuse the request.
    stream_options: bool,
    /// Inputs and replies must take turns, as many chat templates demand.
    alternates: bool,
    replay: Replay,
}

/// Gives Chat Completions the flavour that was set, or else its host's. No other protocol has one.
pub(super) fn flavoured(
    protocol: &'static dyn Protocol,
    flavour: Option<Flavour>,
    address: &Address,
) -> Result<&'static dyn Protocol, ProviderError> {
    match (protocol.vendor().scheme, flavour) {
        (SCHEME, Some(flavour)) => Ok(flavour.protocol()),
        (SCHEME, None) => Ok(Flavour::of_host(address.uri.host().unwrap_or_default()).protocol()),
        (scheme, Some(_)) => Err(ProviderError::setup(format!("`{scheme}:` has no flavours"))),
        (_, None) => Ok(protocol),
    }
}

impl Protocol for ChatCompletions {
    fn vendor(&self) -> &Vendor {
        &self.vendor
    }

    fn endpoint(&self, _model: &str) -> String {
        "/chat/completions".into()
    }

    fn capabilities(&self) -> Capabilities {
        let Self { dialect, format_with_tools, .. } = *self;
        Capabilities { dialect, format_with_tools, shows_schema: false, ..Capabilities::default() }
    }

    fn encode(&self, model: &str, request: &Request<'_>, step: u8) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(self, model, request, step)?)
    }

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder> {
        Box::new(decode::Completion::new(settings.max_tokens))
    }

    fn classify(&self, status: u16, body: &[u8]) -> Rejection {
        match Complaint::parse(body).map(outcome) {
            Some(Ok(outcome)) => outcome,
            _ => Rejection::Failed(failure::from_body(status, body)),
        }
    }
}

/// Picks out the errors that are really a way for a reply to end: Groq's for a bad generation,
/// and Azure's and OpenRouter's for a filtered prompt.
fn outcome(complaint: Complaint) -> Result<Rejection, Complaint> {
    let malformed =
        complaint.is_named(|name| matches!(name, "json_validate_failed" | "tool_use_failed"));
    let filtered = complaint.is_filtered();
    match complaint {
        Complaint::Detailed(details) if malformed => Ok(Rejection::Malformed {
            text: details.failed_generation.unwrap_or_default(),
            reason: details.message,
        }),
        Complaint::Detailed(details) if filtered => Ok(Rejection::Refused(details.message)),
        complaint => Err(complaint),
    }
}
