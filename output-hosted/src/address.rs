//! A base URL, taken apart. No error here quotes it, since it may hold a password.

use std::fmt::Display;
use std::net::IpAddr;

use http::Uri;

use output_runtime::provider::ProviderError;

pub(super) struct Address {
    /// The scheme, host and port: the part that is safe to show.
    pub origin: String,
    /// The user and any password, as written.
    pub login: Option<String>,
    pub uri: Uri,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, ProviderError> {
        let uri: Uri = url.trim().parse().map_err(invalid)?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (uri.scheme_str(), uri.authority())
        else {
            return Err(invalid("it must start with http:// or https://"));
        };
        let (login, server) = match authority.as_str().rsplit_once('@') {
            Some((login, server)) => (Some(login.to_owned()), server),
            None => (None, authority.as_str()),
        };
        // `Uri` takes a malformed port for no port, and the request would go to the default one.
        if authority.host().is_empty() || (server != authority.host() && uri.port().is_none()) {
            return Err(invalid("its host or port is malformed"));
        }
        Ok(Self { origin: format!("{scheme}://{}", server.to_ascii_lowercase()), login, uri })
    }

    /// Appends a path and any query of its own, and leaves the login out.
    pub(super) fn join(&self, endpoint: &str) -> Result<Uri, ProviderError> {
        let mut url = [&self.origin, self.uri.path().trim_end_matches('/'), endpoint].concat();
        if let Some(query) = self.uri.query() {
            url.extend([if endpoint.contains('?') { "&" } else { "?" }, query]);
        }
        url.parse().map_err(invalid)
    }
}

pub(super) fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = |ip: IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
    host == "localhost" || host.parse().is_ok_and(is_local)
}

fn invalid(why: impl Display) -> ProviderError {
    ProviderError::setup(format!("the base URL should look like http://localhost:8080/v1: {why}"))
}
