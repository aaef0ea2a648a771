//! A response's bytes, under the limits on time and size.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use http_body_util::BodyDataStream;

use super::client::RawBody;
use super::failure;
use super::timeouts::Watchdog;
use output_runtime::provider::{Fault, ProviderError};

/// Each token comes in an event of some 300 bytes, so this is room for about 400,000 tokens.
const LONGEST_STREAM_MIB: usize = 128;
pub(super) const LONGEST_ERROR: usize = 64 << 10;

pub(super) struct Body {
    chunks: BodyDataStream<RawBody>,
    watchdog: Watchdog,
    length: usize,
}

impl Body {
    pub(super) fn new(raw: RawBody, watchdog: Watchdog) -> Self {
        Self { chunks: BodyDataStream::new(raw), watchdog, length: 0 }
    }

    /// The whole of an error's body. Empty if it is broken or too long: a part of it could end in
    /// a part of the key, which redaction would miss.
    pub(super) async fn read_error(mut self) -> Vec<u8> {
        let mut all = Vec::new();
        loop {
            match self.try_next().await {
                Ok(Some(chunk)) if self.length <= LONGEST_ERROR => all.extend_from_slice(&chunk),
                Ok(None) => return all,
                _ => return Vec::new(),
            }
        }
    }
}

impl Stream for Body {
    type Item = Result<Bytes, ProviderError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let polled = self.chunks.poll_next_unpin(cx);
        Poll::Ready(ready!(self.watchdog.watch(polled, cx))?.map(|chunk| {
            let chunk = chunk.map_err(|error| failure::connection("the stream broke", &*error))?;
            self.length += chunk.len();
            if self.length > LONGEST_STREAM_MIB << 20 {
                let message = format!("the stream is longer than {LONGEST_STREAM_MIB} MiB");
                return Err(ProviderError::new(Fault::Request, message));
            }
            Ok(chunk)
        }))
    }
}
