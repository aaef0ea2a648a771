//! What a wire protocol supplies. Everything else about HTTP is shared.

use std::collections::VecDeque;

use crate::provider::{Capabilities, Event, ProviderError, Request, Settings};

/// One vendor's way to write a request and to stream a reply.
pub(super) trait Protocol: Send + Sync {
    /// What comes before the colon in the model's name.
    fn scheme(&self) -> &'static str;

    /// The only environment variable that a key is read from.
    fn key_variable(&self) -> &'static str;

    /// The endpoint's path segments under the base URL.
    fn path(&self) -> &'static [&'static str];

    fn capabilities(&self) -> Capabilities;

    fn encode(&self, model: &str, request: &Request<'_>) -> serde_json::Result<Vec<u8>>;

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder>;
}

/// The state of one streamed reply.
pub(super) trait Decoder: Send {
    /// Translates one server-sent event. The protocol's final event yields [`Event::Finish`].
    fn decode(&mut self, data: &str, events: &mut VecDeque<Event>) -> Result<(), ProviderError>;
}
