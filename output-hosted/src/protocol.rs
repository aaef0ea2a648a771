//! What a wire protocol supplies. Everything else about HTTP is shared.

use std::collections::VecDeque;

use super::failure::{self, Rejection};
use output_runtime::provider::{
    Capabilities, Event, ProviderError, Request, Settings, Stop, Usage,
};

/// One vendor's way to write a request and to stream a reply.
pub(super) trait Protocol: Send + Sync {
    fn vendor(&self) -> &Vendor;

    /// Completes a base URL from [`Vendor::base_url_variable`], if the vendor allows short forms.
    fn complete_base_url(&self, from_variable: String) -> String {
        from_variable
    }

    /// What follows the base URL: a path that starts with a slash, and perhaps a query.
    /// A model's name goes in through [`path_segment`].
    fn endpoint(&self, model: &str) -> String;

    fn capabilities(&self) -> Capabilities;

    /// The field that marks the prefix for caching, if some models refuse it.
    fn cache_marker(&self) -> Option<CacheMarker> {
        None
    }

    /// The JSON body, without `Settings::extra`, which is merged in afterwards.
    ///
    /// `step` matters only if thinking is set to `false`. It picks one of the
    /// [`Vendor::thinking_steps`] ways to ask for little thinking, 0 being the least.
    fn encode(&self, model: &str, request: &Request<'_>, step: u8) -> serde_json::Result<Vec<u8>>;

    fn decoder(&self, settings: &Settings) -> Box<dyn Decoder>;

    /// Reads the body of a response that is not a stream. The status, and any request id or wait
    /// in the headers, are added afterwards.
    fn classify(&self, status: u16, body: &[u8]) -> Rejection {
        Rejection::Failed(failure::from_body(status, body))
    }
}

/// The facts about a vendor that need no code.
pub(super) struct Vendor {
    /// What comes before the colon in the model's name.
    pub scheme: &'static str,
    pub base_url: &'static str,
    pub base_url_variable: Option<&'static str>,
    /// The first that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// With no key, the vendor's own base URL is an error. Any other server may need none.
    pub needs_key: bool,
    pub auth: Auth,
    /// Sent with every request. Names are in lower case.
    pub headers: &'static [(&'static str, &'static str)],
    /// Headers that are sent if the variable beside them is set.
    pub header_variables: &'static [(&'static str, &'static str)],
    pub framing: Framing,
    /// How many ways [`Protocol::encode`] has to ask for little thinking. After a 400 whose message
    /// speaks of thinking, reasoning or effort, the next is tried, and remembered if it works.
    pub thinking_steps: u8,
}

pub(super) struct CacheMarker {
    pub field: &'static str,
    /// Writes the requests once a 400 has named the field.
    pub without: &'static dyn Protocol,
}

/// How a key is sent.
#[derive(Clone, Copy)]
pub(super) enum Auth {
    Bearer,
    /// As the whole value of this header, named in lower case.
    Header(&'static str),
}

/// How a reply's body is divided into events.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    ServerSentEvents,
    JsonLines,
}

/// The state of one streamed reply. Nothing is decoded after [`Event::Finish`].
pub(super) trait Decoder: Send {
    /// Translates one event's data, or one line, which is never blank. Where server-sent events
    /// give way to a bare JSON error, that is read as the body of a failed response.
    fn decode(&mut self, data: &str, events: &mut VecDeque<Event>) -> Result<(), ProviderError>;

    /// The body has ended cleanly. Unless this adds [`Event::Finish`], the reply has failed.
    fn end(&mut self, _events: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        Ok(())
    }
}

/// Escapes text so that it stays one segment of a URL's path.
pub(super) fn path_segment(text: &str) -> impl std::fmt::Display {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, ESCAPED)
}

/// A reply that ran out of room. Unless it used up `max_tokens`, the cause may be a full context,
/// which raising that would not cure.
pub(super) fn cut_off(max_tokens: Option<u32>, usage: Usage, otherwise: &str) -> Stop {
    Stop::CutOff(match max_tokens {
        Some(limit) if usage.output >= limit.into() => {
            output_runtime::provider::Cutoff::Tokens(Some(limit))
        }
        _ => otherwise.into(),
    })
}

/// What to blame when the server does not say which it was.
pub(super) const SERVER_LIMITS: &str = "the server's token limit or context size";
