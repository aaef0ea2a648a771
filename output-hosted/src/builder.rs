use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use output_core::Dialect;
use output_runtime::provider::{Capabilities, ProviderError};

use crate::protocol::Protocol;
use crate::secrets::Secrets;
use crate::transport::{Address, Client, Headers, Transport, variable};
use crate::{Hosted, Retry, Shared};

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
    connect_timeout: Duration,
    idle_timeout: Duration,
    total_timeout: Duration,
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
            connect_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_mins(10),
            total_timeout: Duration::from_hours(1),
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
    ///
    /// Unlike a key from the environment, it is sent to another machine over plain HTTP too.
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
        self.connect_timeout = limit;
        self
    }

    /// How long the server may stay silent, before or during a reply. The default is 10 minutes,
    /// since a model sends nothing while it reads the prompt or waits in a queue.
    pub fn idle_timeout(mut self, limit: Duration) -> Self {
        self.idle_timeout = limit;
        self
    }

    /// How long one reply may take from start to end, retries included. The default is an hour.
    pub fn total_timeout(mut self, limit: Duration) -> Self {
        self.total_timeout = limit;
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
    /// host with the key. The function is called twice, since runtimes can't share connections. If the
    /// process has no default crypto provider for rustls yet, ring becomes that.
    pub fn client(mut self, client: impl Fn() -> reqwest::ClientBuilder) -> Self {
        self.client = Some(Client::custom(client));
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
        let (protocol, vendor) = (self.protocol, self.protocol.vendor());
        let base_url = match (self.base_url, vendor.base_url_variable) {
            (Some(url), _) => url,
            (None, Some(name)) if let Some(url) = variable(name)? => {
                protocol.complete_base_url(url)
            }
            _ => vendor.base_url.unwrap_or_default().into(),
        };
        let address = Address::parse(&base_url)?;
        #[cfg(feature = "compatible")]
        let protocol = crate::chat::flavoured(protocol, self.flavour, &address)?;
        let vendor = protocol.vendor();
        let own_server = vendor.base_url.map(Address::parse).transpose()?;
        let is_cloud =
            vendor.is_cloud && own_server.is_some_and(|own| own.origin == address.origin);

        let own = self.client.is_some();
        let headers = Headers::new(protocol, &address, self.key, &self.headers, own, variable)?;
        if is_cloud && let Some(advice) = &headers.missing_key {
            return Err(ProviderError::setup(format!("there is no API key: {advice}")));
        }
        let client = self.client.unwrap_or_else(|| Client::new(&address, self.connect_timeout))?;
        let transport = Transport { client, address, headers, idle_timeout: self.idle_timeout };
        Ok(Hosted(Arc::new(Shared {
            name: format!("{}:{}", vendor.scheme, self.model),
            server: transport.address.identity(),
            endpoint: transport.address.join(&protocol.endpoint(&self.model))?,
            model: self.model,
            protocol,
            capabilities: Capabilities {
                dialect: self.dialect.unwrap_or(vendor.dialect),
                shows_schema: is_cloud,
                // The others make only a grammar of it. A gateway has the cache of the vendor behind it.
                caches_format: !matches!(
                    vendor.dialect,
                    Dialect::LlamaCpp | Dialect::Ollama | Dialect::Prompt
                ),
                format_with_tools: vendor.format_with_tools,
                refuses_temperature: matches!(
                    vendor.dialect,
                    Dialect::OpenAi | Dialect::Azure | Dialect::Anthropic
                ),
                ..Capabilities::default()
            },
            secrets: Secrets::new(&transport),
            transport,
            total_timeout: self.total_timeout,
            retry: self.retry,
            gate: Default::default(),
            accepted_form: Default::default(),
            is_checked: false.into(),
        })))
    }
}

impl fmt::Debug for HostedBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostedBuilder")
            .field("model", &self.model)
            .field("retry", &self.retry)
            .finish_non_exhaustive()
    }
}
