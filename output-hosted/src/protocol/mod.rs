//! What a wire protocol supplies, and the parts that protocols share.

mod decoded;
mod form;
pub(crate) mod history;
pub(crate) mod openai;

use output_core::Dialect;
use output_runtime::provider::{ProviderError, Request};
use reqwest::header::HeaderMap;
use serde_json::Value;

pub(crate) use self::decoded::Decoded;
pub(crate) use self::form::Form;
use crate::rejection::Rejection;
use crate::transport::{Address, Framing};

/// What cut a reply off, when the server does not say which of the two it was.
pub(crate) const SERVER_LIMITS: &str = "the server's token limit or context size";

/// One vendor's way to write a request and to stream a reply.
pub(crate) trait Protocol: Send + Sync {
    fn vendor(&self) -> &Vendor;

    /// Completes a base URL from [`Vendor::base_url_variable`], if the vendor allows short forms.
    fn complete_base_url(&self, from_variable: String) -> String {
        from_variable
    }

    /// The variables that may hold the key for this server. The first that is set is used.
    fn key_variables(&self, _address: &Address) -> &'static [&'static str] {
        self.vendor().key_variables
    }

    /// What follows the base URL: a path that starts with a slash, and perhaps a query.
    fn endpoint(&self, _model: &str) -> String {
        self.vendor().endpoint.into()
    }

    /// The JSON body, without `Settings::extra`, which is merged in afterwards.
    fn encode(&self, model: &str, request: &Request<'_>, form: Form)
    -> serde_json::Result<Vec<u8>>;

    fn decoder(&self) -> Box<dyn Decoder>;

    /// Corrects the reading of an error that has no code, from its wording.
    fn reinterpret(&self, rejection: Rejection) -> Rejection {
        rejection
    }

    /// How to learn the size of the context, if the server that sent these `headers` would call a
    /// reply complete when a full context ended it.
    fn unreported_context(&self, _headers: &HeaderMap) -> Option<Lookup<Option<u32>>> {
        None
    }

    /// A check that the server does not cut a conversation in silence, if one of up to this many
    /// `tokens` needs it. Once a check has passed, none is asked for again.
    fn check_server(&self, _request: &Request<'_>, _tokens: u64) -> Option<Lookup<()>> {
        None
    }
}

/// A `GET` request that a protocol needs beside a reply.
pub(crate) struct Lookup<T> {
    pub path: &'static str,
    /// Takes the server's answer, which is null if it gave no JSON, and the model's name.
    pub read: fn(&Value, &str) -> Result<T, ProviderError>,
}

/// The facts about a vendor that need no code.
#[derive(Clone, Copy)]
pub(crate) struct Vendor {
    /// What comes before the colon in the model's name.
    pub scheme: &'static str,
    /// The vendor's own server.
    pub base_url: Option<&'static str>,
    pub base_url_variable: Option<&'static str>,
    pub endpoint: &'static str,
    pub key_variables: &'static [&'static str],
    /// The header whose whole value is the key, in lower case. With none, the key is a bearer token.
    pub key_header: Option<&'static str>,
    /// The vendor's own server needs a key, and shows the schema to the model. Other servers that
    /// speak its protocol may do neither.
    pub is_cloud: bool,
    /// Sent with every request. Names are in lower case.
    pub headers: &'static [(&'static str, &'static str)],
    /// Headers that are sent if the variable beside them is set.
    pub header_variables: &'static [(&'static str, &'static str)],
    pub framing: Framing,
    pub dialect: Dialect,
    pub format_with_tools: bool,
}

impl Vendor {
    /// The values that a vendor has unless it says otherwise.
    pub const DEFAULT: Self = Self {
        scheme: "",
        base_url: None,
        base_url_variable: None,
        endpoint: "",
        key_variables: &[],
        key_header: None,
        is_cloud: false,
        headers: &[],
        header_variables: &[],
        framing: Framing::ServerSentEvents,
        dialect: Dialect::Prompt,
        format_with_tools: false,
    };
}

/// Reads one streamed reply. Nothing is decoded after [`Decoded::finish`].
pub(crate) trait Decoder: Send {
    /// Translates one event's data, or one line, which is never blank.
    fn decode(&mut self, data: &str, reply: &mut Decoded) -> Result<(), Rejection>;

    /// The body has ended cleanly. Unless this finishes the reply, it has failed.
    fn end(&mut self, _reply: &mut Decoded) -> Result<(), Rejection> {
        Ok(())
    }
}
