use std::env::{self, VarError};
use std::fmt;
use std::time::Duration;

use reqwest::Url;

use super::Hosted;
use super::failure::setup;
use super::protocol::Protocol;
use super::transport::{Timeouts, Transport};
use crate::provider::ProviderError;

/// The options of a [`Hosted`] provider.
#[derive(Clone)]
#[must_use = "call `build` to get the provider"]
pub struct HostedBuilder {
    protocol: &'static dyn Protocol,
    model: String,
    base_url: String,
    key: Option<String>,
    timeouts: Timeouts,
}

impl HostedBuilder {
    pub(super) fn new(protocol: &'static dyn Protocol, model: String) -> Self {
        let base_url = protocol.vendor().base_url.into();
        Self { protocol, model, base_url, key: None, timeouts: Timeouts::default() }
    }

    /// The server's base URL.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = url.into();
        self
    }

    /// The API key, in place of the one in the environment. An empty key sends none.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// How long opening a connection may take. The default is 10 seconds.
    pub fn connect_timeout(mut self, limit: Duration) -> Self {
        self.timeouts.connect = limit;
        self
    }

    /// How long the server may stay silent, before or during a reply. The default is 10 minutes,
    /// since a model sends nothing while it reads the prompt or waits in a queue.
    pub fn idle_timeout(mut self, limit: Duration) -> Self {
        self.timeouts.idle = limit;
        self
    }

    /// How long one request may take from start to end. The default is an hour.
    pub fn total_timeout(mut self, limit: Duration) -> Self {
        self.timeouts.total = limit;
        self
    }

    /// Checks the options and makes the provider. It sends nothing.
    ///
    /// # Errors
    ///
    /// [`Fault::Setup`](crate::provider::Fault::Setup) for an empty model name, a malformed URL or
    /// key, or an `https` URL on a machine with no root certificates.
    pub fn build(self) -> Result<Hosted, ProviderError> {
        if self.model.trim().is_empty() {
            return Err(setup("the model's name is empty"));
        }
        let endpoint = self.endpoint()?;
        let has_login = !endpoint.username().is_empty() || endpoint.password().is_some();
        let key = match self.key {
            Some(key) if has_login && !key.is_empty() => {
                return Err(setup("give either a key or a user and password in the URL, not both"));
            }
            Some(key) => key,
            None if has_login => String::new(),
            None => key_from(self.protocol.vendor().key_variables[0])?,
        };
        Ok(Hosted {
            name: format!("{}:{}", self.protocol.vendor().scheme, self.model),
            model: self.model,
            protocol: self.protocol,
            transport: Transport::new(
                endpoint,
                key.trim(),
                self.protocol.vendor().key_variables[0],
                self.timeouts,
            )?,
        })
    }

    /// Errors never quote the URL, which may hold a password.
    fn endpoint(&self) -> Result<Url, ProviderError> {
        let invalid = |why: &dyn fmt::Display| {
            setup(format!("the base URL should look like http://localhost:8080/v1: {why}"))
        };
        let not_http = || invalid(&"it must start with http:// or https://");
        let mut url = Url::parse(&self.base_url).map_err(|error| invalid(&error))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(not_http());
        }
        url.path_segments_mut()
            .map_err(|()| not_http())?
            .pop_if_empty()
            .extend(self.protocol.endpoint(&self.model).split('/').skip(1));
        Ok(url)
    }
}

fn key_from(variable: &str) -> Result<String, ProviderError> {
    match env::var(variable) {
        Ok(key) => Ok(key),
        Err(VarError::NotPresent) => Ok(String::new()),
        Err(VarError::NotUnicode(_)) => Err(setup(format!("{variable} is not valid UTF-8"))),
    }
}

impl fmt::Debug for HostedBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostedBuilder")
            .field("model", &self.model)
            .field("timeouts", &self.timeouts)
            .finish_non_exhaustive()
    }
}
