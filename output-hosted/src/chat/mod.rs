//! OpenAI-style Chat Completions, as llama-server, vLLM and many hosted services speak it.

mod chunk;
mod decode;
mod encode;
mod flavour;
mod reasoning;

use output_runtime::provider::{ProviderError, Request};

pub use self::flavour::Flavour;
use self::flavour::{Replay, Switch, known_host};
use crate::protocol::{Decoder, Form, Protocol, Vendor};
use crate::transport::Address;

const SCHEME: &str = "compatible";

/// The protocol as one [`Flavour`] speaks it.
struct ChatCompletions {
    vendor: Vendor,
    thinking: Switch,
    /// A schema is enforced only if it is marked `strict`.
    strict: bool,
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
        (SCHEME, None) => Ok(known_host(address).map_or(protocol, |host| host.1.protocol())),
        (scheme, Some(_)) => Err(ProviderError::setup(format!("`{scheme}:` has no flavours"))),
        (_, None) => Ok(protocol),
    }
}

impl Protocol for ChatCompletions {
    fn vendor(&self) -> &Vendor {
        &self.vendor
    }

    /// The host decides this and the flavour does not, since a gateway is not the vendor.
    fn key_variables(&self, address: &Address) -> &'static [&'static str] {
        known_host(address).map_or(self.vendor.key_variables, |host| &host.2)
    }

    fn encode(
        &self,
        model: &str,
        request: &Request<'_>,
        form: Form,
    ) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&encode::Body::new(self, model, request, form.thinking_step)?)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(decode::Completion::default())
    }
}
