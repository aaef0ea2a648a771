//! HTTP requests and their responses, the same for every protocol.

mod address;
mod client;
mod frames;
mod headers;

use std::time::Duration;

use bytes::Bytes;
use output_runtime::provider::{Fault, ProviderError};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Request, Response, Url};
use tokio::time::{Instant, timeout_at};

pub(crate) use self::address::Address;
pub(crate) use self::client::Client;
pub(crate) use self::frames::{Frames, Framing};
pub(crate) use self::headers::{Headers, variable};
use crate::{later, transient};

/// How often a request is sent again, at once, when its connection closes with no response at all.
/// llama-server closes connections that it called reusable, and the next request can race that.
const RESENDS: u32 = 2;
/// Each token comes in an event of some 300 bytes, so this is room for about 400,000 tokens.
const LONGEST_STREAM_MIB: usize = 128;
const LONGEST_SHORT_BODY: usize = 64 << 10;

/// One server, with the headers that go to it and nowhere else.
pub(crate) struct Transport {
    pub client: Client,
    pub address: Address,
    pub headers: Headers,
    pub idle_timeout: Duration,
}

impl Transport {
    /// Posts `body`, or with none makes a `GET` request.
    pub async fn send(
        &self,
        url: &Url,
        body: Option<Bytes>,
        deadline: Instant,
    ) -> Result<Body, ProviderError> {
        let limits = TimeLimits { idle: self.idle_timeout, deadline };
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let hung_up = |e: &reqwest::Error| e.is_request() && !e.is_connect() && !e.is_timeout();
        let mut resends = 0..RESENDS;
        loop {
            let mut request = Request::new(method.clone(), url.clone());
            *request.headers_mut() = self.headers.map.clone();
            *request.body_mut() = body.clone().map(Into::into);
            match limits.wait_for(self.client.send(request)).await? {
                Ok(response) => return Ok(Body { response, limits, length: 0 }),
                Err(error) if hung_up(&error) && resends.next().is_some() => {}
                Err(error) => {
                    let context = format!("no reply from {}", self.address.origin);
                    return Err(client::failure(&context, error));
                }
            }
        }
    }
}

/// A response whose bytes are read under the limits on time and size.
pub(crate) struct Body {
    pub response: Response,
    limits: TimeLimits,
    length: usize,
}

impl Body {
    pub fn is_stream(&self, framing: Framing) -> bool {
        let content_type = self.response.headers().get(CONTENT_TYPE);
        let media_type = content_type.and_then(|value| value.to_str().ok()?.split(';').next());
        let was_sent = |name: &&str| name.eq_ignore_ascii_case(media_type.unwrap_or("").trim());
        self.response.status().is_success() && framing.media_types().iter().any(was_sent)
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, ProviderError> {
        let chunk = self.limits.wait_for(self.response.chunk()).await?;
        let chunk = chunk.map_err(|error| client::failure("the stream broke", error))?;
        self.length += chunk.as_ref().map_or(0, Bytes::len);
        if self.length > LONGEST_STREAM_MIB << 20 {
            let message = format!("the stream is longer than {LONGEST_STREAM_MIB} MiB");
            return Err(ProviderError::new(Fault::Request, message));
        }
        Ok(chunk)
    }

    /// The whole of a short body, such as an error. It is empty if the body is too long: a part of
    /// it could end in a part of the key, which redaction would miss.
    pub async fn read_short(&mut self) -> Result<Vec<u8>, ProviderError> {
        let mut all = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if self.length > LONGEST_SHORT_BODY {
                return Ok(Vec::new());
            }
            all.extend(chunk);
        }
        Ok(all)
    }
}

#[derive(Clone, Copy)]
struct TimeLimits {
    idle: Duration,
    deadline: Instant,
}

impl TimeLimits {
    async fn wait_for<T>(self, server: impl Future<Output = T>) -> Result<T, ProviderError> {
        let due = later(Instant::now(), self.idle).min(self.deadline);
        timeout_at(due, server).await.map_err(|_| match due == self.deadline {
            true => transient("timed out: the reply took longer than `total_timeout`"),
            false => transient(format!("timed out: the server was silent for {:?}", self.idle)),
        })
    }
}
