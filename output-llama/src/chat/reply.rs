//! Splits a reply's bytes into events: text as it comes, and calls once they are whole.

use output_runtime::provider::{Event, Stop};

use super::calls::{self, CALLS_START};
use crate::sampling::cursor::{Cursor, Place};

/// Where in a reply its calls can begin.
#[derive(Clone, Copy, PartialEq)]
pub enum CallsBegin {
    Nowhere,
    /// Only at the start, since further on the tag would be part of a JSON string.
    AtStart,
    Anywhere,
}

pub struct Splitter {
    unsent: Vec<u8>,
    calls_begin: CallsBegin,
    terminal: Option<Terminal>,
    /// How many of the next bytes are an answer's given start, which is in no event.
    given: usize,
}

/// A tool that is called alone, so its arguments can be shown as they come.
struct Terminal {
    name: String,
    /// All of the block that comes before its arguments.
    head: String,
    /// Follows the arguments, up to the brace that closes the call.
    cursor: Cursor,
    shown: usize,
    is_resumed: bool,
}

impl Splitter {
    /// The first `given` bytes of the terminal's arguments, or else of the text, are not shown.
    pub fn new(calls_begin: CallsBegin, terminal: Option<&str>, given: usize) -> Self {
        let terminal = terminal.map(|name| Terminal {
            name: name.into(),
            head: calls::opening(name),
            cursor: Cursor::new(Place::Json),
            shown: given,
            is_resumed: given > 0,
        });
        let given = if terminal.is_some() { 0 } else { given };
        Self { unsent: Vec::new(), calls_begin, terminal, given }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let skipped = self.given.min(bytes.len());
        self.given -= skipped;
        self.unsent.extend(&bytes[skipped..]);
    }

    /// Drains the text, except for an end that may be the start of calls or of a character.
    pub fn take_text(&mut self) -> Option<Event> {
        let places = match self.calls_begin {
            CallsBegin::Nowhere => 0,
            CallsBegin::AtStart => self.unsent.len().min(1),
            CallsBegin::Anywhere => self.unsent.len(),
        };
        let may_be_calls =
            |&at: &usize| self.unsent[at..].iter().zip(CALLS_START.as_bytes()).all(|(a, b)| a == b);
        let end = (0..places).find(may_be_calls).unwrap_or_else(|| whole_characters(&self.unsent));
        if end > 0 && self.calls_begin == CallsBegin::AtStart {
            self.calls_begin = CallsBegin::Nowhere;
        }
        let text = self.unsent.drain(..end);
        (end > 0).then(|| Event::Text(String::from_utf8_lossy(text.as_slice()).into_owned()))
    }

    /// More of the terminal's arguments.
    pub fn take_arguments(&mut self) -> Option<Event> {
        let terminal = self
            .terminal
            .as_mut()
            .filter(|terminal| self.unsent.starts_with(terminal.head.as_bytes()))?;
        let cursor = &mut terminal.cursor;
        for byte in self.unsent[terminal.head.len() + cursor.text.len()..].chunks(1) {
            if cursor.place == Place::Json && cursor.open.is_empty() && byte == b"}" {
                break;
            }
            cursor.advance(byte);
        }
        let more = cursor.text.get(terminal.shown..)?;
        let more = more.get(..whole_characters(more)).filter(|more| !more.is_empty())?;
        terminal.shown += more.len();
        Some(Event::Arguments {
            tool: terminal.name.clone(),
            text: String::from_utf8_lossy(more).into_owned(),
        })
    }

    /// What `take_text` left of a reply that has ended. Calls that were cut off are only text.
    pub fn take_rest(&mut self, stop: &mut Stop, first_id: u64) -> Vec<Event> {
        let rest = std::mem::take(&mut self.unsent);
        let rest = String::from_utf8_lossy(&rest[..whole_characters(&rest)]);
        if *stop == Stop::Done && rest.starts_with(CALLS_START) {
            match calls::read(&rest, first_id) {
                Ok(calls) => return calls.into_iter().map(Event::Call).collect(),
                Err(error) => *stop = Stop::Malformed(format!("the calls are not JSON: {error}")),
            }
        }
        let holds_start = self.terminal.as_ref().is_some_and(|terminal| terminal.is_resumed);
        Vec::from_iter((!rest.is_empty() && !holds_start).then(|| Event::Text(rest.into_owned())))
    }
}

/// The length of `bytes` without a last character that more bytes may complete.
fn whole_characters(bytes: &[u8]) -> usize {
    let tail = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let unfinished = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    bytes.len() - if unfinished { tail.len() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: &str =
        r#"<tool_call>[{"name": "a", "arguments": {"s": "</tool_call>"}}]</tool_call>"#;

    /// The text and the calls' arguments of a reply that arrives byte by byte.
    fn split(calls_begin: CallsBegin, reply: &[u8], mut stop: Stop) -> (String, Vec<String>) {
        let (mut splitter, mut events) = (Splitter::new(calls_begin, None, 0), Vec::new());
        for &byte in reply {
            splitter.push(&[byte]);
            events.extend(splitter.take_text());
        }
        events.extend(splitter.take_rest(&mut stop, 0));
        let (mut text, mut calls) = (String::new(), Vec::new());
        for event in events {
            match event {
                Event::Text(more) => text += &more,
                Event::Call(call) => calls.push(call.arguments),
                other => panic!("{other:?}"),
            }
        }
        (text, calls)
    }

    #[test]
    fn a_character_waits_for_its_last_byte() {
        assert_eq!(
            split(CallsBegin::Nowhere, b"a\xF0\x9F\xA6\x80\xFF", Stop::Done).0,
            "a🦀\u{FFFD}"
        );
    }

    #[test]
    fn a_terminals_arguments_are_shown_without_the_block_around_them() {
        let (mut splitter, mut shown) =
            (Splitter::new(CallsBegin::AtStart, Some("a"), 0), String::new());
        for byte in BLOCK.bytes() {
            splitter.push(&[byte]);
            if let Some(Event::Arguments { text, .. }) = splitter.take_arguments() {
                shown += &text;
            }
        }
        assert_eq!(shown, r#"{"s": "</tool_call>"}"#);
    }

    #[test]
    fn calls_are_parted_from_the_prose_before_them() {
        let (text, calls) =
            split(CallsBegin::Anywhere, format!("1 <<to {BLOCK}").as_bytes(), Stop::Done);
        assert_eq!((&*text, calls), ("1 <<to ", vec![r#"{"s": "</tool_call>"}"#.to_owned()]));
    }

    #[test]
    fn what_is_not_a_whole_block_of_calls_is_text() {
        for (calls_begin, reply, stop) in [
            (CallsBegin::Anywhere, "a <tool", Stop::Done),
            (CallsBegin::Anywhere, &BLOCK[..30], Stop::CutOff("".into())),
            (CallsBegin::AtStart, &format!("\"{BLOCK}"), Stop::Done),
            (CallsBegin::Nowhere, BLOCK, Stop::Done),
        ] {
            assert_eq!(split(calls_begin, reply.as_bytes(), stop), (reply.to_owned(), vec![]));
        }
    }
}
