//! Models behind an HTTP API.
//!
//! `connect` covers the common case. Build a [`Hosted`] to set the key
//! or the timeouts in code.

mod builder;
mod chat;
mod failure;
mod protocol;
mod reply;
mod secrets;
mod transport;

use std::fmt;

use futures_util::{StreamExt, TryFutureExt};

pub use builder::HostedBuilder;
use protocol::Protocol;
use transport::Transport;

use crate::provider::{Capabilities, Events, Fault, Provider, ProviderError, Request};

/// A [`Provider`] that streams replies from a server. Clones share their connections.
#[derive(Clone)]
pub struct Hosted {
    name: String,
    model: String,
    protocol: &'static dyn Protocol,
    transport: Transport,
}

impl Hosted {
    /// The model `name` on a server that speaks OpenAI-style Chat Completions under the base `url`,
    /// such as `http://localhost:8080/v1`.
    ///
    /// The key, if the server needs one, is [`HostedBuilder::key`] or else `OUTPUT_API_KEY`. No
    /// vendor's own variable is read, since `url` may be anyone's.
    pub fn compatible(name: impl Into<String>, url: impl Into<String>) -> HostedBuilder {
        HostedBuilder::new(&chat::ChatCompletions, name.into()).base_url(url)
    }
}

impl Provider for Hosted {
    fn name(&self) -> &str {
        &self.name
    }

    fn capabilities(&self) -> Capabilities {
        self.protocol.capabilities()
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        let start = async move {
            let body = self.protocol.encode(&self.model, &request, 0).map_err(|error| {
                ProviderError::new(Fault::Request, format!("the request has no JSON form: {error}"))
            })?;
            let response = self.transport.post(body).await?;
            Ok(reply::events(response, self.protocol.decoder(request.settings)))
        };
        start.try_flatten_stream().map(|item| self.transport.redact(item)).boxed()
    }
}

impl fmt::Debug for Hosted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hosted")
            .field("name", &self.name)
            .field("server", &self.transport.origin())
            .finish_non_exhaustive()
    }
}
