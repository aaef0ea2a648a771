//! The headers that go with every request, and the rules on where a key may go.

use std::collections::BTreeMap;
use std::env::{self, VarError};
use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use output_runtime::provider::ProviderError;
use percent_encoding::percent_decode_str;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::Address;
use crate::protocol::Protocol;

const PLAIN_HTTP_PROXIES: [&str; 4] = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

pub(crate) struct Headers {
    pub map: HeaderMap,
    /// What the user should do about it, if no key is among the headers.
    pub missing_key: Option<String>,
}

impl Headers {
    /// `key`, `custom` and `has_own_client` are what was set in code. `environment` reads a variable.
    pub fn new(
        protocol: &dyn Protocol,
        address: &Address,
        mut key: Option<String>,
        custom: &[(String, String)],
        has_own_client: bool,
        environment: impl Fn(&str) -> Result<Option<String>, ProviderError>,
    ) -> Result<Self, ProviderError> {
        let vendor = protocol.vendor();
        // The caller's own client takes even a loopback address through the environment's proxy.
        let is_set = |name: &&str| environment(name).is_ok_and(|value| value.is_some());
        let is_proxied = has_own_client && PLAIN_HTTP_PROXIES.iter().any(is_set);
        let is_private = address.is_https() || (address.is_loopback() && !is_proxied);
        let mut map = HeaderMap::new();
        let agent = concat!("typed-output/", env!("CARGO_PKG_VERSION"));
        map.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        map.insert(ACCEPT, HeaderValue::from_static(vendor.framing.media_types()[0]));
        map.insert(USER_AGENT, HeaderValue::from_static(agent));
        for &(name, value) in vendor.headers {
            map.insert(name, HeaderValue::from_static(value));
        }
        for &(name, variable) in vendor.header_variables {
            if let Some(value) = environment(variable)?.filter(|_| is_private) {
                map.insert(name, secret(&value, variable)?);
            }
        }

        let variables = protocol.key_variables(address);
        let mut advice = format!("set {}", variables.join(" or "));
        for variable in variables {
            if key.is_none()
                && address.login().is_none()
                && let Some(value) = environment(variable)?
            {
                let why = match is_private {
                    true if vendor.base_url.is_some() => None,
                    true => why_taken(variable, address),
                    false => {
                        Some("is never sent to another machine or a proxy without https".into())
                    }
                };
                match why {
                    Some(why) => advice = format!("pass it to `.key`, since {variable} {why}"),
                    None => key = Some(value),
                }
            }
        }
        if let Some(key) = key.as_deref().map(str::trim).filter(|key| !key.is_empty()) {
            match vendor.key_header {
                Some(name) => map.insert(name, secret(key, "the API key")?),
                None => map.insert(AUTHORIZATION, secret(&format!("Bearer {key}"), "the API key")?),
            };
        }
        if let Some((user, password)) = address.login() {
            let pair = Vec::from_iter(percent_decode_str(&format!("{user}:{password}")));
            let basic = secret(&format!("Basic {}", BASE64_STANDARD.encode(pair)), "the login")?;
            if map.insert(AUTHORIZATION, basic).is_some() {
                let message = "give either a key or a user and password in the URL, not both";
                return Err(ProviderError::setup(message));
            }
        }
        for (name, value) in custom {
            // The name is not quoted, since it may be a whole header line with a key in it.
            let name = HeaderName::try_from(name)
                .map_err(|_| ProviderError::setup("a header's name is malformed"))?;
            let value = secret(value.trim(), &format!("the value of `{name}`"))?;
            map.insert(name, value);
        }

        let has_key = map.contains_key(AUTHORIZATION)
            || vendor.key_header.is_some_and(|name| map.contains_key(name));
        Ok(Self { map, missing_key: (!has_key).then_some(advice) })
    }
}

/// Why the key in `variable` may not go to `address`, for a protocol with no host of its own.
/// Nothing says whose the key is, so it belongs to the first server that it is used for.
fn why_taken(variable: &'static str, address: &Address) -> Option<String> {
    static OWNERS: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
    let mut owners = OWNERS.lock().unwrap_or_else(PoisonError::into_inner);
    let owner = owners.entry(variable).or_insert_with(|| address.origin.clone());
    (*owner != address.origin).then(|| format!("goes to one server only, which is {owner}"))
}

/// An environment variable's value. A blank one counts as unset.
pub(crate) fn variable(name: &str) -> Result<Option<String>, ProviderError> {
    match env::var(name) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => Err(ProviderError::setup(format!("{name} is not UTF-8"))),
    }
}

fn secret(value: &str, what: &str) -> Result<HeaderValue, ProviderError> {
    let mut header =
        HeaderValue::try_from(value).ok().filter(|_| value.is_ascii()).ok_or_else(|| {
            ProviderError::setup(format!("{what} has a character that can't go in an HTTP header"))
        })?;
    header.set_sensitive(true);
    Ok(header)
}

/// These look at the headers alone, since a test must not connect to another machine.
#[cfg(all(test, feature = "compatible", feature = "openai"))]
mod tests {
    use super::*;
    use crate::{Flavour, responses::Responses};

    /// The key for `url`, or else the advice, where every variable holds its own name.
    fn key_for(protocol: &dyn Protocol, url: &str, key: Option<&str>) -> Result<String, String> {
        let (address, key) = (Address::parse(url).unwrap(), key.map(Into::into));
        let headers =
            Headers::new(protocol, &address, key, &[], false, |name| Ok(Some(name.into())));
        let Headers { map, missing_key } = headers.unwrap();
        let key = map.get(AUTHORIZATION).map(|key| key.to_str().unwrap().replace("Bearer ", ""));
        key.ok_or_else(|| missing_key.unwrap())
    }

    #[test]
    fn a_key_from_the_environment_goes_to_one_host_and_never_in_the_clear() {
        let groq = Flavour::Groq.protocol();
        for protocol in [groq, &Responses] {
            for url in ["http://lan.test", "http://localhost.test", "http://api.groq.com"] {
                assert!(key_for(protocol, url, None).unwrap_err().contains("without https"));
                assert_eq!(key_for(protocol, url, Some("mine")).unwrap(), "mine");
            }
        }
        assert_eq!(key_for(groq, "https://api.groq.com/openai/v1", None).unwrap(), "GROQ_API_KEY");
        for url in ["https://notgroq.com/v1", "https://NOTGROQ.com:443/v2"] {
            assert_eq!(key_for(groq, url, None).unwrap(), "OUTPUT_API_KEY");
        }
        for url in ["https://groq.com.test", "https://notgroq.com:8443", "http://[::1]"] {
            assert!(key_for(groq, url, None).unwrap_err().ends_with("https://notgroq.com"));
        }
        assert_eq!(key_for(&Responses, "http://[::1]", None).unwrap(), "OPENAI_API_KEY");
    }
}
