//! Keeps credentials out of errors, even when a server quotes them back.

use std::cmp::Reverse;

use http::HeaderMap;
use percent_encoding::percent_decode_str;

use super::address::Address;
use output_runtime::provider::ProviderError;

/// A query value this long may be a key. Shorter ones, such as API versions, stay readable.
const SHORTEST_QUERY_SECRET: usize = 16;
/// Hiding a header's value as short as `1` would garble messages and protect nothing.
const SHORTEST_HEADER_SECRET: usize = 4;
const LONGEST_MESSAGE: usize = 2000;

pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// Gathers what is in the URL and in the headers that are marked sensitive.
    pub(super) fn new(address: &Address, headers: &HeaderMap) -> Self {
        // With no password, the user name is the credential.
        let login = address.login.as_deref().map(|login| {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            if password.is_empty() { user } else { password }
        });
        let query = address.uri.query().unwrap_or_default().split('&');
        let query_values = query
            .map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value))
            .filter(|value| value.len() >= SHORTEST_QUERY_SECRET);
        let header_values = headers
            .values()
            .filter(|value| value.is_sensitive())
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| [value, value.split_once(' ').map_or("", |(_scheme, token)| token)])
            .filter(|value| value.len() >= SHORTEST_HEADER_SECRET);

        let mut secrets: Vec<String> = query_values
            .chain(login)
            .flat_map(|raw| [raw.into(), percent_decode_str(raw).decode_utf8_lossy().into()])
            .chain(header_values.map(Into::into))
            .collect();
        secrets.retain(|secret| !secret.is_empty());
        // Longest first, in case one secret contains another.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Self(secrets)
    }

    pub(super) fn redact(&self, mut error: ProviderError) -> ProviderError {
        error.request_id.iter_mut().chain([&mut error.message]).for_each(|text| self.clean(text));
        error
    }

    /// Makes the server's own words fit to log: no secrets, one line, bounded length.
    pub(super) fn clean(&self, text: &mut String) {
        let hidden =
            self.0.iter().fold(std::mem::take(text), |text, secret| text.replace(secret, "***"));
        text.extend(
            hidden.chars().take(LONGEST_MESSAGE).map(|c| if c.is_control() { ' ' } else { c }),
        );
    }
}
