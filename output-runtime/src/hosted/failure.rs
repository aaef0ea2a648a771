//! Turns what went wrong over HTTP into a [`ProviderError`].

use std::error::Error;
use std::fmt::Display;
use std::iter::successors;
use std::time::Duration;

use reqwest::Response;
use reqwest::header::HeaderMap;
use serde::Deserialize;

use crate::provider::{Fault, ProviderError};

const LONGEST_ERROR_BODY: usize = 64 << 10;

/// Codes that come with a 429, though waiting will not help.
const SPENT_QUOTA: [&str; 5] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
];

/// The `error` member of a response or of an event.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Complaint {
    Text(String),
    Detailed {
        message: String,
        #[serde(rename = "type")]
        kind: Option<String>,
        code: Option<Code>,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Code {
    Number(u16),
    Name(String),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ErrorBody {
    Wrapped { error: Complaint },
    Bare(Complaint),
}

impl Complaint {
    /// The error for a complaint in the middle of a stream, where only its code can give a status.
    pub(super) fn midstream(self) -> ProviderError {
        let fault = match self {
            Self::Detailed { code: Some(Code::Number(status @ 400..600)), .. } => fault_of(status),
            _ => Fault::Transient,
        };
        self.into_error(fault)
    }

    fn into_error(self, otherwise: Fault) -> ProviderError {
        match self {
            Self::Text(message) => ProviderError::new(otherwise, message),
            Self::Detailed { message, kind, code } => {
                let is_spent = |name: &str| SPENT_QUOTA.contains(&name);
                let spent = kind.as_deref().is_some_and(is_spent)
                    || matches!(&code, Some(Code::Name(name)) if is_spent(name));
                ProviderError::new(if spent { Fault::Quota } else { otherwise }, message)
            }
        }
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
    match serde_json::from_slice(body) {
        Ok(ErrorBody::Wrapped { error: complaint } | ErrorBody::Bare(complaint)) => {
            complaint.into_error(fault_of(status))
        }
        Err(_) => ProviderError::new(fault_of(status), String::from_utf8_lossy(body).trim()),
    }
}

/// The error for a response that is not a stream of events.
pub(super) async fn rejection(mut response: Response) -> ProviderError {
    let status = response.status();
    let fault = fault_of(status.as_u16());
    let body = error_body(&mut response).await;
    let mut error = match serde_json::from_slice(&body) {
        _ if status.is_redirection() => {
            setup("the server redirects, and redirects are not followed: use its final URL")
        }
        Ok(ErrorBody::Wrapped { error: complaint } | ErrorBody::Bare(complaint)) => {
            if status.is_success() { complaint.midstream() } else { complaint.into_error(fault) }
        }
        Err(_) if status.is_success() => {
            setup("the server did not answer with an event stream: check the base URL")
        }
        Err(_) => match String::from_utf8_lossy(&body).trim() {
            "" => ProviderError::new(fault, status.canonical_reason().unwrap_or("no reason given")),
            text => ProviderError::new(fault, text),
        },
    };
    error.status = Some(status.as_u16());
    error.request_id = request_id(response.headers());
    error.retry_after = retry_after(response.headers());
    error
}

/// Empty if the body is broken or too long: a part of it could end in a part of the key, which
/// redaction would miss.
async fn error_body(response: &mut Response) -> Vec<u8> {
    let mut body = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) if body.len() + chunk.len() <= LONGEST_ERROR_BODY => body.extend(chunk),
            Ok(None) => return body,
            _ => return Vec::new(),
        }
    }
}

pub(super) fn request_id(headers: &HeaderMap) -> Option<String> {
    Some(headers.get("x-request-id")?.to_str().ok()?.to_owned())
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<f64>().ok();
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after"));
    Duration::try_from_secs_f64(seconds?).ok()
}

/// The error for a connection that failed, broke or timed out.
pub(super) fn connection(context: impl Display, error: reqwest::Error) -> ProviderError {
    transient(format!("{context}: {}", describe(&error.without_url())))
}

/// The innermost cause, which is the one that says what happened.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

pub(super) fn setup(message: impl Into<String>) -> ProviderError {
    ProviderError::new(Fault::Setup, message)
}

pub(super) fn transient(message: impl Into<String>) -> ProviderError {
    ProviderError::new(Fault::Transient, message)
}
