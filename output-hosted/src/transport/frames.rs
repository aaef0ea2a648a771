//! Divides a streamed body into lines, and lines into server-sent events.
//!
//! A standard parser of events skips the lines that it does not know. Gemini and llama-server report
//! errors on such lines, so a failed reply would pass for a whole one.

use std::mem;
use std::time::Duration;

use bytes::Bytes;
use memchr::memchr2;

use super::Body;
use crate::rejection::Rejection;
use crate::transient;

/// How long to wait for a body to end after its final event.
const LINGER: Duration = Duration::from_millis(100);

/// Several events of a usual size.
const BACKLOG_BYTES: usize = 2 << 10;

/// How a reply's body is divided into events.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Framing {
    ServerSentEvents,
    JsonLines,
}

impl Framing {
    /// The content types of such a body. The first is the one to ask for.
    pub fn media_types(self) -> &'static [&'static str] {
        match self {
            Self::ServerSentEvents => &["text/event-stream"],
            Self::JsonLines => &["application/x-ndjson", "application/json"],
        }
    }
}

pub(crate) struct Frames {
    pub body: Body,
    framing: Framing,
    lines: Lines,
    ended: bool,
    data: Vec<u8>,
}

impl Frames {
    pub fn new(body: Body, framing: Framing) -> Self {
        Self { body, framing, lines: Lines::default(), ended: false, data: Vec::new() }
    }

    /// The next event's data, or line of JSON, which is never blank. One that the server marks as
    /// an error is a rejection, whatever its data says.
    pub async fn next(&mut self) -> Result<Option<&str>, Rejection> {
        self.data.clear();
        let (mut is_error, mut is_bare) = (false, false);
        loop {
            let Some(line) = self.lines.next() else {
                if self.ended {
                    return Ok(None);
                }
                // Boxed, so that the future made for each frame stays small.
                let chunk = Box::pin(self.body.chunk()).await?;
                self.ended = chunk.is_none();
                // The end of the body also ends its last line and its last event.
                (self.lines.chunk, self.lines.read) = (chunk.unwrap_or("\n\n".into()), 0);
                continue;
            };
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
            let is_json_line = self.framing == Framing::JsonLines;
            if is_json_line || is_bare || line.starts_with(b"{") {
                self.data.extend_from_slice(line);
                is_bare = !is_json_line;
                is_error |= is_bare;
            } else if let Some(data) =
                line.strip_prefix(b"data:").or_else(|| line.strip_prefix(b"error:"))
            {
                self.data.push(b'\n');
                self.data.extend_from_slice(data);
                is_error |= line.starts_with(b"error:");
            } else if let Some(name) = line.strip_prefix(b"event:") {
                is_error |= name.trim_ascii() == b"error";
            }
            if is_json_line || line.is_empty() {
                if is_error || !self.data.trim_ascii().is_empty() {
                    break;
                }
                self.data.clear();
            }
        }
        let data = simdutf8::basic::from_utf8(self.data.trim_ascii())
            .map_err(|error| transient(format!("the stream is malformed: {error}")))?;
        if is_error { Err(Rejection::in_stream(data)) } else { Ok(Some(data)) }
    }

    /// Whether events are arriving faster than they are read.
    pub fn has_backlog(&self) -> bool {
        self.lines.chunk.len() - self.lines.read > BACKLOG_BYTES
    }

    /// Reads what is left of the body, since only then is its connection reused.
    pub async fn drain(&mut self) {
        let rest = async { while let Ok(Some(_)) = self.body.response.chunk().await {} };
        let _ = tokio::time::timeout(LINGER, rest).await;
    }
}

/// Finds lines, ended by LF, CR or CRLF, in bytes that arrive in chunks.
#[derive(Default)]
struct Lines {
    chunk: Bytes,
    read: usize,
    /// The start of a line, from earlier chunks.
    begun: Vec<u8>,
    /// The latest line that spanned chunks.
    joined: Vec<u8>,
    after_cr: bool,
}

impl Lines {
    /// The next whole line, or `None` when the chunk is used up.
    fn next(&mut self) -> Option<&[u8]> {
        let first = *self.chunk.get(self.read)?;
        self.read += usize::from(mem::take(&mut self.after_cr) && first == b'\n');
        let rest = &self.chunk[self.read..];
        let end = if rest.starts_with(b"\n") { Some(0) } else { memchr2(b'\n', b'\r', rest) };
        let Some(end) = end else {
            self.begun.extend_from_slice(rest);
            self.read = self.chunk.len();
            return None;
        };
        self.read += end + 1;
        self.after_cr = rest[end] == b'\r';
        if self.begun.is_empty() {
            return Some(&rest[..end]);
        }
        self.begun.extend_from_slice(&rest[..end]);
        self.joined = mem::take(&mut self.begun);
        Some(&self.joined)
    }
}
