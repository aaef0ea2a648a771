//! Where a reply stands in its JSON. The grammar says only which tokens may follow.

use crate::chat::calls::CALLS_START;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// In words that may lead up to tool calls.
    Prose,
    /// In JSON, outside any string.
    Json,
    String,
    /// After a backslash in a string.
    Escape,
}

pub struct Cursor {
    pub place: Place,
    /// The brackets that are open, outermost first.
    pub open: Vec<u8>,
    /// The reply so far.
    pub text: Vec<u8>,
    /// Where in `text` the latest string opened.
    pub quote: usize,
}

impl Cursor {
    pub fn new(place: Place) -> Self {
        Self { place, open: Vec::new(), text: Vec::new(), quote: 0 }
    }

    pub fn advance(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.text.push(byte);
            match (self.place, byte) {
                (Place::Prose, _) if self.text.ends_with(CALLS_START.as_bytes()) => {
                    self.place = Place::Json;
                }
                (Place::Json, b'[' | b'{') => self.open.push(byte),
                (Place::Json, b']' | b'}') => _ = self.open.pop(),
                (Place::Json, b'"') => {
                    (self.place, self.quote) = (Place::String, self.text.len() - 1)
                }
                (Place::Escape, _) => self.place = Place::String,
                (Place::String, b'"') => self.place = Place::Json,
                (Place::String, b'\\') => self.place = Place::Escape,
                _ => {}
            }
        }
    }

    /// Whether the reply is in a string that is a value, and not a key.
    pub fn is_in_string_value(&self) -> bool {
        self.place == Place::String
            && (self.open.last() != Some(&b'{') || self.text[..self.quote].ends_with(b": "))
    }

    /// The number that the reply ends with, if it ends with a digit.
    pub fn number(&self) -> Option<&str> {
        self.text.last().filter(|byte| byte.is_ascii_digit())?;
        let is_numeral = |byte: &u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
        str::from_utf8(self.text.rsplit(|byte| !is_numeral(byte)).next()?).ok()
    }
}
