//! Splits a reply's bytes into events: text as it comes, and calls once they are whole.

use output_runtime::provider::{Event, Stop};

use super::calls::{self, CALLS_END, CALLS_START};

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
}

/// A tool that is called alone, so its arguments can be shown as they come.
struct Terminal {
    name: String,
    /// All of the block that comes before its arguments.
    head: String,
    shown: usize,
}

impl Splitter {
    pub fn new(calls_begin: CallsBegin, terminal: Option<&str>) -> Self {
        let terminal = terminal.map(|name| {
            let head = format!("{CALLS_START}[{}", calls::head(name));
            Terminal { name: name.into(), shown: head.len(), head }
        });
        Self { unsent: Vec::new(), calls_begin, terminal }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.unsent.extend(bytes);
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

    /// More of the terminal's arguments, except for the last bytes, which may close the block.
    pub fn take_arguments(&mut self) -> Option<Event> {
        let terminal = self
            .terminal
            .as_mut()
            .filter(|terminal| self.unsent.starts_with(terminal.head.as_bytes()))?;
        let more = self
            .unsent
            .get(terminal.shown..self.unsent.len().checked_sub("}]".len() + CALLS_END.len())?)?;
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
        Vec::from_iter((!rest.is_empty()).then(|| Event::Text(rest.into_owned())))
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
        let (mut splitter, mut events) = (Splitter::new(calls_begin, None), Vec::new());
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
            (Splitter::new(CallsBegin::AtStart, Some("a")), String::new());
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
