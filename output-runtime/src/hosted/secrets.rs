//! Keeps credentials out of errors, even when a server quotes them back.

use std::cmp::Reverse;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use reqwest::header::HeaderValue;

use crate::provider::{Event, Finish, ProviderError, Stop};

/// A query value this long may be a key. Shorter ones, such as API versions, stay readable.
const SHORTEST_QUERY_SECRET: usize = 16;
const LONGEST_MESSAGE: usize = 2000;

#[derive(Clone)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn new(url: &Url, authorization: Option<&HeaderValue>) -> Self {
        // With no password, the user name is the credential.
        let login = url.password().unwrap_or(url.username());
        let query = url.query().unwrap_or_default().split('&');
        let query_values = query
            .map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value))
            .filter(|value| value.len() >= SHORTEST_QUERY_SECRET);
        let token = authorization.and_then(|header| header.to_str().ok()?.split_once(' '));

        let mut secrets: Vec<String> = query_values
            .chain([login])
            .flat_map(|raw| [raw.into(), percent_decode_str(raw).decode_utf8_lossy().into()])
            .chain(token.map(|(_scheme, token)| token.into()))
            .collect();
        secrets.retain(|secret| !secret.is_empty());
        // Longest first, in case one secret contains another.
        secrets.sort_by_key(|secret| (Reverse(secret.len()), secret.clone()));
        secrets.dedup();
        Self(secrets)
    }

    /// Makes the server's own words fit to log: no secrets, one line, bounded length.
    pub(super) fn redact(&self, item: &mut Result<Event, ProviderError>) {
        match item {
            Err(error) => error
                .request_id
                .iter_mut()
                .chain([&mut error.message])
                .for_each(|text| self.clean(text)),
            Ok(Event::Finish(Finish {
                stop: Stop::CutOff(text) | Stop::Refused(text), ..
            })) => self.clean(text),
            Ok(_) => {}
        }
    }

    fn clean(&self, text: &mut String) {
        let hidden =
            self.0.iter().fold(std::mem::take(text), |text, secret| text.replace(secret, "***"));
        text.extend(
            hidden.chars().take(LONGEST_MESSAGE).map(|c| if c.is_control() { ' ' } else { c }),
        );
    }
}
