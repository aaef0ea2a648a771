//! The HTTP client that every protocol shares.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, Response, StatusCode, Url, redirect};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

use super::failure::{self, setup};
use super::secrets::Secrets;
use crate::provider::{Event, ProviderError};

const EVENT_STREAM: &str = "text/event-stream";

/// How often a request is sent again, at once, when its connection closes with no response at all.
const RESENDS: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Timeouts {
    pub connect: Duration,
    pub idle: Duration,
    pub total: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(10),
            idle: Duration::from_mins(10),
            total: Duration::from_hours(1),
        }
    }
}

/// One endpoint, with the headers that go to it and nowhere else.
#[derive(Clone)]
pub(super) struct Transport {
    client: Client,
    endpoint: Url,
    headers: HeaderMap,
    key_variable: &'static str,
    secrets: Secrets,
}

impl Transport {
    pub(super) fn new(
        endpoint: Url,
        key: &str,
        key_variable: &'static str,
        timeouts: Timeouts,
    ) -> Result<Self, ProviderError> {
        let client = client(&endpoint, timeouts)?;
        // This moves a user and password from the URL to a header.
        let mut template = client
            .post(endpoint.clone())
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .header(ACCEPT, HeaderValue::from_static(EVENT_STREAM))
            .build()
            .map_err(|error| setup(failure::describe(&error.without_url())))?;
        if !key.is_empty() {
            template.headers_mut().insert(AUTHORIZATION, bearer(key)?);
        }
        Ok(Self {
            client,
            endpoint: template.url().clone(),
            headers: template.headers().clone(),
            key_variable,
            secrets: Secrets::new(&endpoint, template.headers().get(AUTHORIZATION)),
        })
    }

    /// Sends a JSON body. A response is returned only if it is a stream of events.
    pub(super) async fn post(&self, body: Vec<u8>) -> Result<Response, ProviderError> {
        let response = self.send(body.into()).await.map_err(|error| {
            failure::connection(format_args!("no reply from {}", self.origin()), error)
        })?;
        let status = response.status();
        if status.is_success() && is_event_stream(&response) {
            return Ok(response);
        }
        let mut error = failure::rejection(response).await;
        if status == StatusCode::UNAUTHORIZED && !self.headers.contains_key(AUTHORIZATION) {
            error.message =
                format!("no key was sent, set {}: {}", self.key_variable, error.message);
        }
        Err(error)
    }

    /// llama-server closes a connection that it called reusable, and the next request can race that.
    async fn send(&self, body: Bytes) -> reqwest::Result<Response> {
        let mut resends = 0..RESENDS;
        loop {
            let mut request = reqwest::Request::new(Method::POST, self.endpoint.clone());
            *request.headers_mut() = self.headers.clone();
            *request.body_mut() = Some(body.clone().into());
            match self.client.execute(request).await {
                Err(error)
                    if error.is_request()
                        && !error.is_connect()
                        && !error.is_timeout()
                        && resends.next().is_some() => {}
                outcome => return outcome,
            }
        }
    }

    /// The scheme, host and port: the part of the URL that is safe to show.
    pub(super) fn origin(&self) -> String {
        self.endpoint.origin().ascii_serialization()
    }

    pub(super) fn redact(
        &self,
        mut item: Result<Event, ProviderError>,
    ) -> Result<Event, ProviderError> {
        self.secrets.redact(&mut item);
        item
    }
}

fn client(endpoint: &Url, timeouts: Timeouts) -> Result<Client, ProviderError> {
    let tls = tls(endpoint).map_err(|error| setup(format!("TLS can't be set up: {error}")))?;
    let mut builder = Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("typed-output/", env!("CARGO_PKG_VERSION")))
        // A redirect would hand the prompt, and perhaps the key, to a server that nobody chose.
        .redirect(redirect::Policy::none())
        .connect_timeout(timeouts.connect)
        .read_timeout(timeouts.idle)
        .timeout(timeouts.total);
    if is_loopback(endpoint) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| setup(failure::describe(&error)))
}

/// The crypto provider is this client's own: the process-wide one is the application's to choose.
fn tls(endpoint: &Url) -> Result<ClientConfig, rustls::Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no cmake")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()?;
    let builder = match endpoint.scheme() {
        "https" => builder.with_platform_verifier()?,
        // Plain HTTP must work on a machine with no root certificates.
        _ => builder.with_root_certificates(RootCertStore::empty()),
    };
    Ok(builder.with_no_client_auth())
}

fn bearer(key: &str) -> Result<HeaderValue, ProviderError> {
    let mut header = HeaderValue::try_from(format!("Bearer {key}"))
        .ok()
        .filter(|_| key.is_ascii())
        .ok_or_else(|| setup("the API key has a character that can't go in an HTTP header"))?;
    header.set_sensitive(true);
    Ok(header)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
    content_type
        .and_then(|bytes| bytes.get(..EVENT_STREAM.len()))
        .is_some_and(|name| name.eq_ignore_ascii_case(EVENT_STREAM.as_bytes()))
}
