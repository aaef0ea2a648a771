//! Divides a response's body into the pieces that a decoder takes.

use std::fmt::Display;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt, TryStreamExt};
use memchr::{memchr, memchr_iter};
use sse_stream::SseByteStream;

use super::body::{Body, LONGEST_ERROR};
use super::failure::transient;
use super::protocol::{Framing, Protocol};
use super::transport::despite_success;
use output_runtime::provider::ProviderError;

pub(super) enum Frames {
    Events(Box<SseByteStream<UntilError>>),
    Lines(Lines),
}

impl Frames {
    pub(super) fn new(body: Body, protocol: &'static dyn Protocol) -> Self {
        match protocol.vendor().framing {
            Framing::ServerSentEvents => {
                let chunks = UntilError { body, protocol, at_line_start: true, error: Vec::new() };
                Self::Events(Box::new(SseByteStream::new(chunks)))
            }
            Framing::JsonLines => Self::Lines(Lines { body, rest: BytesMut::new(), ended: false }),
        }
    }

    /// The next event's data, or the next line. It may be blank.
    pub(super) async fn next(&mut self) -> Result<Option<String>, ProviderError> {
        match self {
            Self::Events(events) => {
                let event = events.try_next().await.map_err(broken)?;
                Ok(event.map(|event| event.data.unwrap_or_default()))
            }
            Self::Lines(lines) => lines.next().await,
        }
    }
}

pub(super) struct Lines {
    body: Body,
    rest: BytesMut,
    ended: bool,
}

impl Lines {
    async fn next(&mut self) -> Result<Option<String>, ProviderError> {
        let mut searched = 0;
        let length = loop {
            match memchr(b'\n', &self.rest[searched..]) {
                Some(at) => break searched + at + 1,
                None if self.ended && self.rest.is_empty() => return Ok(None),
                None if self.ended => break self.rest.len(),
                None => searched = self.rest.len(),
            }
            match self.body.try_next().await? {
                Some(chunk) => self.rest.extend_from_slice(&chunk),
                None => self.ended = true,
            }
        };
        String::from_utf8(self.rest.split_to(length).to_vec()).map(Some).map_err(malformed)
    }
}

/// The bytes of an event stream. Gemini can end one with a bare JSON error, which a parser of
/// events would skip.
pub(super) struct UntilError {
    body: Body,
    protocol: &'static dyn Protocol,
    at_line_start: bool,
    error: Vec<u8>,
}

impl UntilError {
    /// Where the first line that starts with a brace is.
    fn error_in(&self, chunk: &[u8]) -> Option<usize> {
        let line_starts = memchr_iter(b'\n', chunk).map(|at| at + 1);
        let first = self.at_line_start.then_some(0);
        first.into_iter().chain(line_starts).find(|&at| chunk.get(at) == Some(&b'{'))
    }
}

impl Stream for UntilError {
    type Item = Result<Bytes, ProviderError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while self.error.len() <= LONGEST_ERROR {
            match ready!(self.body.poll_next_unpin(cx)) {
                Some(Ok(mut chunk)) if self.error.is_empty() => {
                    if let Some(at) = self.error_in(&chunk) {
                        self.error = chunk.split_off(at).into();
                    } else if let Some(&last) = chunk.last() {
                        self.at_line_start = last == b'\n';
                    }
                    return Poll::Ready(Some(Ok(chunk)));
                }
                other if self.error.is_empty() => return Poll::Ready(other),
                Some(Ok(chunk)) => self.error.extend_from_slice(&chunk),
                _ => break,
            }
        }
        let error = despite_success(self.protocol, &self.error);
        Poll::Ready(Some(Err(error.unwrap_or_else(|| malformed("a line is not an event")))))
    }
}

fn broken(error: sse_stream::Error) -> ProviderError {
    if let sse_stream::Error::Body(cause) = &error
        && let Some(ours) = cause.downcast_ref::<ProviderError>()
    {
        return ours.clone();
    }
    malformed(error)
}

fn malformed(why: impl Display) -> ProviderError {
    transient(format!("the stream is malformed: {why}"))
}
