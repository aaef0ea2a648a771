//! Each vendor's side of its protocol, from its documentation and SDK. No code is shared with the
//! providers under test.

/// Refuses the request unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;
mod schemas;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use anthropic::Anthropic;
pub use chat::Chat;
pub use gemini::Gemini;
pub use ollama::Ollama;
pub use responses::Responses;
use serde_json::Value;
use typed_output::Usage;
use typed_output::hosted::HostedBuilder;

use crate::http::Request;
use crate::script::{Kind, Turn, USAGE};

pub type Vendor = &'static dyn Protocol;

/// `Err` is the message of a 400.
pub type Verdict = Result<(), String>;

pub trait Protocol: Sync {
    fn name(&self) -> &'static str;
    fn provider(&self, origin: &str) -> HostedBuilder;
    fn path(&self) -> &'static str;
    fn places(&self) -> Places;
    fn check(&self, request: &Request) -> Verdict;

    /// A reply's events: those that carry its content, and those that end it.
    fn render(&self, turn: &Turn, request: &Value, serial: usize) -> (Vec<Value>, Vec<Value>);
    fn error(&self, kind: Kind, message: &str) -> (u16, Value);

    fn admit(&self, request: &Request) -> Verdict {
        let line = &request.line;
        require!(*line == format!("POST {} HTTP/1.1", self.path()), "no route for {line}");
        require!(request.header("content-type") == "application/json", "the body must be JSON");
        for (name, value) in request.body.as_object().ok_or("the body must be an object")? {
            require!(!value.is_null(), "{name} is null");
        }
        self.check(request)
    }

    fn key<'a>(&self, request: &'a Request) -> &'a str {
        request.bearer()
    }

    fn midstream_error(&self, message: &str) -> Value {
        self.error(Kind::Overloaded, message).1
    }

    fn content_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn frame(&self, event: &Value) -> String {
        match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        }
    }

    fn trailer(&self) -> &'static str {
        ""
    }

    fn request_id_header(&self) -> Option<&'static str> {
        None
    }

    /// The SDK has a type for error bodies.
    fn sdk_types_errors(&self) -> bool {
        true
    }

    /// As much of [`USAGE`] as the vendor reports.
    fn usage(&self) -> Usage {
        USAGE
    }
}

/// Where things are in a request. Those that start with `/` are JSON pointers.
pub struct Places {
    pub messages: &'static str,
    pub system: &'static str,
    pub schema: &'static str,
    pub temperature: Option<&'static str>,
    pub seed: Option<&'static str>,
    pub max_tokens: &'static str,
    pub thinking: &'static str,
    /// An option that only a passthrough can set, beside ones that the library sets if possible.
    pub passthrough: (&'static str, Value),
    /// The members of a request that has a system prompt and a format, and no option.
    pub bare: &'static [&'static str],
    /// What a request holds once for each piece of signed thinking that it replays.
    pub signature: Option<&'static str>,
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn known_fields(object: &Value, known: &str) -> Verdict {
    for name in object.as_object().into_iter().flat_map(|object| object.keys()) {
        require!(known.split_whitespace().any(|known| known == name), "unknown field {name}");
    }
    Ok(())
}

fn valid_name(name: &Value) -> Verdict {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let name = text(name);
    require!((1..=64).contains(&name.len()) && name.chars().all(allowed), "bad name {name:?}");
    Ok(())
}

/// A signature, which is also valid base64.
fn sign(signed: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    signed.hash(&mut hasher);
    format!("SIGN{:016x}", hasher.finish())
}
