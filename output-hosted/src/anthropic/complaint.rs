//! The error body, which is also the data of an `error` event.

use serde::Deserialize;

use crate::failure::fault_of;
use output_runtime::provider::{Fault, ProviderError};

/// These come as a plain invalid request, with no code of their own.
const SPENT_QUOTA: [&str; 2] = ["credit balance is too low", "API usage limits"];

#[derive(Deserialize)]
struct Body {
    error: Complaint,
    request_id: Option<String>,
}

#[derive(Deserialize)]
struct Complaint {
    #[serde(rename = "type", default)]
    kind: String,
    message: String,
    details: Option<Details>,
}

#[derive(Deserialize)]
struct Details {
    error_code: Option<String>,
}

/// The error in `body`, if it has Anthropic's shape. In a stream there is no `status`.
pub(super) fn read(status: Option<u16>, body: &[u8]) -> Option<ProviderError> {
    let Body { error, request_id } = serde_json::from_slice(body).ok()?;
    let fault = match status {
        _ if error.is_spent_quota() => Fault::Quota,
        Some(status @ 400..) => fault_of(status),
        _ => error.fault(),
    };
    let mut error = ProviderError::new(fault, error.message);
    error.request_id = request_id;
    Some(error)
}

impl Complaint {
    fn is_spent_quota(&self) -> bool {
        let code = self.details.as_ref().and_then(|details| details.error_code.as_deref());
        code == Some("enforced_spend_limit_reached")
            || SPENT_QUOTA.iter().any(|words| self.message.contains(words))
    }

    fn fault(&self) -> Fault {
        match self.kind.as_str() {
            "invalid_request_error" | "request_too_large" | "exceed_context_size_error" => {
                Fault::Request
            }
            "authentication_error" | "permission_error" | "not_found_error" => Fault::Setup,
            "billing_error" => Fault::Quota,
            "rate_limit_error" => Fault::RateLimit,
            _ => Fault::Transient,
        }
    }
}
