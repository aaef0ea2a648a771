//! Google's error body, whose details say what its status does not.

use std::time::Duration;

use serde::Deserialize;

use crate::failure::fault_of;
use output_runtime::provider::{Fault, ProviderError};

#[derive(Deserialize)]
struct Body {
    error: Complaint,
}

#[derive(Deserialize)]
struct Complaint {
    code: u16,
    message: String,
    #[serde(default)]
    status: String,
    #[serde(default)]
    details: Vec<Detail>,
}

/// The fields of `ErrorInfo`, `RetryInfo`, `QuotaFailure` and `RequestInfo`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Detail {
    reason: String,
    retry_delay: String,
    violations: Vec<Violation>,
    request_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Violation {
    quota_id: String,
}

/// The error in `body`, if it has Google's shape.
pub(super) fn read(body: &[u8]) -> Option<ProviderError> {
    let Body { error } = serde_json::from_slice(body).ok()?;
    let fault = error.fault();
    let mut failure = ProviderError::new(fault, error.message);
    // A daily quota also names a short wait, which would not help.
    failure.retry_after =
        error.details.iter().find_map(Detail::wait).filter(|_| fault != Fault::Quota);
    failure.request_id = error.details.into_iter().find_map(|detail| detail.request_id);
    Some(failure)
}

impl Complaint {
    fn fault(&self) -> Fault {
        let mut violations = self.details.iter().flat_map(|detail| &detail.violations);
        // A bad key, an unserved region and a project without billing are each a 400.
        let is_setup = self.status == "FAILED_PRECONDITION"
            || self.details.iter().any(|detail| detail.reason.starts_with("API_KEY_"));
        match self.code {
            429 if violations.any(|violation| violation.quota_id.contains("PerDay")) => {
                Fault::Quota
            }
            400 if is_setup => Fault::Setup,
            code => fault_of(code),
        }
    }
}

impl Detail {
    fn wait(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.retry_delay.strip_suffix('s')?.parse().ok()?).ok()
    }
}
