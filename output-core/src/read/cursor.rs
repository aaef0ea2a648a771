//! A position in JSON text that can be rewound. jiter decodes the strings and numbers.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType as Syntax, NumberInt, Peek};

pub(crate) struct Cursor<'a> {
    pub text: &'a str,
    pub at: Mark,
    /// Once set, the cursor stays at the end of the text, so every loop over it stops.
    pub broken: Option<Break>,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub offset: usize,
    /// How many more levels of nesting may be entered.
    pub room: usize,
}

/// Why the text can't be read any further.
#[derive(Clone)]
pub(crate) struct Break {
    pub offset: usize,
    pub cause: Syntax,
}

/// Steps through the items of a list or the entries of an object.
pub(crate) struct Members {
    close: u8,
    first: bool,
}

impl Members {
    /// Moves to the next member, or past the closing bracket.
    #[inline]
    pub fn next(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let first = std::mem::take(&mut self.first);
        match cursor.peek() {
            b',' if !first => {
                cursor.at.offset += 1;
                cursor.peek() != self.close || cursor.fail(Syntax::TrailingComma)
            }
            byte if byte == self.close => {
                cursor.at.offset += 1;
                cursor.at.room += 1;
                false
            }
            _ if first => cursor.broken.is_none(),
            _ if self.close == b']' => cursor.fail(Syntax::ExpectedListCommaOrEnd),
            _ => cursor.fail(Syntax::ExpectedObjectCommaOrEnd),
        }
    }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, offset: usize, room: usize) -> Self {
        Self { text, at: Mark { offset, room }, broken: None }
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
        if self.broken.is_none() {
            self.at = mark;
        }
    }

    #[inline]
    pub fn since(&self, start: Mark) -> &'a str {
        self.text.get(start.offset..self.at.offset).unwrap_or_default()
    }

    pub fn finish(&mut self) {
        if self.start().offset < self.text.len() {
            self.fail(Syntax::TrailingCharacters);
        }
    }

    /// Stops all reading. Returns false, for callers that answer "is there more?".
    #[cold]
    pub fn fail(&mut self, cause: Syntax) -> bool {
        self.broken.get_or_insert(Break { offset: self.at.offset, cause });
        self.at.offset = self.text.len();
        false
    }

    #[cold]
    fn fail_with(&mut self, error: JiterError) {
        self.at.offset += error.index;
        self.fail(match error.error_type {
            JiterErrorType::JsonError(cause) => cause,
            JiterErrorType::WrongType { .. } => Syntax::ExpectedSomeValue,
        });
    }

    /// Enters the list or object whose bracket was just peeked.
    #[inline]
    pub fn open(&mut self, close: u8) -> Members {
        match self.at.room.checked_sub(1) {
            Some(room) => self.at = Mark { offset: self.at.offset + 1, room },
            None => _ = self.fail(Syntax::RecursionLimitExceeded),
        }
        Members { close, first: true }
    }

    /// Passes `true`, `false` or `null`, whose first letter was just peeked.
    #[inline]
    pub fn word(&mut self, word: &str) -> bool {
        if !self.rest().starts_with(word.as_bytes()) {
            return self.fail(Syntax::ExpectedSomeValue);
        }
        self.at.offset += word.len();
        true
    }

    /// Passes `"name":` if exactly that comes next. Keys mostly come in the schema's order.
    #[inline]
    pub fn expected_key(&mut self, name: &str) -> bool {
        let found = matches!(
            self.rest().get(..name.len() + 3),
            Some([b'"', key @ .., b'"', b':']) if key == name.as_bytes()
        );
        if found {
            self.at.offset += name.len() + 3;
        }
        found
    }

    pub fn key(&mut self) -> Option<Cow<'a, str>> {
        if self.peek() != b'"' {
            self.fail(Syntax::KeyMustBeAString);
        }
        let key = self.string()?;
        self.colon().then_some(key)
    }

    pub fn colon(&mut self) -> bool {
        if self.peek() != b':' {
            return self.fail(Syntax::ExpectedColon);
        }
        self.at.offset += 1;
        true
    }

    /// Decodes the string whose quote was just peeked.
    #[inline]
    pub fn string(&mut self) -> Option<Cow<'a, str>> {
        let mut jiter = Jiter::new(self.rest());
        let len = jiter.known_str().map_err(|error| self.fail_with(error)).ok()?.len();
        let inside = self.at.offset + 1;
        self.at.offset += jiter.current_index();
        // Every escape is longer than what it stands for, so equal lengths mean that there was none.
        if jiter.current_index() == len + 2 {
            return self.text.get(inside..inside + len).map(Cow::Borrowed);
        }
        String::from_utf8(jiter.into_tape()).ok().map(Cow::Owned)
    }

    /// Passes the next value if it is a plain integer that fits.
    #[inline]
    pub fn small_integer(&mut self) -> Option<i64> {
        let first = Peek::new(self.peek());
        let mut jiter = Jiter::new(self.rest());
        #[allow(irrefutable_let_patterns, reason = "jiter's bigint feature adds a variant")]
        let NumberInt::Int(value) = jiter.known_int(first).ok()? else { return None };
        self.at.offset += jiter.current_index();
        Some(value)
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
        jiter.next_number_bytes().map_err(|error| self.fail_with(error)).ok()?;
        self.at.offset += jiter.current_index();
        Some(self.since(start))
    }

    /// Passes one value, checking its syntax and nesting.
    pub fn skip(&mut self) {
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
    }
}
