//! Turns what went wrong over HTTP into a [`ProviderError`].

use std::error::Error;
use std::fmt::Display;
use std::io;
use std::iter::successors;
use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderValue};
use serde::Deserialize;
use serde::de::IgnoredAny;

use output_runtime::provider::{Fault, ProviderError, Stop};

/// Codes that come with a 429, though waiting will not help.
const SPENT_QUOTA: [&str; 5] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
];

/// What a response that is not a stream means.
pub(super) enum Rejection {
    Failed(ProviderError),
    /// A filter declined the prompt, for this reason.
    Refused(String),
    /// The server discarded what the model wrote. The model can be asked to correct it.
    Malformed {
        text: String,
        reason: String,
    },
}

impl Rejection {
    /// How it ends a reply that has begun.
    pub(super) fn into_stop(self) -> Result<Stop, ProviderError> {
        match self {
            Self::Failed(error) => Err(error),
            Self::Refused(reason) => Ok(Stop::Refused(reason)),
            Self::Malformed { reason, .. } => Ok(Stop::Malformed(reason)),
        }
    }
}

/// The `error` member of a response or of an event.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Complaint {
    Text(String),
    Detailed(Box<Details>),
}

#[derive(Deserialize)]
pub(super) struct Details {
    pub message: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    code: Option<Code>,
    /// What the model wrote, where Groq has discarded it.
    pub failed_generation: Option<String>,
    metadata: Option<Metadata>,
}

/// OpenRouter's, which has the reasons when moderation flags an input.
#[derive(Deserialize)]
#[serde(untagged)]
enum Metadata {
    Flagged {
        #[serde(rename = "reasons")]
        _reasons: IgnoredAny,
    },
    Other(IgnoredAny),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Code {
    Number(i64),
    Name(String),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ErrorBody {
    Wrapped { error: Complaint },
    Bare(Complaint),
}

impl Complaint {
    pub(super) fn parse(body: &[u8]) -> Option<Self> {
        let (ErrorBody::Wrapped { error: complaint } | ErrorBody::Bare(complaint)) =
            serde_json::from_slice(body).ok()?;
        Some(complaint)
    }

    /// The error for a complaint in the middle of a stream, where only its code can give a status.
    pub(super) fn midstream(self) -> ProviderError {
        let fault = fault_of(self.implied_status());
        self.into_error(fault)
    }

    pub(super) fn is_filtered(&self) -> bool {
        self.is_named(|name| name == "content_filter")
            || matches!(self, Self::Detailed(details) if matches!(details.metadata, Some(Metadata::Flagged { .. })))
    }

    /// Whether its type or its code is a name that passes `test`.
    pub(super) fn is_named(&self, test: impl Fn(&str) -> bool) -> bool {
        let Self::Detailed(details) = self else { return false };
        details.kind.as_deref().is_some_and(&test)
            || matches!(&details.code, Some(Code::Name(name)) if test(name))
    }

    pub(super) fn implied_status(&self) -> u16 {
        let is_bad_request = |name: &str| {
            name.starts_with("invalid_")
                || name.ends_with("_policy")
                || name.contains("image")
                || name == "context_length_exceeded"
        };
        match self {
            Self::Detailed(details) if let Some(Code::Number(code @ 400..600)) = details.code => {
                code as u16
            }
            _ if self.is_named(|name| name.starts_with("rate_limit") || name == "slow_down") => 429,
            _ if self.is_named(is_bad_request) => 400,
            _ => 500,
        }
    }

    fn into_error(self, otherwise: Fault) -> ProviderError {
        let spent = self.is_named(|name| SPENT_QUOTA.contains(&name));
        let message = match self {
            Self::Text(message) => message,
            Self::Detailed(details) => details.message,
        };
        ProviderError::new(if spent { Fault::Quota } else { otherwise }, message)
    }
}

pub(super) fn fault_of(status: u16) -> Fault {
    match status {
        402 => Fault::Quota,
        429 => Fault::RateLimit,
        ..=399 | 401 | 403..=405 | 407 | 501 => Fault::Setup,
        408 | 409 | 500.. => Fault::Transient,
        _ => Fault::Request,
    }
}

/// Reads an error body of any of the usual shapes.
pub(super) fn from_body(status: u16, body: &[u8]) -> ProviderError {
    match Complaint::parse(body) {
        Some(complaint) => complaint.into_error(fault_of(status)),
        None => ProviderError::new(fault_of(status), String::from_utf8_lossy(body).trim()),
    }
}

pub(super) fn request_id(headers: &HeaderMap) -> Option<&HeaderValue> {
    ["x-request-id", "request-id", "apim-request-id"].into_iter().find_map(|name| headers.get(name))
}

pub(super) fn text(header: &HeaderValue) -> Option<String> {
    header.to_str().ok().map(Into::into)
}

pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let number = |name| text(name)?.parse::<f64>().ok().filter(|&number| number >= 0.0);
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    match number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")) {
        Some(seconds) => Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        None => {
            // The server's own clock, since ours may differ from it.
            let now = date("date").unwrap_or_else(SystemTime::now);
            Some(date("retry-after")?.duration_since(now).unwrap_or_default())
        }
    }
}

/// The error for a connection that failed or broke. A bad certificate will not get better.
pub(super) fn connection(context: impl Display, error: &(dyn Error + 'static)) -> ProviderError {
    let untrusted = causes(error)
        .any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))));
    let fault = if untrusted { Fault::Setup } else { Fault::Transient };
    ProviderError::new(fault, format!("{context}: {}", describe(error)))
}

/// The innermost cause, which is the one that says what happened.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    // The `source` of an I/O error skips the error that it wraps.
    successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

pub(super) fn transient(message: impl Into<String>) -> ProviderError {
    ProviderError::new(Fault::Transient, message)
}
