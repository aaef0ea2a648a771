//! Reads a response's server-sent events through a protocol's decoder.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::Response;
use sse_stream::{Sse, SseByteStream};

use super::failure::{self, transient};
use super::protocol::Decoder;
use crate::provider::{Event, Fault, ProviderError};

/// Each token comes in an event of some 300 bytes, so this is room for about 400,000 tokens.
const LONGEST_STREAM_MIB: usize = 128;

/// How long to wait for the body to end after its final event. Only a connection that was read
/// to the end is reused.
const LINGER: Duration = Duration::from_millis(100);

struct Reply {
    frames: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    decoder: Box<dyn Decoder>,
    ready: VecDeque<Event>,
    finished: bool,
    request_id: Option<String>,
}

/// The reply's events, ending with [`Event::Finish`] or an error. Dropping them hangs up.
pub(super) fn events(
    response: Response,
    decoder: Box<dyn Decoder>,
) -> impl Stream<Item = Result<Event, ProviderError>> {
    let reply = Box::new(Reply {
        request_id: failure::request_id(response.headers()),
        frames: frames(response),
        decoder,
        ready: VecDeque::new(),
        finished: false,
    });
    stream::try_unfold(reply, |mut reply| async move {
        match reply.next().await {
            Ok(event) => Ok(event.map(|event| (event, reply))),
            Err(error) => Err(ProviderError { request_id: reply.request_id, ..error }),
        }
    })
}

impl Reply {
    async fn next(&mut self) -> Result<Option<Event>, ProviderError> {
        while self.ready.is_empty() && !self.finished {
            let frame = self.frames.try_next().await.map_err(broken)?;
            let frame =
                frame.ok_or_else(|| transient("the stream ended before its final event"))?;
            if let Some(data) = frame.data.filter(|data| !data.is_empty()) {
                self.decoder.decode(&data, &mut self.ready)?;
            }
            if let Some(Event::Finish(_)) = self.ready.back() {
                self.finished = true;
                // The reply is whole, whatever follows.
                let _ = tokio::time::timeout(LINGER, self.frames.next()).await;
            }
        }
        Ok(self.ready.pop_front())
    }
}

fn frames(response: Response) -> BoxStream<'static, Result<Sse, sse_stream::Error>> {
    let room = LONGEST_STREAM_MIB << 20;
    let chunks = stream::try_unfold((response, room), |(mut response, room)| async move {
        let chunk = response.chunk().await;
        let Some(chunk) = chunk.map_err(|error| failure::connection("the stream broke", error))?
        else {
            return Ok(None);
        };
        let room = room.checked_sub(chunk.len()).ok_or_else(|| {
            let message = format!("the stream is longer than {LONGEST_STREAM_MIB} MiB");
            ProviderError::new(Fault::Request, message)
        })?;
        Ok::<_, ProviderError>(Some((chunk, (response, room))))
    });
    SseByteStream::new(chunks).boxed()
}

fn broken(error: sse_stream::Error) -> ProviderError {
    if let sse_stream::Error::Body(cause) = &error
        && let Some(ours) = cause.downcast_ref::<ProviderError>()
    {
        return ours.clone();
    }
    transient(format!("the event stream is malformed: {error}"))
}
