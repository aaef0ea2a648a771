//! Whether a value stands in a text, and where.
//!
//! The text is split into tokens once. Each kind of value has an index over them, which is built
//! when the first such value is looked for.

mod calendar;
mod dates;
mod decimal;
mod fold;
mod index;
mod language;
mod numbers;
mod numerals;
mod phrases;
mod spelled;
mod times;
mod tokens;

use std::ops::Range;
use std::sync::OnceLock;

use calendar::Calendar;
use decimal::Decimal;
use index::Index;
use phrases::Phrases;
use tokens::Tokens;

/// A value to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted<'a> {
    /// Whole words, whatever their letter case, white space and typography.
    Text(&'a str),
    /// A JSON number or decimal text, which is compared exactly.
    Number(&'a str),
    /// `YYYY-MM-DD`.
    Date(&'a str),
    /// `HH:MM` or `HH:MM:SS`.
    Time(&'a str),
    /// RFC 3339, or the same with no offset. A time that the text gives no zone counts as UTC.
    DateTime(&'a str),
}

/// Where a value stands, in bytes of the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    /// The text says it here.
    At(Range<usize>),
    /// The text may say it here, but could as well mean another value.
    Ambiguous(Range<usize>),
    /// The text does not say it.
    Absent,
}

/// A text to look for values in.
pub struct Source {
    tokens: Tokens,
    phrases: Phrases,
    calendar: OnceLock<Calendar>,
    numbers: OnceLock<Index<Decimal>>,
}

impl Source {
    /// Takes time and memory in proportion to the text.
    pub fn new(text: &str) -> Self {
        Self {
            tokens: Tokens::new(text),
            phrases: Phrases::default(),
            calendar: OnceLock::new(),
            numbers: OnceLock::new(),
        }
    }

    /// The first occurrence that starts at or after the byte `near`, or else the last one before it.
    pub fn find(&self, wanted: Wanted<'_>, near: usize) -> Found {
        let found = match wanted {
            Wanted::Text(text) => self.phrases.find(&self.tokens, text, near).map(Found::At),
            Wanted::Number(text) => {
                Decimal::parse(text).and_then(|it| self.numbers().find(it, near))
            }
            Wanted::Date(text) => self.calendar().find_date(text, near),
            Wanted::Time(text) => self.calendar().find_time(text, near),
            Wanted::DateTime(text) => self.calendar().find_moment(text, near),
        };
        found.unwrap_or(Found::Absent)
    }

    fn calendar(&self) -> &Calendar {
        self.calendar.get_or_init(|| Calendar::new(&self.tokens))
    }

    fn numbers(&self) -> &Index<Decimal> {
        self.numbers.get_or_init(|| numbers::index(&self.tokens, self.calendar().taken.clone()))
    }
}
