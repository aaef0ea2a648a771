//! A base URL, taken apart. No error here quotes it, since it may hold a password.

use std::fmt::Display;
use std::net::IpAddr;

use output_runtime::provider::{ProviderError, Settings};
use reqwest::Url;
use siphasher::sip128::SipHasher13;

pub(crate) struct Address {
    /// The scheme, host and port: the part that is safe to show.
    pub origin: String,
    pub url: Url,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, ProviderError> {
        let url = Url::parse(url).map_err(invalid)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid("it must start with http:// or https://"));
        }
        Ok(Self { origin: url.origin().ascii_serialization(), url })
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    /// The user and the password, still percent-encoded.
    pub fn login(&self) -> Option<(&str, &str)> {
        Some((self.url.username(), self.url.password().unwrap_or_default()))
            .filter(|&login| login != ("", ""))
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub fn is_loopback(&self) -> bool {
        let is_local = |ip: IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
        let host = self.host().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(is_local)
    }

    /// Appends a path and any query of its own, and leaves the login out.
    pub fn join(&self, endpoint: &str) -> Result<Url, ProviderError> {
        let mut url = [&self.origin, self.path(), endpoint].concat();
        if let Some(query) = self.url.query() {
            url.extend([if endpoint.contains('?') { "&" } else { "?" }, query]);
        }
        Url::parse(&url).map_err(invalid)
    }

    /// Names the server in memos, so this form must never change. Keys are left out, so that a new
    /// key keeps the name. The rest of the path and query is hashed, in case it is secret too.
    pub fn identity(&self) -> String {
        let mut route = self.path().to_owned();
        for (name, value) in self.url.query_pairs() {
            if !Settings::is_secret(&name) {
                route.extend(["&", &name, "=", &value]);
            }
        }
        format!("{}#{:016x}", self.origin, SipHasher13::new().hash(route.as_bytes()).h1)
    }

    fn path(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }
}

fn invalid(why: impl Display) -> ProviderError {
    ProviderError::setup(format!("the base URL should look like http://localhost:8080/v1: {why}"))
}
