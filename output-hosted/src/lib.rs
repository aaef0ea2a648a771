//! Models behind an HTTP API.
//!
//! `connect` covers the common case. Build a [`Hosted`] to set the key, the base URL, headers,
//! timeouts or retries in code.
#![cfg_attr(
    not(all(
        feature = "anthropic",
        feature = "compatible",
        feature = "gemini",
        feature = "ollama",
        feature = "openai"
    )),
    allow(dead_code, reason = "some shared parts serve only protocols that are off")
)]

#[cfg(feature = "anthropic")]
mod anthropic;
#[cfg(feature = "compatible")]
mod chat;
#[cfg(feature = "gemini")]
mod gemini;
#[cfg(feature = "ollama")]
mod ollama;
#[cfg(feature = "openai")]
mod responses;

mod builder;
mod protocol;
mod rejection;
mod reply;
mod retry;
mod secrets;
mod transport;

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use builder::HostedBuilder;
#[cfg(feature = "compatible")]
pub use chat::Flavour;
use output_runtime::provider::{Capabilities, Events, Fault, Provider, ProviderError, Request};
pub use retry::Retry;
use tokio::time::Instant;

/// A [`Provider`] that streams replies from a server.
///
/// Clones share their connections, and keep to the server's rate limit together.
#[derive(Clone)]
pub struct Hosted(Arc<Shared>);

struct Shared {
    name: String,
    server: String,
    model: String,
    protocol: &'static dyn protocol::Protocol,
    capabilities: Capabilities,
    endpoint: reqwest::Url,
    transport: transport::Transport,
    secrets: secrets::Secrets,
    total_timeout: Duration,
    retry: Retry,
    gate: retry::Gate,
    /// The form of request that the model has been found to take.
    accepted_form: Mutex<protocol::Form>,
    /// The server has passed its protocol's `check_server`.
    is_checked: AtomicBool,
}

impl Hosted {
    /// The model `name` on OpenAI's Responses API, which is told to store nothing.
    ///
    /// Reads `OPENAI_API_KEY`, `OPENAI_BASE_URL`, `OPENAI_ORG_ID` and `OPENAI_PROJECT_ID`.
    #[cfg(feature = "openai")]
    pub fn openai(name: impl Into<String>) -> HostedBuilder {
        HostedBuilder::new(&responses::Responses, name.into())
    }

    /// The model `name` on Anthropic's Messages API.
    ///
    /// Reads `ANTHROPIC_API_KEY` and `ANTHROPIC_BASE_URL`.
    #[cfg(feature = "anthropic")]
    pub fn anthropic(name: impl Into<String>) -> HostedBuilder {
        HostedBuilder::new(&anthropic::Messages, name.into())
    }

    /// The model `name` on the Gemini API.
    ///
    /// Reads `GOOGLE_API_KEY` or else `GEMINI_API_KEY`, and `GOOGLE_GEMINI_BASE_URL`.
    #[cfg(feature = "gemini")]
    pub fn gemini(name: impl Into<String>) -> HostedBuilder {
        HostedBuilder::new(&gemini::GenerateContent, name.into())
    }

    /// The model `name` on Ollama's own API.
    ///
    /// Reads `OLLAMA_HOST` and `OLLAMA_API_KEY`.
    #[cfg(feature = "ollama")]
    pub fn ollama(name: impl Into<String>) -> HostedBuilder {
        HostedBuilder::new(&ollama::Chat, name.into())
    }

    /// The model `name` on a server that speaks OpenAI-style Chat Completions under the base `url`,
    /// such as `http://localhost:8080/v1`. The URL's host picks the [`Flavour`].
    ///
    /// The key, if the server needs one, is [`HostedBuilder::key`], or else a known vendor's own
    /// variable such as `GROQ_API_KEY`, or else `OUTPUT_API_KEY`. Each variable goes only to the first
    /// server that it is used for in this process.
    #[cfg(feature = "compatible")]
    pub fn compatible(name: impl Into<String>, url: impl Into<String>) -> HostedBuilder {
        HostedBuilder::new(Flavour::SelfHosted.protocol(), name.into()).base_url(url)
    }
}

impl Provider for Hosted {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn server(&self) -> Option<&str> {
        Some(&self.0.server)
    }

    fn capabilities(&self) -> Capabilities {
        self.0.capabilities
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        reply::events(&self.0, request)
    }
}

impl fmt::Debug for Hosted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hosted")
            .field("name", &self.0.name)
            .field("server", &self.0.transport.address.origin)
            .finish_non_exhaustive()
    }
}

fn transient(message: impl Into<String>) -> ProviderError {
    ProviderError::new(Fault::Transient, message)
}

/// Addition that can't overflow, even with `Duration::MAX` for "no limit".
fn later(start: Instant, by: Duration) -> Instant {
    const TEN_YEARS: Duration = Duration::from_hours(10 * 365 * 24);
    start + by.min(TEN_YEARS)
}
