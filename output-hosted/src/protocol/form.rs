//! Finds the form of request that a model takes from its refusals, and never from its name.

use std::borrow::Cow;

use bytes::Bytes;
use indexmap::IndexMap;
use output_runtime::provider::{Fault, ProviderError, Request, Settings};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::Protocol;

/// What a request gives up so as to be accepted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Form {
    /// Which way to ask for little thinking, when it is set to `false`. 0 is the least, and
    /// every step past a protocol's last is the same as the last.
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
    ) -> Result<Bytes, ProviderError> {
        let body = protocol.encode(model, request, self);
        body.and_then(|body| with_extra(body, &request.settings.extra))
            .map(Bytes::from)
            .map_err(|error| ProviderError::setup(format!("the request can't be sent: {error}")))
    }

    /// The forms that give up something to which `refusal` objects. One that leaves the body as it
    /// was has nothing more to give up.
    pub fn after(self, refusal: &ProviderError) -> impl Iterator<Item = Self> + use<> {
        let is_bad = refusal.fault == Fault::Request && matches!(refusal.status, Some(400 | 422));
        let message = refusal.message.to_lowercase();
        let names = |words: &[&str]| is_bad && words.iter().any(|word| message.contains(word));
        let marker = names(&["prompt_cache_breakpoint"]);
        // OpenAI may name only the value that it refuses.
        let thinking = names(&["think", "reasoning", "effort", "'none'", "'minimal'", "'low'"]);
        let stepped = thinking.then_some(Self { thinking_step: self.thinking_step + 1, ..self });
        marker.then_some(Self { unmarked: true, ..self }).into_iter().chain(stepped)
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
