use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use output_core::Dialect;

use super::address::Address;
use super::client::Client;
use super::protocol::Protocol;
use super::secrets::Secrets;
use super::timeouts::Timeouts;
use super::transport::Transport;
use super::{Hosted, Retry, Shared, headers};
use output_runtime::provider::ProviderError;

/// The options of a [`Hosted`] provider.
#[derive(Clone)]
#[must_use = "call `build` to get the provider"]
pub struct HostedBuilder {
    protocol: &'static dyn Protocol,
    model: String,
    base_url: Option<String>,
    key: Option<String>,
    headers: Vec<(String, String)>,
    dialect: Option<Dialect>,
    #[cfg(feature = "compatible")]
    flavour: Option<super::Flavour>,
    timeouts: Timeouts,
    retry: Retry,
    client: Option<Result<Client, ProviderError>>,
}

impl HostedBuilder {
    pub(super) fn new(protocol: &'static dyn Protocol, model: String) -> Self {
        Self {
            protocol,
            model,
            base_url: None,
            key: None,
            headers: Vec::new(),
            dialect: None,
            #[cfg(feature = "compatible")]
            flavour: None,
            timeouts: Timeouts::default(),
            retry: Retry::default(),
            client: None,
        }
    }

    /// The base URL, in place of the one in the environment or the vendor's own. It means what
    /// it does in the vendor's SDK: only OpenAI's and a compatible server's end in `/v1`.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = Some(url.into());
        self
    }

    /// The API key, in place of the one in the environment. An empty key sends none.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// A header for every request, in place of any other of that name. Its value is kept out of
    /// errors, like a key.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// The dialect that schemas are lowered to, for a server that differs from the usual one.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = Some(dialect);
        self
    }

    /// The kind of server behind [`Hosted::compatible`], where its URL does not show it.
    #[cfg(feature = "compatible")]
    pub fn flavour(mut self, flavour: super::Flavour) -> Self {
        self.flavour = Some(flavour);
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

    /// How long one reply may take from start to end, retries included. The default is an hour.
    pub fn total_timeout(mut self, limit: Duration) -> Self {
        self.timeouts.total = limit;
        self
    }

    /// How hard to try after a rate limit or a transient failure.
    pub fn retry(mut self, retry: Retry) -> Self {
        self.retry = retry;
        self
    }

    /// Sends requests with a `reqwest` client, whose TLS, proxies and connect timeout then apply.
    ///
    /// It takes a builder so as to turn redirects off: a built client could follow one to another
    /// host with the key. Awaited and blocking calls each get a client of their own.
    #[cfg(feature = "reqwest")]
    pub fn client(mut self, client: impl Fn() -> reqwest::ClientBuilder) -> Self {
        self.client = Some(Client::reqwest(client));
        self
    }

    /// Checks the options and makes the provider. It sends nothing.
    ///
    /// # Errors
    ///
    /// [`Fault::Setup`](output_runtime::provider::Fault::Setup) for an empty model name, a missing key, a
    /// malformed URL, key or header, or an `https` URL on a machine with no root certificates.
    pub fn build(self) -> Result<Hosted, ProviderError> {
        if self.model.trim().is_empty() {
            return Err(ProviderError::setup("the model's name is empty"));
        }
        let address = Address::parse(&self.chosen_base_url()?)?;
        let protocol = self.protocol;
        #[cfg(feature = "compatible")]
        let protocol = super::chat::flavoured(protocol, self.flavour, &address)?;
        let vendor = protocol.vendor();
        let is_elsewhere =
            Address::parse(vendor.base_url).is_ok_and(|official| official.origin != address.origin);

        let headers = headers::assemble(vendor, self.key, address.login.as_deref(), &self.headers)?;
        if vendor.needs_key && !is_elsewhere && !headers::has_key(vendor, &headers) {
            let variables = vendor.key_variables.join(" or ");
            return Err(ProviderError::setup(format!("there is no API key: set {variables}")));
        }

        let mut capabilities = protocol.capabilities();
        capabilities.dialect = self.dialect.unwrap_or(capabilities.dialect);
        // Other servers that speak a vendor's protocol may hide the schema, or ignore it.
        capabilities.shows_schema &= !is_elsewhere;

        let endpoint = address.join(&protocol.endpoint(&self.model))?;
        let transport = Transport {
            client: self.client.unwrap_or_else(|| Client::new(&endpoint, self.timeouts.connect))?,
            endpoint,
            secrets: Secrets::new(&address, &headers),
            origin: address.origin,
            headers,
            timeouts: self.timeouts,
        };
        Ok(Hosted(Arc::new(Shared {
            name: format!("{}:{}", vendor.scheme, self.model),
            model: self.model,
            protocol,
            capabilities,
            transport,
            retry: self.retry,
            pause: Default::default(),
            accepted: Default::default(),
        })))
    }

    fn chosen_base_url(&self) -> Result<String, ProviderError> {
        let vendor = self.protocol.vendor();
        Ok(match (&self.base_url, vendor.base_url_variable) {
            (Some(url), _) => url.clone(),
            (None, Some(name)) if let Some(url) = headers::variable(name)? => {
                self.protocol.complete_base_url(url)
            }
            _ => vendor.base_url.into(),
        })
    }
}

impl fmt::Debug for HostedBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostedBuilder")
            .field("model", &self.model)
            .field("timeouts", &self.timeouts)
            .field("retry", &self.retry)
            .finish_non_exhaustive()
    }
}
