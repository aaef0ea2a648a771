//! A text as words, runs of digits and single symbols.

use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::fold::{Kind, fold, is_invisible, is_mark, kind};
use super::language::{Lang, Languages};

/// The white space before a token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    None,
    /// One thin or no-break space, as is put between thousands.
    Thin,
    Space,
    /// A tab or several spaces.
    Wide,
    Line,
}

impl Gap {
    fn and(self, space: char) -> Self {
        match (self, space) {
            (Self::Line, _) | (_, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}') => Self::Line,
            (Self::None, ' ') => Self::Space,
            (Self::None, '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}') => Self::Thin,
            _ => Self::Wide,
        }
    }
}

/// Spellings from here up are short runs of digits. A table of figures has too many to look each up.
const DIGITS: u32 = 1 << 31;

/// The spelling of up to eight digits. A one is put before them, to keep their leading zeros.
fn digits_spelling(text: &str) -> Option<u32> {
    let add = |value: u32, byte: u8| Some(value * 10 + char::from(byte).to_digit(10)?);
    (text.len() <= 8).then(|| text.bytes().try_fold(1, add))?.map(|value| DIGITS | value)
}

struct Token {
    bytes: Range<usize>,
    spelling: u32,
    kind: Kind,
    gap: Gap,
}

pub struct Tokens {
    text: Box<str>,
    list: Vec<Token>,
    spellings: IndexSet<Box<str>, RandomState>,
    languages: Languages,
}

impl Tokens {
    pub fn new(text: &str) -> Self {
        let (mut list, mut spellings) = (Vec::new(), IndexSet::<Box<str>, _>::default());
        let mut number = |folded: &str| {
            let known = spellings.get_index_of(folded);
            known.unwrap_or_else(|| spellings.insert_full(folded.into()).0) as u32
        };
        let (mut seen, mut lower) = (HashMap::default(), String::new());
        let (mut chars, mut gap) = (text.char_indices().peekable(), Gap::Line);
        while let Some((start, first)) = chars.next() {
            if first.is_whitespace() {
                gap = gap.and(first);
                continue;
            } else if is_invisible(first) {
                continue;
            }
            let (own, mut end) = (kind(first), start + first.len_utf8());
            let runs_on = matches!(own, Kind::Word | Kind::Digits);
            let belongs = |c| (runs_on && kind(c) == own) || is_mark(c) || is_invisible(c);
            while let Some((at, c)) = chars.next_if(|&(_, c)| belongs(c)) {
                end = if is_invisible(c) { end } else { at + c.len_utf8() };
            }
            let written = &text[start..end];
            let spelling = if let Some(spelling) = digits_spelling(written) {
                spelling
            } else if written.is_ascii() && first != '`' {
                written.clone_into(&mut lower);
                lower.make_ascii_lowercase();
                number(&lower)
            } else {
                *seen.entry(written).or_insert_with(|| number(&fold(written)))
            };
            for _ in 0..if first == '…' { 3 } else { 1 } {
                list.push(Token { bytes: start..end, spelling, kind: own, gap });
                gap = Gap::None;
            }
        }
        Self { text: text.into(), list, spellings, languages: Languages::new(text) }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn at(&self, index: usize) -> Cursor<'_> {
        Cursor { tokens: self, index }
    }

    pub fn iter(&self) -> impl Iterator<Item = Cursor<'_>> {
        (0..self.len()).map(|index| self.at(index))
    }

    /// The number that tokens with this folded text share.
    pub fn spelling(&self, folded: &str) -> Option<u32> {
        digits_spelling(folded).or_else(|| Some(self.spellings.get_index_of(folded)? as u32))
    }

    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        self.list[tokens.start].bytes.start..self.list[tokens.end - 1].bytes.end
    }

    /// How many tokens start before this byte.
    pub fn before(&self, byte: usize) -> usize {
        self.list.partition_point(|token| token.bytes.start < byte)
    }
}

/// One token. Past either end of the text it is an empty symbol on a line of its own.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    tokens: &'a Tokens,
    pub index: usize,
}

impl<'a> Cursor<'a> {
    fn token(self) -> Option<&'a Token> {
        self.tokens.list.get(self.index)
    }

    pub fn next(self) -> Self {
        self.tokens.at(self.index.wrapping_add(1))
    }

    pub fn back(self) -> Self {
        self.tokens.at(self.index.wrapping_sub(1))
    }

    pub fn spelling(self) -> Option<u32> {
        // Digits of other scripts are in the table, but must match the same in ASCII.
        let spelling = self.token()?.spelling;
        if self.is_digits() && spelling < DIGITS {
            self.tokens.spelling(self.text())
        } else {
            Some(spelling)
        }
    }

    /// Its folded text.
    pub fn text(self) -> &'a str {
        match self.token() {
            Some(token) if token.spelling >= DIGITS => &self.tokens.text[token.bytes.clone()],
            Some(token) => &self.tokens.spellings[token.spelling as usize],
            None => "",
        }
    }

    pub fn kind(self) -> Kind {
        self.token().map_or(Kind::Symbol, |token| token.kind)
    }

    pub fn gap(self) -> Gap {
        self.token().map_or(Gap::Line, |token| token.gap)
    }

    pub fn language(self) -> Lang {
        let byte = self.token().map_or(0, |token| token.bytes.start);
        self.tokens.languages.at(&self.tokens.text, byte)
    }

    pub fn is_digits(self) -> bool {
        self.kind() == Kind::Digits
    }

    pub fn is_word(self) -> bool {
        self.kind() == Kind::Word
    }

    /// Whether it touches the token before it.
    pub fn is_tight(self) -> bool {
        self.gap() == Gap::None
    }

    /// Whether it is one of `marks`, with digits touching it on both sides.
    pub fn joins(self, marks: &[&str]) -> bool {
        let next = self.next();
        self.is_tight()
            && next.is_tight()
            && next.is_digits()
            && self.back().is_digits()
            && marks.contains(&self.text())
    }

    /// The value of a run of digits that has one of these lengths.
    pub fn digits(self, lengths: std::ops::RangeInclusive<usize>) -> Option<i16> {
        (self.is_digits() && lengths.contains(&self.text().len()))
            .then(|| self.text().parse().ok())?
    }

    /// The next token, if this is one of `options`.
    pub fn take(self, options: &[&str]) -> Option<Self> {
        (!self.is_digits() && options.contains(&self.text())).then(|| self.next())
    }

    /// The next token if this is one of `options`, or else this one.
    pub fn skip(self, options: &[&str]) -> Self {
        self.take(options).unwrap_or(self)
    }
}
