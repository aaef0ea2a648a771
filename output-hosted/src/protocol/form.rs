//! Finds the form of request that a model takes from its refusals, and never from its name.

use std::borrow::Cow;

use indexmap::IndexMap;
use output_runtime::provider::{Fault, ProviderError, Request, Settings};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::{Protocol, Vendor};

/// What a request gives up so as to be accepted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Form {
    /// Which way to ask for little thinking, when it is set to `false`. 0 is the least.
    pub thinking_step: u8,
    /// The prefix is not marked for caching.
    pub unmarked: bool,
}

impl Form {
    /// The request's body in this form.
    pub fn encode(
        self,
        protocol: &dyn Protocol,
        model: &str,
        request: &Request<'_>,
    ) -> Result<Vec<u8>, ProviderError> {
        let body = protocol.encode(model, request, self);
        body.and_then(|body| with_extra(body, &request.settings.extra))
            .map_err(|error| ProviderError::setup(format!("the request can't be sent: {error}")))
    }

    /// The form to try next, if `refusal` objects to something that can be given up.
    pub fn after(
        self,
        refusal: &ProviderError,
        vendor: &Vendor,
        settings: &Settings,
    ) -> Option<Self> {
        if refusal.fault != Fault::Request || !matches!(refusal.status, Some(400 | 422)) {
            return None;
        }
        let message = refusal.message.to_lowercase();
        if !self.unmarked && vendor.cache_marker.is_some_and(|field| message.contains(field)) {
            return Some(Self { unmarked: true, ..self });
        }
        // OpenAI may name only the value that it refuses.
        let signs = ["think", "reasoning", "effort", "'none'", "'minimal'", "'low'"];
        let thinking_step = self.thinking_step + 1;
        let can_step_up = settings.thinking == Some(false)
            && thinking_step < vendor.thinking_steps
            && signs.iter().any(|sign| message.contains(sign));
        can_step_up.then_some(Self { thinking_step, ..self })
    }

    /// Also gives up whatever `other` does.
    pub fn include(&mut self, other: Self) {
        self.thinking_step = self.thinking_step.max(other.thinking_step);
        self.unmarked |= other.unmarked;
    }
}

/// Only the members that `extra` names are parsed, so that the conversation keeps its bytes.
fn with_extra(body: Vec<u8>, extra: &Map<String, Value>) -> serde_json::Result<Vec<u8>> {
    if extra.is_empty() {
        return Ok(body);
    }
    let mut members: IndexMap<String, Cow<'_, RawValue>> = serde_json::from_slice(&body)?;
    let mut named = Map::new();
    for (name, old) in members.iter().filter(|(name, _)| extra.contains_key(*name)) {
        named.insert(name.clone(), serde_json::from_str(old.get())?);
    }
    Settings::merge(&mut named, extra.clone());
    for (name, value) in named {
        members.insert(name, Cow::Owned(to_raw_value(&value)?));
    }
    serde_json::to_vec(&members)
}
