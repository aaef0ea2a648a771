//! Reads a server's error, from a failed response or from the middle of a stream.
//!
//! Gateways pass one vendor's errors on through another's protocol, so all shapes are read alike.

use std::time::{Duration, SystemTime};

use output_runtime::provider::{Fault, ProviderError};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::transient;

/// Codes that come with a 429 or a 400, though neither waiting nor another request will help.
const SPENT_QUOTA_CODES: [&str; 6] = [
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "insufficient_quota",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
];
/// Anthropic has no code for these.
const SPENT_QUOTA_WORDS: [&str; 2] = ["credit balance is too low", "API usage limits"];

/// What a server's error means for the reply.
pub(crate) enum Rejection {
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
    /// Reads an error that came with no failing status, so that its own codes must say what it is.
    pub fn in_stream(data: &str) -> Self {
        Self::read(None, data.as_bytes())
    }

    pub fn read(status: Option<u16>, body: &[u8]) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let error = ErrorObject::within(&json);
        let message = error.message().map(Into::into);
        let message = message.unwrap_or_else(|| String::from_utf8_lossy(body).trim().to_owned());
        // Groq's codes for a reply that it discarded.
        if error.codes().any(|code| matches!(code, "json_validate_failed" | "tool_use_failed")) {
            let text = error.0["failed_generation"].as_str().unwrap_or_default().into();
            return Self::Malformed { text, reason: message };
        }
        // OpenRouter lists reasons when moderation flags an input.
        if error.codes().any(|code| code == "content_filter")
            || error.0.pointer("/metadata/reasons").is_some()
        {
            return Self::Refused(message);
        }
        let code = status.unwrap_or_else(|| error.implied_status());
        let fault = error.fault(code, &message);
        let mut failure = ProviderError::new(fault, message);
        // A pool goes on past a 403, which may forbid one item alone, so it must know of any.
        failure.status = status.or((code == 403).then_some(code));
        let id = json["request_id"].as_str().or_else(|| error.details("requestId").next());
        failure.request_id = id.map(Into::into);
        // Gemini names a short wait even for a daily quota, where it would not help.
        let wait = error.details("retryDelay").next().filter(|_| fault != Fault::Quota);
        failure.retry_after = wait.and_then(|wait| seconds(wait.strip_suffix('s')?, 1.0));
        Self::Failed(failure)
    }

    /// Reads a body that came with a status of success, in place of a stream.
    pub fn despite_success(body: &[u8]) -> Self {
        match ErrorObject::within(&serde_json::from_slice(body).unwrap_or_default()).message() {
            Some(_) => Self::read(None, body),
            None => {
                let mut error = ProviderError::setup(
                    "the server did not answer with a stream: check the base URL",
                );
                error.status = Some(200);
                Self::Failed(error)
            }
        }
    }
}

impl From<ProviderError> for Rejection {
    fn from(error: ProviderError) -> Self {
        Self::Failed(error)
    }
}

impl From<serde_json::Error> for Rejection {
    fn from(error: serde_json::Error) -> Self {
        transient(format!("the server sent an event that is not a completion chunk: {error}"))
            .into()
    }
}

/// It stays untyped, since servers give the same member different types and any may be missing.
struct ErrorObject<'a>(&'a Value);

impl<'a> ErrorObject<'a> {
    fn within(json: &'a Value) -> Self {
        let places = ["/error", "/0/error", "/response/error", "/choices/0/error"];
        let mut found = places.into_iter().filter_map(|place| json.pointer(place));
        Self(found.find(|error| !error.is_null()).unwrap_or(json))
    }

    fn message(&self) -> Option<&'a str> {
        self.0.as_str().or(self.0["message"].as_str())
    }

    /// Every name that the server gives the error.
    fn codes(&self) -> impl Iterator<Item = &'a str> {
        let places = ["/code", "/type", "/status", "/details/error_code"];
        let codes = places.into_iter().filter_map(|place| self.0.pointer(place)?.as_str());
        codes.chain(self.details("reason"))
    }

    /// The values of one member in Google's list of details.
    fn details(&self, name: &str) -> impl Iterator<Item = &'a str> {
        list(&self.0["details"]).filter_map(move |detail| detail[name].as_str())
    }

    fn implied_status(&self) -> u16 {
        let status_of = |code: &str| match code {
            "authentication_error" | "invalid_api_key" => Some(401),
            "billing_error" => Some(402),
            "permission_error" => Some(403),
            "not_found_error" | "model_not_found" => Some(404),
            "context_length_exceeded" | "exceed_context_size_error" | "request_too_large" => {
                Some(400)
            }
            _ if code.starts_with("rate_limit") || code == "slow_down" => Some(429),
            _ if code.starts_with("invalid_") || code.ends_with("_policy") => Some(400),
            _ => code.contains("image").then_some(400),
        };
        match self.0["code"].as_u64() {
            Some(status @ 400..600) => status as u16,
            _ => self.codes().find_map(status_of).unwrap_or(500),
        }
    }

    fn fault(&self, status: u16, message: &str) -> Fault {
        let is_daily =
            |quota: &Value| quota["quotaId"].as_str().is_some_and(|id| id.contains("PerDay"));
        let is_spent = self.codes().any(|code| SPENT_QUOTA_CODES.contains(&code))
            || SPENT_QUOTA_WORDS.iter().any(|words| message.contains(words))
            || list(&self.0["details"])
                .flat_map(|detail| list(&detail["violations"]))
                .any(is_daily);
        // On Gemini a bad key, an unserved region and a project without billing are each a 400.
        let is_setup = |code: &str| code == "FAILED_PRECONDITION" || code.starts_with("API_KEY_");
        match status {
            _ if is_spent || status == 402 => Fault::Quota,
            400 if self.codes().any(is_setup) => Fault::Setup,
            // OpenAI's words for a request that is larger than a whole minute's allowance.
            429 if message.starts_with("Request too large") => Fault::Request,
            429 => Fault::RateLimit,
            ..=399 | 401 | 403..=405 | 407 | 501 => Fault::Setup,
            408 | 409 | 500.. => Fault::Transient,
            _ => Fault::Request,
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(crate) fn request_id(headers: &HeaderMap) -> Option<String> {
    let names = ["x-request-id", "request-id", "apim-request-id"];
    names.into_iter().find_map(|name| Some(headers.get(name)?.to_str().ok()?.into()))
}

pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let number = |name, per_second| seconds(text(name)?, per_second);
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(|| {
        // Go by the server's own clock, since ours may differ from it.
        let now = date("date").unwrap_or_else(SystemTime::now);
        Some(date("retry-after")?.duration_since(now).unwrap_or_default())
    })
}

fn seconds(number: &str, per_second: f64) -> Option<Duration> {
    let number = number.parse::<f64>().ok().filter(|&number| number >= 0.0)?;
    Some(Duration::try_from_secs_f64(number / per_second).unwrap_or(Duration::MAX))
}
