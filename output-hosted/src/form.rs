//! Finds the form of request that a model takes from its refusals, and never from its name.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use bytes::Bytes;

use super::passthrough;
use super::protocol::Protocol;
use output_runtime::provider::{Fault, ProviderError, Request};

/// What a request gives up so as to be accepted.
#[derive(Clone, Copy)]
pub(super) struct Form {
    thinking_step: u8,
    unmarked: bool,
}

impl Form {
    pub(super) fn encode(
        self,
        protocol: &'static dyn Protocol,
        model: &str,
        request: &Request<'_>,
    ) -> Result<Bytes, ProviderError> {
        let protocol = match protocol.cache_marker() {
            Some(marker) if self.unmarked => marker.without,
            _ => protocol,
        };
        let body = protocol.encode(model, request, self.thinking_step);
        let body = body.and_then(|body| passthrough::apply(body, &request.settings.extra));
        body.map(Bytes::from)
            .map_err(|error| ProviderError::setup(format!("the request can't be sent: {error}")))
    }

    /// The form to try next, if `refusal` objects to something that can be given up.
    pub(super) fn after(
        self,
        refusal: &ProviderError,
        protocol: &dyn Protocol,
        request: &Request<'_>,
    ) -> Option<Self> {
        if refusal.fault != Fault::Request || !matches!(refusal.status, Some(400 | 422)) {
            return None;
        }
        let message = refusal.message.to_lowercase();
        if !self.unmarked && protocol.cache_marker().is_some_and(|m| message.contains(m.field)) {
            return Some(Self { unmarked: true, ..self });
        }
        // OpenAI may name only the value that it refuses.
        let signs = ["think", "reasoning", "effort", "'none'", "'minimal'", "'low'"];
        let thinking_step = self.thinking_step + 1;
        let can_step_up = request.settings.thinking == Some(false)
            && thinking_step < protocol.vendor().thinking_steps
            && signs.iter().any(|sign| message.contains(sign));
        can_step_up.then_some(Self { thinking_step, ..self })
    }
}

/// The form that has been accepted, shared by all of a provider's requests.
#[derive(Default)]
pub(super) struct Accepted {
    thinking_step: AtomicU8,
    unmarked: AtomicBool,
}

impl Accepted {
    pub(super) fn get(&self) -> Form {
        Form {
            thinking_step: self.thinking_step.load(Relaxed),
            unmarked: self.unmarked.load(Relaxed),
        }
    }

    pub(super) fn remember(&self, form: Form) {
        self.thinking_step.fetch_max(form.thinking_step, Relaxed);
        self.unmarked.fetch_or(form.unmarked, Relaxed);
    }
}
