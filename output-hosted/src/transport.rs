//! One request and its response, the same for every protocol.

use std::future::poll_fn;
use std::pin::pin;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method, Request, Response, StatusCode, Uri};
use tokio::time::Instant;

use super::body::Body;
use super::client::{Client, RawBody};
use super::failure::{self, Complaint, Rejection, request_id, retry_after, text};
use super::headers;
use super::protocol::{Framing, Protocol};
use super::secrets::Secrets;
use super::timeouts::{Timeouts, Watchdog};
use output_runtime::provider::ProviderError;

/// How often a request is sent again, at once, when its connection closes with no response at all.
const RESENDS: u32 = 2;

/// One endpoint, with the headers that go to it and nowhere else.
pub(super) struct Transport {
    pub client: Client,
    pub endpoint: Uri,
    /// The part of the URL that is safe to show.
    pub origin: String,
    pub headers: HeaderMap,
    pub secrets: Secrets,
    pub timeouts: Timeouts,
}

impl Transport {
    /// Sends a JSON body. A response is returned only if it is a stream.
    pub(super) async fn post(
        &self,
        protocol: &dyn Protocol,
        body: Bytes,
        deadline: Instant,
    ) -> Result<Response<Body>, Rejection> {
        let mut watchdog = Watchdog::new(self.timeouts.idle, deadline);
        let mut sending = pin!(self.send(body));
        let sent = poll_fn(|cx| watchdog.watch(sending.as_mut().poll(cx), cx)).await;
        let response = sent.flatten().map_err(Rejection::Failed)?;
        let response = response.map(|raw| Body::new(raw, watchdog));
        let framing = protocol.vendor().framing;
        if response.status().is_success() && is_stream(response.headers(), framing) {
            return Ok(response);
        }

        let (head, body) = response.into_parts();
        let body = body.read_error().await;
        let mut rejection = rejection(protocol, head.status, &head.headers, &body);
        if let Rejection::Failed(error) = &mut rejection {
            error.message = self.with_advice(&error.message, head.status, protocol);
        }
        Err(rejection)
    }

    /// The server's message, with what to check where the status points to the setup.
    fn with_advice(&self, message: &str, status: StatusCode, protocol: &dyn Protocol) -> String {
        let vendor = protocol.vendor();
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
                if !headers::has_key(vendor, &self.headers) =>
            {
                format!("no key was sent, set {}: {message}", vendor.key_variables.join(" or "))
            }
            StatusCode::NOT_FOUND => format!(
                "{message} (check the model's name, and that `{}` follows the base URL at {})",
                protocol.endpoint("MODEL"),
                self.origin
            ),
            _ => message.into(),
        }
    }

    /// llama-server closes a connection that it called reusable, and the next request can race that.
    async fn send(&self, body: Bytes) -> Result<Response<RawBody>, ProviderError> {
        let mut resends = 0..RESENDS;
        loop {
            let mut request = Request::new(body.clone());
            *request.method_mut() = Method::POST;
            *request.uri_mut() = self.endpoint.clone();
            *request.headers_mut() = self.headers.clone();
            match self.client.send(request).await {
                Ok(response) => return Ok(response),
                Err(error) if error.hung_up && resends.next().is_some() => {}
                Err(error) => {
                    let context = format_args!("no reply from {}", self.origin);
                    return Err(failure::connection(context, &*error.cause));
                }
            }
        }
    }
}

fn is_stream(headers: &HeaderMap, framing: Framing) -> bool {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = content_type.and_then(|value| value.split(';').next()).unwrap_or_default();
    let accepted: &[&str] = match framing {
        Framing::ServerSentEvents => &["text/event-stream"],
        Framing::JsonLines => &["application/x-ndjson", "application/json"],
    };
    accepted.iter().any(|name| name.eq_ignore_ascii_case(media_type.trim()))
}

/// The error in a body that came with a status of success, if it holds one.
pub(super) fn despite_success(protocol: &dyn Protocol, body: &[u8]) -> Option<ProviderError> {
    let complaint = Complaint::parse(body)?;
    Some(match protocol.classify(complaint.implied_status(), body) {
        Rejection::Failed(error) => error,
        _ => complaint.midstream(),
    })
}

fn rejection(
    protocol: &dyn Protocol,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
) -> Rejection {
    let mut error = if status.is_redirection() {
        ProviderError::setup(
            "the server redirects, and redirects are not followed: use its final URL",
        )
    } else if status.is_success() {
        despite_success(protocol, body).unwrap_or_else(|| {
            ProviderError::setup("the server did not answer with a stream: check the base URL")
        })
    } else {
        match protocol.classify(status.as_u16(), body) {
            Rejection::Failed(error) => error,
            outcome => return outcome,
        }
    };
    if error.message.is_empty() {
        error.message = status.canonical_reason().unwrap_or("no reason given").into();
    }
    error.status = Some(status.as_u16());
    error.request_id = request_id(headers).and_then(text).or(error.request_id);
    error.retry_after = retry_after(headers).or(error.retry_after);
    Rejection::Failed(error)
}
