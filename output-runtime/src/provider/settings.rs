use std::fmt;

use serde_json::{Map, Value};

/// How the names of fields that hold credentials end, in lower case and without punctuation.
const SECRET_ENDINGS: [&str; 15] = [
    "accesskey",
    "accesstoken",
    "adtoken",
    "apikey",
    "apitoken",
    "authorization",
    "authtoken",
    "bearertoken",
    "credentials",
    "hftoken",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "sessiontoken",
];

/// These name credentials only at the top, or under a name like `authentication`. A filter has a `key` too.
const PLAIN_SECRETS: [&str; 3] = ["auth", "key", "token"];

/// Sampling options. A provider sends only those that are set.
#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The sampling temperature. 0 is greedy.
    pub temperature: Option<f64>,
    /// The sampling seed.
    pub seed: Option<u64>,
    /// The most tokens that one reply may have.
    pub max_tokens: Option<u32>,
    /// Whether a reasoning model may think before it answers.
    pub thinking: Option<bool>,
    /// Vendor-specific fields, merged into the request's body, objects key by key.
    pub extra: Map<String, Value>,
}

impl Settings {
    /// The strings in `extra` that are credentials, going by their fields' names. Keep them out of errors.
    pub fn secrets(&self) -> Vec<String> {
        take_secrets(&mut self.extra.clone(), true)
    }

    /// Whether a field of this name holds a credential.
    pub fn is_secret(name: &str) -> bool {
        let name = name.to_ascii_lowercase().replace(['_', '-', '.'], "");
        PLAIN_SECRETS.contains(&&*name)
            || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
    }

    /// Merges `more` into `fields` as [`extra`](Self::extra) is merged: objects key by key, and any
    /// other value in place of the old one.
    pub fn merge(fields: &mut Map<String, Value>, more: Map<String, Value>) {
        for (name, value) in more {
            match (fields.entry(name).or_insert(Value::Null), value) {
                (Value::Object(old), Value::Object(more)) => Self::merge(old, more),
                (old, value) => *old = value,
            }
        }
    }

    /// What may be stored or shown.
    pub(crate) fn without_secrets(&self) -> Self {
        let mut settings = self.clone();
        take_secrets(&mut settings.extra, true);
        settings
    }
}

fn take_secrets(fields: &mut Map<String, Value>, plain_names_count: bool) -> Vec<String> {
    let mut secrets = Vec::new();
    fields.retain(|name, value| {
        let is_secret =
            Settings::is_secret(name) && (plain_names_count || !PLAIN_SECRETS.contains(&&**name));
        if let Some(secret) = value.as_str().filter(|_| is_secret) {
            secrets.push(secret.to_owned());
            return false;
        }
        let inner = match value {
            Value::Array(items) => items,
            single => std::slice::from_mut(single),
        };
        let holds_secrets = is_secret || name == "authentication" || name.ends_with("headers");
        let objects = inner.iter_mut().filter_map(Value::as_object_mut);
        secrets.extend(objects.flat_map(|fields| take_secrets(fields, holds_secrets)));
        true
    });
    secrets
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { temperature, seed, max_tokens, thinking, extra } = self.without_secrets();
        f.debug_struct("Settings")
            .field("temperature", &temperature)
            .field("seed", &seed)
            .field("max_tokens", &max_tokens)
            .field("thinking", &thinking)
            .field("extra", &extra)
            .finish()
    }
}
