//! A position in strict JSON that can be rewound.
//!
//! jiter reads floats. Small integers and keys are most of a reply, and a call into jiter costs more
//! than reading one, so they are matched inline.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiter::{Jiter, Peek};

use super::backslash::is_literal;
use super::string::{escape, plain_len};

/// A value of fewer bytes is skipped about as fast as its end is looked up.
const LONG_VALUE: usize = 128;

pub(crate) struct Cursor<'a> {
    pub text: &'a str,
    pub at: Mark,
    /// The text is not JSON, or is too deep. The cursor then stays at the end, so every loop stops.
    pub broken: bool,
    /// Where the long lists and objects that were skipped end, by where they start. Tags, flattened
    /// fields and untagged variants skip the same value again at every level above it.
    ends: BTreeMap<usize, usize>,
    /// In the last string with escapes: where a backslash is that was meant as itself.
    pub undoubled: Option<usize>,
    /// Strings with escapes are decoded here, so that each takes one allocation.
    decoded: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub offset: usize,
    /// How many more levels of nesting may be entered.
    pub room: usize,
}

/// Steps through the items of a list or the entries of an object.
pub(crate) struct Members {
    close: u8,
    first: bool,
}

impl Members {
    /// The rest of an object whose first entry has been passed.
    pub const LATER_ENTRIES: Self = Self { close: b'}', first: false };

    /// Moves to the next member, or past the closing bracket.
    #[inline]
    pub fn next(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let first = std::mem::take(&mut self.first);
        match cursor.peek() {
            b',' if !first => {
                cursor.at.offset += 1;
                cursor.peek() != self.close || cursor.fail()
            }
            byte if byte == self.close => {
                cursor.at.offset += 1;
                cursor.at.room += 1;
                false
            }
            _ if first => !cursor.broken,
            _ => cursor.fail(),
        }
    }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, offset: usize, room: usize) -> Self {
        let (broken, ends, undoubled, decoded) = Default::default();
        Self { text, at: Mark { offset, room }, broken, ends, undoubled, decoded }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at.offset..).unwrap_or_default()
    }

    /// Passes white space and returns the next byte, or 0 at the end.
    #[inline]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.text.as_bytes().get(self.at.offset) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at.offset += 1,
                Some(&byte) => return byte,
                None => return 0,
            }
        }
    }

    /// Where the next token starts.
    #[inline]
    pub fn start(&mut self) -> Mark {
        self.peek();
        self.at
    }

    #[inline]
    pub fn seek(&mut self, mark: Mark) {
        if !self.broken {
            self.at = mark;
        }
    }

    #[inline]
    pub fn since(&self, start: Mark) -> &'a str {
        self.text.get(start.offset..self.at.offset).unwrap_or_default()
    }

    pub fn finish(&mut self) {
        if self.start().offset < self.text.len() {
            self.fail();
        }
    }

    /// Stops all reading. Returns false, for callers that answer "is there more?".
    #[cold]
    pub fn fail(&mut self) -> bool {
        (self.broken, self.at.offset) = (true, self.text.len());
        false
    }

    /// Enters the list or object whose bracket was just peeked.
    #[inline]
    pub fn open(&mut self, close: u8) -> Members {
        match self.at.room.checked_sub(1) {
            Some(room) => self.at = Mark { offset: self.at.offset + 1, room },
            None => _ = self.fail(),
        }
        Members { close, first: true }
    }

    /// Passes `true`, `false` or `null`, whose first letter was just peeked.
    #[inline]
    pub fn word(&mut self, word: &str) -> bool {
        if !self.rest().starts_with(word.as_bytes()) {
            return self.fail();
        }
        self.at.offset += word.len();
        true
    }

    /// Passes `"name":` if exactly that comes next. Keys mostly come in the schema's order.
    #[inline]
    pub fn expected_key(&mut self, name: &str) -> bool {
        let found = matches!(
            self.rest().get(..name.len() + 3),
            Some([b'"', key @ .., b'"', b':']) if same(key, name.as_bytes())
        );
        if found {
            self.at.offset += name.len() + 3;
        }
        found
    }

    #[inline]
    pub fn key(&mut self) -> Option<Cow<'a, str>> {
        if self.peek() != b'"' {
            self.fail();
        }
        let key = self.string()?;
        self.colon().then_some(key)
    }

    #[inline]
    pub fn colon(&mut self) -> bool {
        if self.peek() != b':' {
            return self.fail();
        }
        self.at.offset += 1;
        true
    }

    /// Decodes the string whose quote was just peeked.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn string(&mut self) -> Option<Cow<'a, str>> {
        let inside = self.at.offset + 1;
        let rest = self.text.get(inside..)?;
        let len = plain_len(rest.as_bytes());
        if rest.as_bytes().get(len) != Some(&b'"') {
            return self.decode(inside, len).map(Cow::Owned);
        }
        self.at.offset = inside + len + 1;
        rest.get(..len).map(Cow::Borrowed)
    }

    /// Decodes the string whose text starts at `inside`, with `plain` bytes before its first escape.
    fn decode(&mut self, inside: usize, mut plain: usize) -> Option<String> {
        let (text, mut at) = (&self.text[inside..], 0);
        self.decoded.clear();
        self.undoubled = None;
        loop {
            self.decoded.push_str(&text[at..at + plain]);
            at += plain;
            let (len, escaped) = match text.as_bytes().get(at) {
                Some(b'"') => break,
                Some(b'\\') if let (len, Some(escaped)) = escape(&text[at..]) => (len, escaped),
                _ => return self.fail().then(String::new),
            };
            if escaped < ' ' && is_literal(&text[..at], &text[at + 1..]) {
                self.undoubled.get_or_insert(inside + at);
            }
            self.decoded.push(escaped);
            at += len;
            plain = plain_len(&text.as_bytes()[at..]);
        }
        self.at.offset = inside + at + 1;
        Some(self.decoded.clone())
    }

    /// Passes the next value if it is a plain integer of up to 18 digits, which always fits.
    #[inline]
    pub fn small_integer(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let digits = self.rest().get(usize::from(negative)..)?;
        let (mut value, mut len) = (0, 0);
        while let Some(digit @ b'0'..=b'9') = digits.get(len).filter(|_| len < 18) {
            (value, len) = (value * 10 + i64::from(digit - b'0'), len + 1);
        }
        let goes_on = matches!(digits.get(len), Some(b'0'..=b'9' | b'.' | b'e' | b'E'));
        if len == 0 || goes_on || (len > 1 && digits[0] == b'0') {
            return None;
        }
        self.at.offset += usize::from(negative) + len;
        Some(if negative { -value } else { value })
    }

    /// Passes the next value if it is a number.
    #[inline]
    pub fn float(&mut self) -> Option<f64> {
        let first = Peek::new(self.peek());
        let mut jiter = Jiter::new(self.rest());
        let value = jiter.known_float(first).ok()?;
        self.at.offset += jiter.current_index();
        Some(value)
    }

    /// The next value's text, which must be a number.
    pub fn number(&mut self) -> Option<&'a str> {
        let start = self.start();
        let mut jiter = Jiter::new(self.rest());
        jiter.next_number_bytes().map_err(|_| self.fail()).ok()?;
        self.at.offset += jiter.current_index();
        Some(self.since(start))
    }

    /// Passes one value, checking its syntax and nesting.
    pub fn skip(&mut self) {
        match self.peek() {
            b'{' => self.skip_members(b'}'),
            b'[' => self.skip_members(b']'),
            b'"' => _ = self.string(),
            b't' => _ = self.word("true"),
            b'f' => _ = self.word("false"),
            b'n' => _ = self.word("null"),
            _ if self.small_integer().is_some() => {}
            _ => _ = self.number(),
        }
    }

    fn skip_members(&mut self, close: u8) {
        let start = self.at.offset;
        if let Some(&end) = self.ends.get(&start) {
            return self.at.offset = end;
        }
        let mut members = self.open(close);
        while members.next(self) && (close == b']' || self.key().is_some()) {
            self.skip();
        }
        if self.at.offset - start >= LONG_VALUE {
            self.ends.insert(start, self.at.offset);
        }
    }
}

/// The length of the strict JSON value that `text` starts with.
pub(crate) fn strict_len(text: &str, nesting: usize) -> Option<usize> {
    let mut cursor = Cursor::new(text, 0, nesting);
    cursor.skip();
    (!cursor.broken).then_some(cursor.at.offset)
}

/// The text that this JSON stands for, if it is a string.
pub(crate) fn decoded(json: &str) -> Option<Cow<'_, str>> {
    json.starts_with('"').then(|| Cursor::new(json, 0, 0).string())?
}

/// `a == b` for short names, without a call to `memcmp`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            1 => a[0] == b[0],
            2..4 => ends::<2>(a) == ends(b),
            4..8 => ends::<4>(a) == ends(b),
            8..=16 => ends::<8>(a) == ends(b),
            _ => a == b,
        }
}
