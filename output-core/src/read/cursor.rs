//! A position in strict JSON that can be rewound. jiter decodes escapes and floats.
//!
//! Short strings and small integers are most of a reply, and a call into jiter costs more than
//! reading one, so they are matched inline.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiter::{Jiter, Peek};

/// A value of fewer bytes is skipped about as fast as its end is looked up.
const LONG_VALUE: usize = 128;

pub(crate) struct Cursor<'a> {
    pub text: &'a str,
    pub at: Mark,
    /// The text is not JSON, or is too deep. The cursor then stays at the end, so every loop stops.
    pub broken: bool,
    /// Where the long values that were skipped end, by where they start. Tags, flattened fields and
    /// untagged variants skip the same value again at every level above it.
    ends: BTreeMap<usize, usize>,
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
        Self { text, at: Mark { offset, room }, broken: false, ends: BTreeMap::new() }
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
        match self.text.get(inside..).and_then(plain_string) {
            Some(text) => {
                self.at.offset = inside + text.len() + 1;
                Some(Cow::Borrowed(text))
            }
            None => self.decoded_string(),
        }
    }

    fn decoded_string(&mut self) -> Option<Cow<'a, str>> {
        let mut jiter = Jiter::new(self.rest());
        let len = jiter.known_str().map_err(|_| self.fail()).ok()?.len();
        let inside = self.at.offset + 1;
        self.at.offset += jiter.current_index();
        // Every escape is longer than what it stands for, so equal lengths mean that there was none.
        if jiter.current_index() == len + 2 {
            return self.text.get(inside..inside + len).map(Cow::Borrowed);
        }
        String::from_utf8(jiter.into_tape()).ok().map(Cow::Owned)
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
        let start = self.start().offset;
        if let Some(&end) = self.ends.get(&start) {
            return self.at.offset = end;
        }
        match self.peek() {
            b'{' => {
                let mut entries = self.open(b'}');
                while entries.next(self) && self.key().is_some() {
                    self.skip();
                }
            }
            b'[' => {
                let mut items = self.open(b']');
                while items.next(self) {
                    self.skip();
                }
            }
            b'"' => _ = self.string(),
            b't' => _ = self.word("true"),
            b'f' => _ = self.word("false"),
            b'n' => _ = self.word("null"),
            _ => _ = self.number(),
        }
        if self.at.offset - start >= LONG_VALUE {
            self.ends.insert(start, self.at.offset);
        }
    }
}

/// The text before the closing quote, if it is short and has no escape or control character.
/// Reads 8 bytes a step. jiter's SIMD is faster on longer strings.
#[cfg_attr(not(debug_assertions), inline(always))]
fn plain_string(text: &str) -> Option<&str> {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    for (index, chunk) in text.as_bytes().as_chunks().0.iter().take(3).enumerate() {
        let word = u64::from_le_bytes(*chunk);
        let stops = below(word, b' ') | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        if stops != 0 {
            let (plain, rest) =
                text.split_at_checked(index * 8 + stops.trailing_zeros() as usize / 8)?;
            return rest.starts_with('"').then_some(plain);
        }
    }
    None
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
