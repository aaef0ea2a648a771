//! The headers that go with every request, credentials among them.

use std::env::{self, VarError};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;

use super::protocol::{Auth, Framing, Vendor};
use output_runtime::provider::ProviderError;

/// `key` and `custom` are what was set in code, and `login` is from the URL.
pub(super) fn assemble(
    vendor: &Vendor,
    key: Option<String>,
    login: Option<&str>,
    custom: &[(String, String)],
) -> Result<HeaderMap, ProviderError> {
    let mut headers = HeaderMap::new();
    let accept = match vendor.framing {
        Framing::ServerSentEvents => "text/event-stream",
        Framing::JsonLines => "application/x-ndjson",
    };
    let agent = concat!("typed-output/", env!("CARGO_PKG_VERSION"));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(ACCEPT, HeaderValue::from_static(accept));
    headers.insert(USER_AGENT, HeaderValue::from_static(agent));
    for &(name, value) in vendor.headers {
        headers.insert(name, HeaderValue::from_static(value));
    }
    for &(name, source) in vendor.header_variables {
        if let Some(value) = variable(source)? {
            headers.insert(name, secret(&value, source)?);
        }
    }

    let key = match key {
        None if login.is_none() => key_from_environment(vendor)?,
        key => key,
    };
    if let Some(key) = key.as_deref().map(str::trim).filter(|key| !key.is_empty()) {
        match vendor.auth {
            Auth::Bearer if login.is_some() => {
                return Err(ProviderError::setup(
                    "give either a key or a user and password in the URL, not both",
                ));
            }
            Auth::Bearer => {
                headers.insert(AUTHORIZATION, secret(&format!("Bearer {key}"), "the API key")?)
            }
            Auth::Header(name) => headers.insert(name, secret(key, "the API key")?),
        };
    }
    if let Some(login) = login {
        headers.insert(AUTHORIZATION, basic(login)?);
    }

    for (name, value) in custom {
        // Not quoted: it may be a whole header line, key and all.
        let name = HeaderName::try_from(name)
            .map_err(|_| ProviderError::setup("a header's name is malformed"))?;
        let value = secret(value.trim(), &format!("the value of `{name}`"))?;
        headers.insert(name, value);
    }
    Ok(headers)
}

pub(super) fn has_key(vendor: &Vendor, headers: &HeaderMap) -> bool {
    headers.contains_key(AUTHORIZATION)
        || matches!(vendor.auth, Auth::Header(name) if headers.contains_key(name))
}

/// An environment variable's value. A blank one counts as unset.
pub(super) fn variable(name: &str) -> Result<Option<String>, ProviderError> {
    match env::var(name) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => {
            Err(ProviderError::setup(format!("{name} is not valid UTF-8")))
        }
    }
}

fn key_from_environment(vendor: &Vendor) -> Result<Option<String>, ProviderError> {
    vendor.key_variables.iter().find_map(|name| variable(name).transpose()).transpose()
}

fn basic(login: &str) -> Result<HeaderValue, ProviderError> {
    let mut pair: Vec<u8> = percent_decode_str(login).collect();
    if !login.contains(':') {
        pair.push(b':');
    }
    secret(&format!("Basic {}", BASE64_STANDARD.encode(pair)), "the URL's login")
}

fn secret(value: &str, what: &str) -> Result<HeaderValue, ProviderError> {
    let mut header =
        HeaderValue::try_from(value).ok().filter(|_| value.is_ascii()).ok_or_else(|| {
            ProviderError::setup(format!("{what} has a character that can't go in an HTTP header"))
        })?;
    header.set_sensitive(true);
    Ok(header)
}
