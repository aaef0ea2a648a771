//! The reqwest clients of one provider.

use std::error::Error;
use std::io;
use std::iter::successors;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use output_runtime::Pending;
use output_runtime::provider::{Fault, ProviderError};
use reqwest::{ClientBuilder, Request, Response, redirect};
use rustls::crypto::CryptoProvider;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::runtime::{self, Handle};

use super::Address;

/// A connection works only while the runtime that opened it is running, so runtimes can't share
/// one. The first runtime to send has a client to itself. The others send through the library's
/// background runtime, which always runs.
#[derive(Clone)]
pub(crate) struct Client {
    first_runtime: Arc<OnceLock<runtime::Id>>,
    first: reqwest::Client,
    background: reqwest::Client,
}

impl Client {
    pub fn new(address: &Address, connect_timeout: Duration) -> Result<Self, ProviderError> {
        let tls = tls(address).map_err(|error| {
            ProviderError::setup(format!("TLS can't be set up: {error}")).with_source(error)
        })?;
        Self::build(|| {
            let builder = ClientBuilder::new().connect_timeout(connect_timeout);
            let builder = builder.tls_backend_preconfigured(tls.clone());
            if address.is_loopback() { builder.no_proxy() } else { builder }
        })
    }

    /// From the caller's own builder.
    pub fn custom(builder: impl Fn() -> ClientBuilder) -> Result<Self, ProviderError> {
        // With no crypto provider reqwest would panic. One that is already installed stays.
        let _ = ring().install_default();
        Self::build(builder)
    }

    fn build(builder: impl Fn() -> ClientBuilder) -> Result<Self, ProviderError> {
        // A redirect would hand the prompt, and perhaps the key, to a server that nobody chose.
        let build = || {
            let client = builder().redirect(redirect::Policy::none()).build();
            client.map_err(|error| failure("the HTTP client can't be built", error))
        };
        Ok(Self { first_runtime: Arc::default(), first: build()?, background: build()? })
    }

    pub async fn send(&self, request: Request) -> reqwest::Result<Response> {
        let runtime = Handle::current().id();
        if runtime == *self.first_runtime.get_or_init(|| runtime) {
            return self.first.execute(request).await;
        }
        let client = self.background.clone();
        Pending::spawn(async move { client.execute(request).await }).await
    }
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no cmake")]
fn ring() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// TLS is set up here, so that the process-wide crypto provider is left to the application.
fn tls(address: &Address) -> Result<ClientConfig, rustls::Error> {
    let builder =
        ClientConfig::builder_with_provider(ring().into()).with_safe_default_protocol_versions()?;
    // Plain HTTP needs root certificates only for a proxy, and must work on a machine with none.
    let no_roots = builder.clone().with_root_certificates(RootCertStore::empty());
    let builder = match (address.is_https(), address.is_loopback()) {
        (true, _) => builder.with_platform_verifier()?,
        (false, false) => builder.with_platform_verifier().unwrap_or(no_roots),
        (false, true) => no_roots,
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
    Ok(config)
}

/// The error for a client that can't be built, or a connection that failed or broke.
pub(super) fn failure(context: &str, error: reqwest::Error) -> ProviderError {
    // The URL's query can hold a key.
    let error = error.without_url();
    // The `source` of an I/O error skips the error that it wraps.
    let causes =
        successors(Some(&error as &dyn Error), |&cause| match cause.downcast_ref::<io::Error>() {
            Some(cause) => cause.get_ref().map(|inner| inner as _),
            None => cause.source(),
        });
    let innermost = causes.last().unwrap_or(&error);
    let untrusted = matches!(innermost.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)));
    let fault = if untrusted || error.is_builder() { Fault::Setup } else { Fault::Transient };
    let message = match error.is_connect() && error.is_timeout() {
        true => format!("{context}: connecting timed out (a server with no TLS needs http://)"),
        false => format!("{context}: {innermost}"),
    };
    ProviderError::new(fault, message).with_source(error)
}
